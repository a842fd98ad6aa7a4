"""Signing in by pairing, and the devices that have."""

from dataclasses import asdict
from typing import Annotated

import segno
from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from dialin.controller.access.devices import CODE_LIFETIME_S, MAX_NAME
from dialin.controller.access.gate import Gate, pairing_link
from dialin.controller.access.roles import ANYONE, ENGINEER, VIEWER, Role
from dialin.controller.api.guard import token_of
from dialin.controller.errors import NotFound

COOKIE_LIFETIME_S = 400 * 24 * 3600  # the most that browsers allow; each visit renews it

router = APIRouter(tags=["access"])


async def _gate(request: Request) -> Gate:
    gate: Gate = request.app.state.gate
    return gate


TheGate = Annotated[Gate, Depends(_gate)]


class SignIn(BaseModel, extra="forbid"):
    code: str = Field(max_length=64)


class Session(BaseModel):
    sign_in: bool = Field(description="Whether devices must pair. If not, only this computer reaches the service.")
    role: Role | None = Field(description="None until this device is paired.")
    name: str | None
    device: str | None = Field(description="Its id among the devices.")
    certificate: str | None = Field(description="Where to fetch the certificate that ends a browser's warning.")


class PairingRequest(BaseModel, extra="forbid"):
    name: str = Field(min_length=1, max_length=MAX_NAME, description="What the history will call the device.")
    role: Role


class Pairing(BaseModel):
    code: str
    link: str
    qr: str = Field(description="The link as a QR code: a data: address, for an <img>.")
    expires_in_s: int


class PairedDevice(BaseModel):
    id: str
    name: str
    role: Role
    paired_at: str
    paired_by: str
    revoked_at: str | None
    revoked_by: str | None
    online: bool


class Certificate(Response):
    media_type = "application/x-x509-ca-cert"


@router.get("/session", openapi_extra=ANYONE)
async def get_session(gate: TheGate, request: Request, response: Response) -> Session:
    return _session(gate, token_of(request, gate), response)


@router.post("/session", openapi_extra=ANYONE)
async def sign_in(gate: TheGate, given: SignIn, response: Response) -> Session:
    """Use up a pairing code. The reply sets this device's cookie."""
    return _session(gate, await gate.pair(given.code), response)


@router.post("/session/end", openapi_extra=VIEWER)
async def sign_out(gate: TheGate, request: Request, response: Response) -> Session:
    """Revoke this device."""
    await gate.revoke(request.state.caller.id, request.state.caller.name)
    response.delete_cookie(gate.cookie, secure=True, httponly=True, samesite="strict")
    return _session(gate, None, response)


@router.get("/certificate.crt", openapi_extra=ANYONE, response_class=Certificate)
async def certificate(gate: TheGate) -> Certificate:
    """The authority behind a generated certificate, for a tablet to install."""
    if gate.authority is None:
        raise NotFound("This service does not use a generated certificate.")
    return Certificate(gate.authority)


@router.post("/pairings", openapi_extra=ENGINEER)
async def invite(gate: TheGate, request: Request, wanted: PairingRequest) -> Pairing:
    """A short-lived code that pairs one device."""
    code = await gate.invite(wanted.name, wanted.role, request.state.caller.name)
    link = pairing_link(gate.address, code)
    qr = segno.make_qr(link).svg_data_uri(scale=8, light="white")
    return Pairing(code=code, link=link, qr=qr, expires_in_s=CODE_LIFETIME_S)


@router.get("/devices", openapi_extra=ENGINEER)
async def list_devices(gate: TheGate) -> list[PairedDevice]:
    return [PairedDevice(**asdict(device), online=gate.is_online(device)) for device in gate.devices]


@router.post("/devices/{device}/revoke", openapi_extra=ENGINEER)
async def revoke(gate: TheGate, request: Request, device: str) -> list[PairedDevice]:
    """Its next request is refused, and its live updates end."""
    await gate.revoke(device, request.state.caller.name)
    return await list_devices(gate)


def _session(gate: Gate, token: str | None, response: Response) -> Session:
    caller = gate.identify(token)
    response.headers["Cache-Control"] = "no-store"
    if gate.sign_in and caller and token:
        response.set_cookie(gate.cookie, token, COOKIE_LIFETIME_S, secure=True, httponly=True, samesite="strict")
    return Session(
        sign_in=gate.sign_in,
        role=caller.role if caller else None,
        name=caller.name if caller else None,
        device=caller.id if caller else None,
        certificate="/api/certificate.crt" if gate.authority else None,
    )
