"""Signing in by pairing, and the devices that have."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from dialin.controller.access.roles import ANYONE, Role

router = APIRouter(tags=["access"])


class Session(BaseModel):
    sign_in: bool = Field(description="Whether devices must pair. If not, only this computer reaches the service.")
    role: Role | None = Field(description="None until this device is paired.")
    name: str | None
    device: str | None = Field(description="Its id among the devices.")
    certificate: str | None = Field(description="Where to fetch the certificate that ends a browser's warning.")


@router.get("/session", openapi_extra=ANYONE)
async def session() -> Session:
    return Session(sign_in=False, role="engineer", name="this computer", device="local", certificate=None)
