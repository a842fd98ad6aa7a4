"""The tests that every driver must pass. They need pytest and pytest-asyncio with `asyncio_mode = "auto"`.

    class TestMyDriver(DriverContract):
        @pytest.fixture
        def setup(self):
            config = parse_config({...})   # with short waits: timeout_s = 0.5, heartbeat_s = 0.1, run_timeout_s = 10
            return Setup(config, MySimulator(config), recipes=({...}, {...}))

Under a fault, a driver may carry on or give up with a `MachineError`. It may not start twice, make a part with other
settings than it reported, or hang; and it must work again once the fault has gone.
"""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import pytest

from dialin.drivers.config import DriverConfig, Recipe
from dialin.drivers.errors import MachineError, NotApplied, Refused, Stopped
from dialin.drivers.interface import Job, Outcome
from dialin.drivers.machine import Machine
from dialin.drivers.simulators.base import Fault, Simulator
from dialin.drivers.steps import Run, Step, StepKind, StopResult

PATIENCE_S = 40  # past this, a wait counts as unbounded
MOMENTS = ("write", "start", "run")  # at which a fault strikes


@dataclass
class Setup:
    """A simulator that is not yet started, and two recipes that differ in each setting and from its power-on ones."""

    config: DriverConfig
    simulator: Simulator
    recipes: tuple[Recipe, Recipe]


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE_S):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


class Rig:
    """A machine in front of its simulator, with a simulated person who does each step at once."""

    def __init__(self, config: DriverConfig, simulator: Simulator, recipes: tuple[Recipe, Recipe]) -> None:
        self.simulator, self.recipes = simulator, recipes
        self.machine = Machine(config, allowed=recipes.__contains__, ask=self._do)
        self.can = self.machine.capabilities
        self.steps: list[Step] = []
        self._parts = 0

    async def _do(self, step: Step) -> None:
        self.steps.append(step)
        if step.kind in (StepKind.START, StepKind.MAKE):
            self.simulator.press_start()
        if step.kind in (StepKind.MAKE, StepKind.FINISH):
            await until(lambda: not self.simulator.running)

    async def prepare(self, which: int) -> Run:
        self._parts += 1
        run = await self.machine.prepare([Job(f"A{self._parts}", 0, self.recipes[which])])
        self.simulator.load(run.jobs, run.actual)
        return run

    async def make(self, which: int) -> Outcome:
        return await self.complete(await self.prepare(which))

    async def complete(self, run: Run) -> Outcome:
        await self.machine.start(run)
        (outcome,) = await self.machine.finish(run)
        return outcome

    def assert_made_with(self, recipe: Recipe) -> None:
        for name in self.can.written | self.can.in_job:
            assert self.machine.config.settings[name].agrees(recipe[name], self.simulator.made_with[name]), name

    async def begin_a_long_run(self) -> asyncio.Task[Outcome]:
        if not self.can.stop:
            pytest.skip("a person stops this machine")
        run = await self.prepare(0)
        self.simulator.speed = 0.01
        making = asyncio.create_task(self.complete(run))
        await until(lambda: self.simulator.running)
        return making

    async def recover(self) -> None:
        """Clear the faults, and arm again as a person would, pressing once more if that fails."""
        self.simulator.clear()
        async with asyncio.timeout(PATIENCE_S):
            await self.machine.stop()
            while True:
                await until(lambda: self.machine.problem is None and not self.simulator.running)
                with suppress(MachineError):
                    await self.machine.arm()
                    await self.prepare(0)
                    return
                await asyncio.sleep(0.05)


@asynccontextmanager
async def running(setup: Setup) -> AsyncIterator[Rig]:
    """The simulator on a free port, and a machine that is connected to it but not armed."""
    setup.simulator.speed = math.inf
    overrides = await setup.simulator.start(free_port=True)
    rig = Rig(setup.config.model_copy(update=overrides), setup.simulator, setup.recipes)
    try:
        await rig.machine.open()
        yield rig
    finally:
        setup.simulator.clear()
        await rig.machine.close()
        await setup.simulator.close()


