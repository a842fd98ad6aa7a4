"""Runs jobs in the pool. A worker that dies or hangs costs only time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from typing import TypeVar, TypeVarTuple

import structlog

from dialin.controller.errors import EngineError
from dialin.controller.inference import pool

log = structlog.get_logger()

ATTEMPTS = 3
DEADLINE_S = 900  # far beyond a first compile on a slow PC

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Engine:
    def __init__(self, make_pool: Callable[[], Executor]) -> None:
        self._make_pool = make_pool
        self._pool = make_pool()
        self.ready = asyncio.Event()
        self.progress = (0, 0)

    async def warm_up(self, changed: Callable[[], None]) -> None:
        """Compile or load the kernels, calling `changed` as that moves on."""
        job = asyncio.create_task(self._run(pool.warm_up))
        try:
            while not job.done():
                await asyncio.wait([job], timeout=0.5)
                done, total = self._pool.progress if isinstance(self._pool, pool.Pool) else (0, 0)
                if (done, total) != self.progress:
                    self.progress = (done, total)
                    if not job.done():
                        log.info("preparing the engine; the first time takes longest", done=done, total=total)
                    changed()
            job.result()
        except EngineError as error:  # the first proposal will meet the same fault, and show it on the tablet
            log.error("the engine did not warm up", problem=str(error))
        finally:
            job.cancel()
        self.ready.set()
        changed()

    async def run(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments, machine: str = "", urgent: bool = False
    ) -> Result:
        await self.ready.wait()  # or two workers would compile the same kernels
        return await self._run(job, *arguments)

    async def _run(self, job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        for _ in range(ATTEMPTS):
            executor = self._pool
            try:
                async with asyncio.timeout(DEADLINE_S):
                    return await asyncio.get_running_loop().run_in_executor(executor, job, *arguments)
            except (BrokenExecutor, TimeoutError):
                if executor is self._pool:  # another job may have replaced it already
                    log.warning("a worker died or hung; starting another")
                    self._pool = self._make_pool()
                    executor.shutdown(wait=False, cancel_futures=True)
            except Exception as error:
                log.exception("the engine failed")
                raise EngineError(f"The engine failed: {error}") from error
        raise EngineError("The engine keeps stopping. This computer may be short of memory.")

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
