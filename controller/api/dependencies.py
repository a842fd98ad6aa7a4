"""What routes ask for. All are async, since FastAPI would give each plain function a thread."""

from typing import Annotated

from fastapi import Depends, Request

from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.service.service import Service
from dialin.controller.service.station import Station


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _station(service: TheService, machine: str) -> Station:
    return service.station(machine)


async def _campaign(service: TheService, campaign: str) -> tuple[Station, Campaign]:
    return service.campaign(campaign)


async def _actor(request: Request) -> str:
    """Who the journal says acted."""
    return str(request.state.caller.name)


TheStation = Annotated[Station, Depends(_station)]
TheCampaign = Annotated[tuple[Station, Campaign], Depends(_campaign)]
Actor = Annotated[str, Depends(_actor)]
