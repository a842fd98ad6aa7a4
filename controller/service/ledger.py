"""The one way to change a machine's logbook: decide, write to disk, and only then apply."""

import asyncio
from collections.abc import Callable, Sequence

from dialin.controller.campaigns import records, revisions, rounds
from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.definition import Definition, Job
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.storage.journal import Journal

Decision = Callable[[], Sequence[records.Record]]
Opening = Callable[[Campaign], Sequence[records.Record]]  # what a new campaign begins with, such as a test grid


class Ledger:
    def __init__(self, journal: Journal, machine: str, changed: Callable[[], None] = lambda: None) -> None:
        self._journal, self._machine, self._changed = journal, machine, changed
        self._turn = asyncio.Lock()
        self.book = Logbook(journal.read(machine))

    async def follow_profile(self, job: Job, seed: int) -> None:
        """If the file was edited, its campaign is opened or revised, and takes the machine."""
        book, file = self.book, Definition.of(job, 0)
        if book.profiles and [*book.profiles.values()][-1].model_dump() == file.model_dump():
            return
        new: list[records.Record] = []
        if campaign := book.named(job.campaign.name):
            before = book.profiles.get(campaign.id)
            job = revisions.merged(before, job, campaign.definition) if before else job
            definition = revisions.revised(book, campaign, job)
            if campaign is not book.current:
                new.append(records.Marked(kind="resumed"))
        else:
            campaign = revisions.opening(book, job, seed)
            definition = campaign.definition
        if book.campaigns and campaign is not (last := book.current):
            await self.decide(last, records.SERVICE, lambda: rounds.interrupt(last, rounds.RESTARTED))
        await self.record(campaign, records.SERVICE, records.Defined(definition=definition, profile=file), *new)

    async def record(self, campaign: Campaign, actor: str, *new: records.Record) -> None:
        await self.decide(campaign, actor, lambda: new)

    async def decide(self, campaign: Campaign, actor: str, decision: Decision) -> Sequence[records.Record]:
        """Nothing changes between the decision and its records. Once begun, it ends even if the caller is cancelled."""
        return await asyncio.shield(self._commit(campaign, actor, decision))

    async def _commit(self, campaign: Campaign, actor: str, decision: Decision) -> Sequence[records.Record]:
        async with self._turn:
            if not (new := decision()):
                return new
            time, version, entries = now(), campaign.settings_version, []
            for record in new:
                campaign.admit(record)
                version += isinstance(record, records.Defined) and campaign.id in self.book.campaigns
                entries.append(records.Entry(time, self._machine, campaign.id, actor, version, record))
            await self._journal.append(entries)
            for entry in entries:
                self.book.apply(entry)
            self._changed()
            return new
