"""What the engine has worked out for people to look at. Each is done once, however many tablets want it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, cast

from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.evidence import Evidence
from dialin.controller.errors import EngineError

MAX_VIEWS = 16  # kept, and under way in the background
RETRY_S = 2.0  # after a failure, so that tablets do not set one another off for ever

Result = TypeVar("Result")
Key = tuple[Any, ...]  # a job and its arguments


@dataclass(frozen=True)
class View(Generic[Result]):
    result: Result
    up_to_date: bool


class _Kept(NamedTuple):
    stamp: str
    definition: Definition
    result: Any


class Views:
    def __init__(
        self,
        evidence: Callable[[], Evidence],
        run: Callable[..., Awaitable[Any]],
        announce: Callable[[], None],
    ) -> None:
        self._evidence, self._run, self._announce = evidence, run, announce
        self._kept: dict[Key, _Kept] = {}
        self._turn = asyncio.Lock()
        self._under_way: dict[Key, asyncio.Task[None]] = {}
        self._failure: tuple[str, float] | None = None
        self.finished = 0  # in the background

    async def get(self, job: Callable[..., Result], *arguments: Any, wait: bool) -> View[Result] | None:
        """Without `wait`, the newest there is. One that is behind is renewed in the background, and announced."""
        if wait:
            return View(await self.fresh(job, *arguments), True)
        key, evidence = (job, *arguments), self._evidence()
        kept = self._kept.get(key)
        if kept and kept.stamp == evidence.stamp:
            return View(kept.result, True)
        if self._failure and time.monotonic() < self._failure[1] + RETRY_S:
            raise EngineError(self._failure[0])
        if key not in self._under_way and len(self._under_way) < MAX_VIEWS:
            self._under_way[key] = asyncio.create_task(self._renew(key))
        # What was worked out for other bounds or settings may no longer be allowed.
        return View(kept.result, False) if kept and kept.definition is evidence.definition else None

    async def fresh(self, job: Callable[..., Result], *arguments: Any) -> Result:
        key = job, *arguments
        async with self._turn:
            evidence, kept = self._evidence(), self._kept.get(key)
            if kept is None or kept.stamp != evidence.stamp:
                kept = _Kept(evidence.stamp, evidence.definition, await self._run(job, evidence, *arguments))
            self._kept.pop(key, None)
            self._kept[key] = kept
            if len(self._kept) > MAX_VIEWS:
                del self._kept[next(iter(self._kept))]
            return cast(Result, kept.result)

    async def _renew(self, key: Key) -> None:
        try:
            await self.fresh(*key)
        except EngineError as error:
            self._failure = str(error), time.monotonic()
        finally:
            del self._under_way[key]
        self.finished += 1
        self._announce()
