"""The one way to change a machine's logbook: decide, write to disk, and only then apply."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Definition, Job
from dialin.controller.campaigns.logbook import Logbook, revise
from dialin.controller.storage.journal import Journal

Decision = Callable[[], Sequence[records.Record]]


class Ledger:
    def __init__(self, journal: Journal, machine: str, changed: Callable[[], None]) -> None:
        self._journal, self._machine, self._changed = journal, machine, changed
        self._turn = asyncio.Lock()
        self.book = Logbook()
        for entry in journal.read(machine):
            self.book.apply(entry)

    async def campaign_for(self, job: Job, seed: int) -> Campaign:
        """The campaign that has this job's name, opened or revised as need be."""
        if known := self.book.named(job.campaign.name):
            await self.decide(known, records.SERVICE, lambda: revise(known, job))
            return known
        campaign = Campaign(records.new_id(), Definition.of(job, seed))
        await self.record(campaign, records.SERVICE, records.Defined(definition=campaign.definition))
        return self.book.campaigns[campaign.id]

    async def record(self, campaign: Campaign, actor: str, *new: records.Record) -> None:
        await self.decide(campaign, actor, lambda: new)

    async def decide(self, campaign: Campaign, actor: str, decision: Decision) -> None:
        """Nothing changes between the decision and its records. Once begun, it ends even if the caller is cancelled."""
        await asyncio.shield(self._commit(campaign, actor, decision))

    async def _commit(self, campaign: Campaign, actor: str, decision: Decision) -> None:
        async with self._turn:
            if not (new := decision()):
                return
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            version, entries = campaign.settings_version, []
            for record in new:
                campaign.admit(record)
                version += isinstance(record, records.Defined) and campaign.id in self.book.campaigns
                entries.append(records.Entry(now, self._machine, campaign.id, actor, version, record))
            await self._journal.append(entries)
            for entry in entries:
                self.book.apply(entry)
            self._changed()
