"""What the computer gives all machines: the data folder, the engine, and a watch on both."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

from dialin.controller.health import watch
from dialin.controller.health.faults import Faults
from dialin.controller.inference.engine import Engine
from dialin.controller.inference.pool import Worker
from dialin.controller.storage.folder import claimed
from dialin.controller.storage.journal import Journal

MAX_WORKERS = 4  # each takes a few hundred megabytes

MakePool = Callable[[], Executor]


@dataclass(frozen=True)
class Host:
    journal: Journal
    engine: Engine
    faults: Faults


@asynccontextmanager
async def hosting(data: Path, machines: int, make_pool: MakePool | None = None) -> AsyncIterator[Host]:
    workers = min(max(machines, 1), os.cpu_count() or 1, MAX_WORKERS)
    with claimed(data), closing(Journal(data)) as journal, closing(Engine(make_pool or Worker, workers)) as engine:
        faults = Faults()
        journal.after_write = lambda: faults.report("journal", journal.trouble)
        engine.on_trouble = lambda: faults.report("engine", engine.trouble)
        watches = [asyncio.create_task(keep(journal, faults)) for keep in (watch.disk, watch.clock, watch.backups)]
        try:
            yield Host(journal, engine, faults)
        finally:
            for task in watches:
                task.cancel()
            await asyncio.wait(watches)