class DriverContract:
    @pytest.fixture
    async def rig(self, setup: Setup) -> AsyncIterator[Rig]:
        async with running(setup) as rig:
            await rig.machine.arm()
            yield rig

    async def test_makes_each_part_once_with_its_own_settings(self, rig: Rig) -> None:
        for count, which in enumerate((0, 1, 1, 0), 1):
            outcome = await rig.make(which)
            assert outcome.problem is None
            assert set(outcome.measurements) == set(rig.can.measurements)
            assert rig.simulator.starts == count
            rig.assert_made_with(rig.recipes[which])

    async def test_refuses_a_second_start(self, rig: Rig) -> None:
        run = await rig.prepare(0)
        await rig.complete(run)
        with pytest.raises(Refused):
            await rig.machine.start(run)
        assert rig.simulator.starts == 1

    async def test_does_not_start_after_a_stop(self, rig: Rig) -> None:
        run = await rig.prepare(0)
        assert await rig.machine.stop() is (StopResult.STOPPED if rig.can.stop else StopResult.BY_HAND)
        await rig.machine.arm()
        with pytest.raises(Refused):
            await rig.machine.start(run)
        assert rig.simulator.starts == 0

    async def test_puts_the_production_settings_back(self, rig: Rig) -> None:
        production = await rig.machine.arm()
        assert set(production) == rig.can.readable
        await rig.make(0)
        await rig.machine.disarm()
        assert await rig.machine.arm() == production

    async def test_takes_no_clamped_value_for_applied(self, rig: Rig) -> None:
        if not rig.can.readable:
            pytest.skip("this driver reads nothing back")
        await rig.simulator.inject(Fault.CLAMP)
        with pytest.raises(NotApplied):
            await rig.prepare(0)
        assert rig.simulator.starts == 0

    async def test_takes_no_earlier_value_for_a_read_back(self, rig: Rig) -> None:
        if not rig.can.readable:
            pytest.skip("this driver reads nothing back")
        await rig.make(0)
        await rig.simulator.inject(Fault.STALL)
        with pytest.raises(MachineError):
            async with asyncio.timeout(PATIENCE_S):
                await rig.prepare(0)  # the same values, so any stale reply would match

    async def test_stop_overtakes_a_run(self, rig: Rig) -> None:
        making = await rig.begin_a_long_run()
        assert await rig.machine.stop() is StopResult.STOPPED
        with pytest.raises(Stopped):
            await making
        await until(lambda: not rig.simulator.running)
        assert not rig.machine.armed
        assert rig.simulator.starts == 1

    async def test_a_lost_link_stops_the_machine_and_resumes_nothing(self, rig: Rig) -> None:
        making = await rig.begin_a_long_run()
        await rig.simulator.inject(Fault.STALL)
        await rig.simulator.inject(Fault.DROP)
        with pytest.raises(MachineError):
            async with asyncio.timeout(PATIENCE_S):
                await making
        rig.simulator.clear()
        await until(lambda: not rig.simulator.running)
        assert not rig.machine.armed
        assert rig.simulator.starts == 1

    @pytest.mark.parametrize("moment", MOMENTS)
    @pytest.mark.parametrize("fault", list(Fault))
    async def test_survives(self, rig: Rig, fault: Fault, moment: str) -> None:
        async def inject(now: str) -> None:
            if now == moment:
                await rig.simulator.inject(fault)

        await rig.make(0)
        with suppress(MachineError):
            async with asyncio.timeout(PATIENCE_S):
                await inject("write")
                run = await rig.prepare(1)
                await inject("start")
                await rig.machine.start(run)
                await inject("run")
                (outcome,) = await rig.machine.finish(run)
                if outcome.problem is None:
                    assert rig.simulator.starts == 2
                    if fault is not Fault.CLAMP or rig.can.readable:
                        rig.assert_made_with(rig.recipes[1])
        await rig.recover()
        starts = rig.simulator.starts
        assert starts <= 2
        assert (await rig.make(1)).problem is None
        rig.assert_made_with(rig.recipes[1])
        assert rig.simulator.starts == starts + 1

    @pytest.mark.parametrize("turns", [1, 2, 3, 5, 8, 13, 21, 34])
    async def test_cancellation_in_the_middle_of_a_write(self, rig: Rig, turns: int) -> None:
        writing = asyncio.create_task(rig.prepare(0))
        for _ in range(turns):
            await asyncio.sleep(0)
        writing.cancel()
        await asyncio.wait([writing], timeout=PATIENCE_S)
        assert writing.done()
        await rig.recover()
        assert rig.simulator.starts == 0
        await rig.make(1)
        rig.assert_made_with(rig.recipes[1])
