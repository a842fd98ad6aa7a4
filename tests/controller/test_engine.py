import asyncio
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing

import psutil
import pytest

from dialin.controller.errors import EngineError
from dialin.controller.inference import engine as engines
from dialin.controller.inference import pool
from dialin.controller.inference.engine import Engine


@pytest.fixture(autouse=True)
def no_numerics(monkeypatch):
    monkeypatch.setattr(pool, "warm_up", os.getpid)


@asynccontextmanager
async def warmed(make_executor, workers=1):
    with closing(Engine(make_executor, workers)) as engine:
        engine.troubles = []
        engine.on_trouble = lambda: engine.troubles.append(engine.trouble)
        await engine.warm_up(lambda: None)
        yield engine


async def test_a_worker_that_dies_costs_only_time():
    async with warmed(pool.Worker) as engine:
        first = await engine.run(os.getpid)
        psutil.Process(first).kill()
        assert await engine.run(os.getpid) not in (first, os.getpid())
        assert engine.troubles == ["engine", None]


async def test_a_worker_that_hangs_is_reported_and_then_ended(monkeypatch):
    async with warmed(pool.Worker) as engine:
        hung = psutil.Process(await engine.run(os.getpid))
        hung.suspend()
        monkeypatch.setattr(engines, "SLOW_S", 0.05)
        monkeypatch.setattr(engines, "DEADLINES_S", (0.5, 200))
        assert await engine.run(len, bytes(1_000_000)) == 1_000_000  # more than its pipe holds
        assert engine.troubles == ["engine_slow", "engine", None]
        assert not hung.is_running()


async def test_a_job_that_kills_its_workers_is_given_up_and_spares_the_others(monkeypatch):
    monkeypatch.setattr(engines, "DEADLINES_S", (200,))
    async with warmed(pool.Worker, 2) as engine:
        innocent = asyncio.create_task(engine.run(time.sleep, 0.5, machine="a"))
        await asyncio.sleep(0)
        with pytest.raises(EngineError, match="keeps stopping"):
            await engine.run(os._exit, 1, machine="b")
        await innocent
        assert engine.restarts == 1


async def test_any_executor_will_do_and_a_job_that_raises_is_reported():
    async with warmed(ThreadPoolExecutor) as engine:
        with pytest.raises(EngineError, match="invalid literal"):
            await engine.run(int, "x")
        assert await engine.run(int, "7") == 7


@pytest.mark.parametrize(("patience_s", "expected"), [(1e6, "a1 a! b1 c1 a2 b2 a3"), (0, "a1 b1 c1 a2 b2 a3 a!")])
async def test_machines_take_turns_and_an_operator_goes_before_charts_that_have_not_waited_long(
    monkeypatch, patience_s, expected
):
    monkeypatch.setattr(engines, "PATIENCE_S", patience_s)
    order = []
    async with warmed(ThreadPoolExecutor) as engine:
        jobs = [("a", "a1"), ("a", "a2"), ("a", "a3"), ("a", "a!"), ("b", "b1"), ("b", "b2"), ("c", "c1")]
        await asyncio.gather(*(engine.run(order.append, name, machine=m, urgent="!" in name) for m, name in jobs))
    assert order == expected.split()


async def test_a_worker_stays_taken_when_its_caller_leaves_and_a_job_that_nobody_awaits_is_dropped():
    done, release = [], threading.Event()
    async with warmed(ThreadPoolExecutor) as engine:
        calls = [(release.wait,), (done.append, "dropped"), (done.append, "wanted")]
        running, dropped, wanted = (asyncio.create_task(engine.run(*call)) for call in calls)
        await asyncio.sleep(0.05)
        running.cancel()
        dropped.cancel()
        await asyncio.sleep(0.05)
        assert done == []
        release.set()
        await wanted
    assert done == ["wanted"]
