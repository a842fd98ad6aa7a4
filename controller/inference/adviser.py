"""Proposals and advice for one campaign, with the chains carried from each proposal to the next."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.evidence import Evidence, gather
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.campaigns.wants import Proposed, want
from dialin.controller.errors import EngineError
from dialin.controller.inference import jobs
from dialin.controller.inference.engine import Engine
from dialin.controller.inference.views import Views
from dialin.controller.storage.chains import ChainFile

UNDOS = 3  # so many answers can be taken back without a fit from nothing


class _Fitted(NamedTuple):
    answers: frozenset[str]
    chains: bytes | None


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
        self._file, self._fitted = file, deque([_Fitted(self._standing(), file.read())], UNDOS + 1)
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

    @property
    def _chains(self) -> bytes | None:
        """The newest that have seen no undone answer. Of any others, the engine uses only those that still fit."""
        standing = self._standing()
        usable = [fitted for fitted in self._fitted if fitted.answers <= standing] or self._fitted
        return usable[-1].chains if usable else None

    def _standing(self) -> frozenset[str]:
        return frozenset(answer.record.id for answer in self._campaign.standing)

    async def propose(self) -> Proposed:
        answers = self._standing()
        try:
            proposed, chains = await self._engine.run(
                jobs.propose, self._evidence(), self._chains, want(self._campaign), machine=self._machine, urgent=True
            )
        except EngineError:
            self._fitted.clear()  # in case they are the cause
            self._has_fitted = False
            raise
        await self._keep(answers, chains)
        return proposed

    async def look_ahead(self) -> None:
        self._looked_at, evidence, answers = self._campaign.revision, self._evidence(), self._standing()
        if evidence.is_empty:
            self.outlook = None
            return
        with suppress(EngineError):  # the next proposal meets the same fault, and shows it
            self.outlook, chains = await self._engine.run(jobs.outlook, evidence, self._chains, machine=self._machine)
            if not self._has_fitted:  # else suggestions would depend on how quickly people answer
                await self._keep(answers, chains)

    async def _keep(self, answers: frozenset[str], chains: bytes) -> None:
        earlier = [fitted for fitted in self._fitted if fitted.answers < answers]
        self._fitted, self._has_fitted = deque([*earlier, _Fitted(answers, chains)], UNDOS + 1), True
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
