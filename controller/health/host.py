"""What the computer gives all machines: the data folder, the engine, and a watch on both."""

import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dialin.controller.health.faults import Faults
from dialin.controller.inference.engine import Engine
from dialin.controller.inference.pool import Pool
from dialin.controller.storage.folder import claimed
from dialin.controller.storage.journal import Journal

MakePool = Callable[[], Executor]


@dataclass(frozen=True)
class Host:
    journal: Journal
    engine: Engine
    faults: Faults


@asynccontextmanager
async def hosting(data: Path, machines: int, make_pool: MakePool | None = None) -> AsyncIterator[Host]:
    workers = min(machines, os.cpu_count() or 1)
    with (
        claimed(data),
        closing(Journal(data)) as journal,
        closing(Engine(make_pool or partial(Pool, workers))) as engine,
    ):
        yield Host(journal, engine, Faults())
