import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from dialin.controller.errors import EngineError
from dialin.controller.inference.engine import Engine
from dialin.controller.inference.pool import Pool


@pytest.fixture
def engine():
    with closing(Engine(partial(Pool, 1))) as engine:
        engine.ready.set()
        yield engine


async def test_a_worker_that_dies_costs_only_time(engine):
    first = await engine.run(os.getpid)
    os.kill(first, 9)
    assert await engine.run(os.getpid) not in (first, os.getpid())


async def test_a_job_that_kills_every_worker_is_given_up(engine):
    with pytest.raises(EngineError, match="keeps stopping"):
        await engine.run(os._exit, 1)
    assert await engine.run(abs, -1) == 1


async def test_any_executor_will_do_and_a_job_that_raises_is_reported():
    with closing(Engine(ThreadPoolExecutor)) as engine:
        engine.ready.set()
        with pytest.raises(EngineError, match="invalid literal"):
            await engine.run(int, "x")
