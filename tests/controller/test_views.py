"""Views that are asked for without waiting, with a stand-in engine whose jobs end when the test says so."""

import asyncio
from types import SimpleNamespace

import pytest

from dialin.controller.errors import EngineError
from dialin.controller.inference import views
from dialin.controller.inference.views import MAX_VIEWS, View, Views


class Bench:
    def __init__(self):
        self.evidence = SimpleNamespace(stamp="first", definition=object())
        self.jobs, self.permits, self.announced = [], asyncio.Semaphore(0), asyncio.Queue()
        self.views = Views(lambda: self.evidence, self.run, lambda: self.announced.put_nowait(self.views.finished))

    async def run(self, job, evidence, *arguments):
        self.jobs.append(evidence.stamp)
        await self.permits.acquire()
        return job(evidence, *arguments)

    def change(self, **changes):
        self.evidence = SimpleNamespace(**vars(self.evidence) | changes)

    async def glance(self, *key):
        return await self.views.get(*key or [stamp], wait=False)

    async def finish(self):
        self.permits.release()
        return await self.announced.get()


def stamp(evidence, *arguments):
    return evidence.stamp


def failing(evidence):
    raise EngineError("It broke.")


async def test_the_last_view_stands_in_until_the_next_is_announced():
    bench = Bench()
    assert [await bench.glance() for _ in range(3)] == [None] * 3
    assert await bench.finish() == 1
    assert await bench.glance() == View("first", up_to_date=True)

    bench.change(stamp="second")
    assert await bench.glance() == View("first", up_to_date=False)
    waiting = asyncio.create_task(bench.views.get(stamp, wait=True))
    assert await bench.finish() == 2
    assert await waiting == await bench.glance() == View("second", up_to_date=True)
    assert bench.jobs == ["first", "second"]


async def test_a_view_of_other_bounds_is_not_shown():
    bench = Bench()
    await bench.glance()
    await bench.finish()
    bench.change(stamp="second", definition=object())
    assert await bench.glance() is None
    await bench.finish()


async def test_a_failure_is_told_and_tried_again_only_later(monkeypatch):
    bench = Bench()
    monkeypatch.setattr(views, "RETRY_S", 1e6)
    await bench.glance(failing)
    await bench.finish()
    with pytest.raises(EngineError, match="It broke"):
        await bench.glance(failing)
    monkeypatch.setattr(views, "RETRY_S", 0)
    assert await bench.glance(failing) is None
    await bench.finish()
    assert len(bench.jobs) == 2


async def test_asking_for_many_views_queues_only_a_few():
    bench = Bench()
    for number in range(100):
        await bench.glance(stamp, number)
    for _ in range(MAX_VIEWS):
        await bench.finish()
    await asyncio.sleep(0)
    assert len(bench.jobs) == MAX_VIEWS
