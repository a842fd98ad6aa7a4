"""Proposals and advice for one campaign, with the chains carried from each proposal to the next."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.evidence import Evidence, gather
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.campaigns.wants import Proposed, want
from dialin.controller.errors import EngineError
from dialin.controller.inference import jobs
from dialin.controller.inference.engine import Engine
from dialin.controller.inference.views import Views
from dialin.controller.storage.chains import ChainFile


class Adviser:
    def __init__(
        self,
        campaign: Campaign,
        book: Logbook,
        engine: Engine,
        machine: str,
        file: ChainFile,
        announce: Callable[[], None],
    ) -> None:
        self._campaign, self._book, self._engine, self._machine = campaign, book, engine, machine
        self._file, self._chains = file, file.read()
        self._has_fitted = False  # until then the chains are the file's, which an import may have left behind
        self._gathered: tuple[object, Evidence] | None = None
        self.views = Views(self._evidence, self._run_view, announce)
        self._looked_at: int | None = None
        self.outlook: jobs.Outlook | None = None  # the newest, which may be an answer or two behind

    @property
    def is_warm(self) -> bool:
        return self._has_fitted or self._looked_at is not None

    @property
    def has_looked_ahead(self) -> bool:
        return self._looked_at == self._campaign.revision

    async def propose(self) -> Proposed:
        try:
            proposed, chains = await self._engine.run(
                jobs.propose, self._evidence(), self._chains, want(self._campaign), machine=self._machine, urgent=True
            )
        except EngineError:
            self._chains, self._has_fitted = None, False  # in case they are the cause
            raise
        await self._keep(chains)
        return proposed

    async def look_ahead(self) -> None:
        self._looked_at, evidence = self._campaign.revision, self._evidence()
        if evidence.is_empty:
            self.outlook = None
            return
        with suppress(EngineError):  # the next proposal meets the same fault, and shows it
            self.outlook, chains = await self._engine.run(jobs.outlook, evidence, self._chains, machine=self._machine)
            if not self._has_fitted:  # else suggestions would depend on how quickly people answer
                await self._keep(chains)

    async def _keep(self, chains: bytes) -> None:
        self._chains, self._has_fitted = chains, True
        await asyncio.to_thread(self._file.write, chains)

    async def _run_view(self, job: Callable[..., Any], evidence: Evidence, *arguments: Any) -> Any:
        return await self._engine.run(job, evidence, self._chains, *arguments, machine=self._machine)

    def _evidence(self) -> Evidence:
        campaign = self._campaign
        names = campaign.definition.campaign.learn_from
        teachers = [label.entries for label in self._book.campaigns.labels if label.name in names] if names else []
        state = campaign.revision, teachers, campaign.conditions_at(now())
        if self._gathered is None or self._gathered[0] != state:
            self._gathered = state, gather(campaign, self._book)
        return self._gathered[1]
