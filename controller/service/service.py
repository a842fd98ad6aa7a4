"""Several machines, one journal and one engine."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from dialin.controller.campaigns import records, revisions, rounds
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Job
from dialin.controller.campaigns.things import Part
from dialin.controller.errors import Invalid, NotFound, SetupError, StorageError
from dialin.controller.health.host import Host, MakePool, hosting
from dialin.controller.profiles.profile import Profile
from dialin.controller.service.changes import Changes
from dialin.controller.service.ledger import Ledger, Opening
from dialin.controller.service.planning import keep_looking_ahead, keep_planning
from dialin.controller.service.station import Station
from dialin.controller.simulation.workshop import Workshop
from dialin.drivers.errors import MachineError

MAX_MACHINES = 64
_BY_HAND = "hand."  # begins the id of a machine that was added on the page; no profile's id has a dot


class Service:
    def __init__(self, host: Host, seed: int) -> None:
        self.host, self.engine, self.seed = host, host.engine, seed
        self.stations: dict[str, Station] = {}
        self.closed = False
        self._tasks: list[asyncio.Task[None]] = []
        self._adding = asyncio.Lock()
        host.faults.changed = self.announce

    def station(self, machine: str) -> Station:
        if machine not in self.stations:
            raise NotFound("There is no such machine.")
        return self.stations[machine]

    def campaign(self, campaign: str) -> tuple[Station, Campaign]:
        for station in self.stations.values():
            if campaign in station.ledger.book.campaigns:
                return station, station.ledger.book.campaigns[campaign]
        raise NotFound("There is no such campaign.")

    def part(self, part: str) -> tuple[Station, Campaign, Part]:
        for station in self.stations.values():
            campaign = station.ledger.book.campaigns.with_part(part)
            if campaign and not campaign.is_dropped(campaign.parts[part]):
                return station, campaign, campaign.parts[part]
        raise NotFound("There is no such part. If it was only planned, the plan has changed.")

    def announce(self) -> None:
        for station in self.stations.values():
            station.changes.announce()

    async def add_machine(self, actor: str, name: str, job: Job, more: Opening) -> Station:
        """A hand-set machine, whose only profile is the journal."""
        async with self._adding:
            if any(station.profile.name == name for station in self.stations.values()):
                raise Invalid(
                    f"There is a machine called {name!r} already. Add a campaign to it, or choose another name."
                )
            if len(self.stations) >= MAX_MACHINES:
                raise Invalid(f"One service runs at most {MAX_MACHINES} machines.")
            profile = Profile.by_hand(_BY_HAND + records.new_id(), name, job)
            ledger, changes = self._ledger(profile.id)
            campaign = revisions.opening(ledger.book, job, self.seed)
            first = [records.Defined(definition=campaign.definition), records.Installed(name=name), *more(campaign)]
            await ledger.record(campaign, actor, *first)
            station = self.stations[profile.id] = Station(profile, ledger, self.host, changes, None)
            self._run(station)
            return station

    async def open(self, profiles: Sequence[Profile], workshops: Mapping[str, Workshop]) -> None:
        """No machine is touched until every campaign has opened."""
        for profile in profiles:
            ledger, changes = self._ledger(profile.id)
            misfit = None
            try:
                await ledger.follow_profile(profile.job, self.seed)
                profile.check_fit(ledger.book.current.definition)
            except Invalid as error:
                misfit = f"The profile of {profile.name} does not fit its campaign. {error}"
                if len(profiles) == 1 or not ledger.book.campaigns:
                    raise SetupError(misfit) from error
            station = Station(profile, ledger, self.host, changes, workshops.get(profile.id))
            station.misfit, self.stations[profile.id] = misfit, station
            station.tell(misfit)
        for machine in self.host.journal.machines():
            if machine.startswith(_BY_HAND):
                ledger, changes = self._ledger(machine)
                profile = Profile.by_hand(machine, ledger.book.name or machine, ledger.book.current.definition)
                self.stations[machine] = Station(profile, ledger, self.host, changes, None)
        self._tasks.append(asyncio.create_task(self.engine.warm_up(self.announce)))
        for station in self.stations.values():
            with suppress(StorageError):  # the machine must be stopped all the same; planning tries this again
                await station.settle(rounds.RESTARTED)
            self._run(station)

    async def close(self) -> None:
        """Leave every machine safe, all at once, and end the live updates."""
        if not self.closed:
            self.closed = True
            self.announce()
            for task in self._tasks:
                task.cancel()
            stations = list(self.stations.values())
            results = await asyncio.gather(*(s.close() for s in stations), *self._tasks, return_exceptions=True)
            for station, result in zip(stations, results, strict=False):
                if isinstance(result, Exception):
                    station.log.error("closing failed", exc_info=result)

    def _ledger(self, machine: str) -> tuple[Ledger, Changes]:
        changes = Changes()
        return Ledger(self.host.journal, machine, changes.announce), changes

    def _run(self, station: Station) -> None:
        self._tasks += [asyncio.create_task(work(station)) for work in (_connect, keep_planning, keep_looking_ahead)]


@asynccontextmanager
async def running(
    profiles: Sequence[Profile],
    data: Path,
    seed: int,
    workshops: Mapping[str, Workshop],
    make_pool: MakePool | None = None,
) -> AsyncIterator[Service]:
    if len({profile.id for profile in profiles}) < len(profiles):
        raise SetupError("Two profiles have the same file name or id. Give each its own id.")
    async with AsyncExitStack() as stack:
        service = Service(await stack.enter_async_context(hosting(data, len(profiles), make_pool)), seed)
        stack.push_async_callback(service.close)
        await service.open(profiles, workshops)
        yield service


async def _connect(station: Station) -> None:
    """The machine may be switched on after the PC, so the service stays up without it."""
    try:
        await station.machine.open()
    except MachineError as error:
        station.log.warning(f"{error} dialin keeps trying.")
        station.changes.announce()
