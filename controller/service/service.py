"""Several machines, one journal and one engine."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path

from dialin.controller.campaigns.campaign import Campaign, Part
from dialin.controller.errors import NotFound, SetupError
from dialin.controller.inference.engine import Engine
from dialin.controller.inference.pool import Pool
from dialin.controller.profiles.profile import Profile
from dialin.controller.service.changes import Changes
from dialin.controller.service.ledger import Ledger
from dialin.controller.service.planning import keep_planning
from dialin.controller.service.station import Station
from dialin.controller.simulation.workshop import Workshop
from dialin.controller.storage.folder import claimed
from dialin.controller.storage.journal import Journal
from dialin.drivers.errors import MachineError


class Service:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.stations: dict[str, Station] = {}
        self.closed = False

    def station(self, machine: str) -> Station:
        if machine not in self.stations:
            raise NotFound("There is no such machine.")
        return self.stations[machine]

    def campaign(self, campaign: str) -> tuple[Station, Campaign]:
        for station in self.stations.values():
            if campaign in station.ledger.book.campaigns:
                return station, station.ledger.book.campaigns[campaign]
        raise NotFound("There is no such campaign.")

    def part(self, part: str) -> tuple[Station, Part]:
        for station in self.stations.values():
            for campaign in station.ledger.book.campaigns.values():
                if part in campaign.parts:
                    return station, campaign.parts[part]
        raise NotFound("There is no such part.")

    def announce(self) -> None:
        for station in self.stations.values():
            station.changes.announce()

    async def close(self) -> None:
        """Leave every machine safe, all at once, and end the live updates."""
        if not self.closed:
            self.closed = True
            self.announce()
            await asyncio.gather(*(station.close() for station in self.stations.values()))


@asynccontextmanager
async def running(
    profiles: Sequence[Profile], data: Path, seed: int, workshops: Mapping[str, Workshop]
) -> AsyncIterator[Service]:
    """No machine is touched until the data folder is ours and every campaign has opened."""
    if len({profile.id for profile in profiles}) < len(profiles):
        raise SetupError("Two profiles have the same file name or id. Give each its own id.")
    async with AsyncExitStack() as stack:
        stack.enter_context(claimed(data))
        journal = stack.enter_context(closing(Journal(data)))
        engine = stack.enter_context(closing(Engine(partial(Pool, min(len(profiles), os.cpu_count() or 1)))))
        service = Service(engine)
        for profile in profiles:
            changes = Changes()
            ledger = Ledger(journal, profile.id, changes.announce)
            campaign = await ledger.campaign_for(profile.job, seed)
            station = Station(profile, ledger, campaign, engine, changes, workshops.get(profile.id))
            await station.settle("dialin was restarted while this part was under way.")
            service.stations[profile.id] = station
        stack.push_async_callback(service.close)
        tasks = [asyncio.create_task(engine.warm_up(service.announce))]
        for station in service.stations.values():
            tasks += [asyncio.create_task(_connect(station)), asyncio.create_task(keep_planning(station))]
        try:
            yield service
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def _connect(station: Station) -> None:
    """The machine may be switched on after the PC, so the service stays up without it."""
    try:
        await station.machine.open()
    except MachineError as error:
        station.log.warning(f"{error} dialin keeps trying.")
        station.changes.announce()
