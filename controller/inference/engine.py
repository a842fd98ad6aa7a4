"""Shares the workers fairly among machines. A worker that dies or hangs costs only time, and only its own job's."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar, TypeVarTuple

import structlog

from dialin.controller.errors import EngineError
from dialin.controller.inference import pool

log = structlog.get_logger()

PATIENCE_S = 5.0  # from here, any job counts as urgent
SLOW_S = 30.0  # from here, the tablets say so
DEADLINES_S = (120.0, 300.0, 900.0)  # of each attempt, so that a job that is merely long still ends
WARM_UP_DEADLINES_S = (900.0, 900.0)  # far beyond a first compile on a slow PC

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")
Trouble = Literal["engine_slow", "engine"]


@dataclass(eq=False)
class _Slot:
    executor: Executor
    trouble: Trouble | None = None


@dataclass(eq=False)
class _Waiting:
    work: partial[Any]
    machine: str
    urgent_from: float
    result: asyncio.Future[Any]


class Engine:
    """Each worker is an executor of its own, which `make_executor` makes anew after a fault."""

    def __init__(self, make_executor: Callable[[], Executor], workers: int = 1) -> None:
        self._make_executor = make_executor
        self._slots = [_Slot(make_executor()) for _ in range(workers)]
        self._idle: list[_Slot] = []
        self._queue: list[_Waiting] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._running = Counter[str]()
        self._served_at: dict[str, float] = {}
        self.ready = asyncio.Event()
        self.progress = (0, 0)
        self.restarts = 0
        self.on_trouble: Callable[[], None] = lambda: None

    @property
    def trouble(self) -> Trouble | None:
        return next((slot.trouble for slot in self._slots if slot.trouble), None)

    @property
    def waiting(self) -> int:
        return len(self._queue)

    async def warm_up(self, changed: Callable[[], None]) -> None:
        """Compile or load the kernels, calling `changed` as that moves on. One worker at a time, so it is done once."""
        first, *others = self._slots
        job = asyncio.create_task(self._warm(first))
        try:
            while not job.done():
                await asyncio.wait([job], timeout=0.5)
                done, total = first.executor.progress if isinstance(first.executor, pool.Worker) else (0, 0)
                if (done, total) != self.progress:
                    self.progress = (done, total)
                    if not job.done():
                        log.info("preparing the engine; the first time takes longest", done=done, total=total)
                    changed()
        finally:
            job.cancel()
        self.ready.set()
        changed()
        for slot in others:
            await self._warm(slot)

    async def run(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments, machine: str = "", urgent: bool = False
    ) -> Result:
        """`urgent` is for what an operator waits for."""
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        urgent_from = time.perf_counter() + (0 if urgent else PATIENCE_S)
        self._queue.append(_Waiting(partial(job, *arguments), machine, urgent_from, result))
        self._dispatch()
        return await result

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for waiting in self._queue:
            waiting.result.cancel()
        for slot in self._slots:
            slot.executor.shutdown(cancel_futures=True)

    async def _warm(self, slot: _Slot) -> None:
        try:
            await self._attempt(slot, partial(pool.warm_up), WARM_UP_DEADLINES_S)
        except EngineError as error:  # the first proposal will meet the same fault, and show it on the tablet
            log.error("the engine did not warm up", problem=str(error))
        self._idle.append(slot)
        self._dispatch()

    def _dispatch(self) -> None:
        """Urgent jobs go first. Among equals, machines take turns, however many jobs each has queued."""
        self._queue = [waiting for waiting in self._queue if not waiting.result.cancelled()]
        while self._idle and self._queue:
            now = time.perf_counter()
            urgent = [waiting for waiting in self._queue if waiting.urgent_from <= now]
            waiting = min(
                urgent or self._queue, key=lambda w: (self._running[w.machine], self._served_at.get(w.machine, 0))
            )
            self._queue.remove(waiting)
            self._running[waiting.machine] += 1
            task = asyncio.create_task(self._serve(self._idle.pop(), waiting))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _serve(self, slot: _Slot, waiting: _Waiting) -> None:
        """Its own task, since the worker stays busy even if whoever asked has gone."""
        slow = asyncio.get_running_loop().call_later(SLOW_S, lambda: self._mark(slot, slot.trouble or "engine_slow"))
        try:
            result = await self._attempt(slot, waiting.work, DEADLINES_S)
            if not waiting.result.cancelled():
                waiting.result.set_result(result)
        except EngineError as error:
            if not waiting.result.cancelled():
                waiting.result.set_exception(error)
        finally:
            slow.cancel()
            waiting.result.cancel()  # if it is still open, the engine is closing
        self._running[waiting.machine] -= 1
        self._served_at[waiting.machine] = time.perf_counter()
        self._idle.append(slot)
        self._dispatch()

    async def _attempt(self, slot: _Slot, work: partial[Result], deadlines: tuple[float, ...]) -> Result:
        try:
            for deadline in deadlines:
                try:
                    async with asyncio.timeout(deadline):
                        return await asyncio.get_running_loop().run_in_executor(slot.executor, work.func, *work.args)
                except (BrokenExecutor, TimeoutError, MemoryError):
                    log.warning("a worker died or hung; starting another")
                    self.restarts += 1
                    self._mark(slot, "engine")
                    slot.executor.shutdown(wait=False, cancel_futures=True)
                    slot.executor = self._make_executor()
        except Exception as error:
            log.exception("the engine failed")
            raise EngineError(f"The engine failed: {error}") from error
        finally:
            self._mark(slot, None)
        raise EngineError("The engine keeps stopping. This computer may be short of memory.")

    def _mark(self, slot: _Slot, trouble: Trouble | None) -> None:
        if trouble != slot.trouble:
            slot.trouble = trouble
            self.on_trouble()
