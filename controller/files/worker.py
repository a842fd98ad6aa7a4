"""A process for reading and writing files, apart from the engine's, so that neither an operator nor the loop waits."""

import asyncio
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import TypeVar, TypeVarTuple

from dialin.controller.errors import Invalid
from dialin.controller.inference.pool import Worker

DEADLINE_S = 120
IDLE_S = 60  # long enough to match columns; after that, its memory is given back

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class FileWorker:
    """The process starts with the first job, and ends when it has been idle for a while or the loop ends."""

    def __init__(self) -> None:
        self._process: Worker | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        self._jobs = 0

    async def run(self, job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        async with self._turn:
            self._jobs += 1
            self._process = self._process or Worker()
            self._keeper = self._keeper or asyncio.create_task(self._end_when_idle())
            try:
                async with asyncio.timeout(DEADLINE_S):
                    return await asyncio.get_running_loop().run_in_executor(self._process, job, *arguments)
            except (BrokenExecutor, MemoryError, TimeoutError) as error:
                self._end()
                raise Invalid("That file took too much memory or time. It may be damaged.") from error

    async def _end_when_idle(self) -> None:
        try:
            seen = 0
            while seen != self._jobs or self._turn.locked():
                seen = self._jobs
                await asyncio.sleep(IDLE_S)
        finally:
            self._keeper = None
            self._end()

    def _end(self) -> None:
        if self._process:
            self._process.shutdown(wait=False, cancel_futures=True)
            self._process = None
