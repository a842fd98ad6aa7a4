"""The safety front, before a driver that records its calls and can hang or fail in any of them."""

import asyncio
import sys
import types
from importlib.metadata import EntryPoint, EntryPoints

import pytest

from dialin.drivers import registry
from dialin.drivers.config import DriverConfig, Limits
from dialin.drivers.contract import until
from dialin.drivers.diagnosis import diagnose
from dialin.drivers.errors import (
    LinkError,
    MachineFault,
    NotApplied,
    NotStarted,
    ProfileError,
    Refused,
    StartUnknown,
    Stopped,
)
from dialin.drivers.interface import Capabilities, Driver, Job, Outcome
from dialin.drivers.machine import Machine
from dialin.drivers.steps import StepKind, StopResult

JOB = Job("K7", 0, {"power": 200})


class Bench:
    """What the driver below does, and what it was asked."""

    def __init__(self):
        self.calls, self.steps, self.hang, self.fail = [], [], set(), {}
        self.values, self.drift, self.reply = {"power": 150}, 0, None
        self.can = {"start": True, "stop": True, "sees_end": True, "actions": {"frame": "Frame"}}
        self.machine = self.driver = None

    async def call(self, name):
        self.calls.append(name)
        if name in self.hang:
            await asyncio.Event().wait()
        if name in self.fail:
            raise self.fail[name]

    async def ask(self, step):
        self.steps.append(step)
        await self.call("ask")
        return self.reply

    def config(self, **changes):
        table = {"driver": "bench", "settings": {"power": {"tolerance": 0.5}}, "heartbeat_s": 0.01}
        return registry.parse_config(table | changes)

    async def open(self, arm=True, **changes):
        def allowed(recipe):
            if recipe["power"] > 400:
                raise ValueError("power is above 400")

        self.machine = Machine(self.config(**changes), allowed=allowed, ask=self.ask)
        await self.machine.open()
        if arm:
            await self.machine.arm()
            self.calls.clear()
        return self.machine

    async def make(self):
        run = await self.machine.prepare([JOB])
        await self.machine.start(run)
        return await self.machine.finish(run)


@pytest.fixture
async def bench(monkeypatch):
    bench = Bench()

    class BenchDriver(Driver):
        config_model = DriverConfig

        @property
        def capabilities(self):
            bench.driver = self
            return Capabilities(written=frozenset({"power"}), readable=frozenset({"power"}), **bench.can)

        async def write(self, values):
            await bench.call("write")
            bench.values |= {name: value + bench.drift for name, value in values.items()}

        async def read(self, names):
            await bench.call("read")
            return {name: bench.values[name] for name in names}

        async def wait(self, jobs):
            await bench.call("wait")
            return [Outcome({"seconds": 2.0}) for _ in jobs]

        async def heartbeat(self, armed):
            if "heartbeat" in bench.fail:
                raise bench.fail.pop("heartbeat")

        def connect(self):
            return bench.call("connect")

        def prepare(self, jobs):
            return bench.call("prepare")

        def start(self, jobs):
            return bench.call("start")

        def act(self, action, jobs):
            return bench.call(action)

        def stop(self):
            return bench.call("stop")

        def close(self):
            return bench.call("close")

    monkeypatch.setitem(sys.modules, "bench_driver", types.SimpleNamespace(DRIVER=BenchDriver))
    added = EntryPoints([EntryPoint("bench", "bench_driver", "dialin.drivers")])
    monkeypatch.setattr(registry, "entry_points", added.select)
    yield bench
    bench.hang.clear()
    bench.fail.clear()
    if bench.machine:
        await bench.machine.close()


async def test_a_run_in_order(bench):
    await bench.open()
    assert await bench.make() == [Outcome({"seconds": 2.0})]
    assert bench.calls == ["write", "read", "prepare", "start", "wait"]


async def test_only_stop_is_written_unless_armed(bench):
    machine = await bench.open(arm=False)
    for attempt in (machine.prepare([JOB]), machine.act("frame", [JOB]), machine.disarm(adopt=JOB.recipe)):
        with pytest.raises(Refused, match="not armed"):
            await attempt
    await machine.disarm()
    await machine.close()
    assert [call for call in bench.calls if call != "close"] == ["connect", "stop"]


async def test_a_recipe_that_is_not_allowed_reaches_nothing(bench):
    machine, job = await bench.open(), Job("K7", 0, {"power": 500})
    for attempt in (machine.prepare([job]), machine.act("frame", [job]), machine.disarm(adopt=job.recipe)):
        with pytest.raises(Refused, match="above 400"):
            await attempt
    assert bench.calls == []


@pytest.mark.parametrize(
    "other", [Job("K8", 1, {"power": 300}), Job("K7", 1, {"power": 200}), Job("K8", 0, {"power": 200})]
)
async def test_a_row_shares_pushed_settings_but_no_code_or_place(bench, other):
    bench.can["row"] = 2
    machine = await bench.open()
    with pytest.raises(Refused):
        await machine.prepare([JOB, other])
    assert len((await machine.prepare([JOB, Job("K8", 1, JOB.recipe)])).actual) == 2


async def test_the_read_back_must_be_within_tolerance_and_is_what_counts(bench):
    machine = await bench.open()
    bench.drift = 0.4
    run = await machine.prepare([JOB])
    assert run.actual == ({"power": 200.4},)
    bench.drift = 0.6
    with pytest.raises(NotApplied, match=r"power was set to 200, but the machine reports 200\.6"):
        await machine.prepare([JOB])
    with pytest.raises(Refused):
        await machine.start(run)  # its settings have been overwritten
    assert machine.armed


async def test_two_presses_at_once_start_once(bench):
    machine = await bench.open()
    run = await machine.prepare([JOB])
    results = await asyncio.gather(machine.start(run), machine.start(run), return_exceptions=True)
    assert [type(result) for result in results] == [type(None), Refused]
    assert bench.calls.count("start") == 1


@pytest.mark.parametrize("error", [LinkError("silence"), MachineFault("device failure")])
async def test_a_start_that_may_have_arrived_is_unknown_and_stops_the_machine(bench, error):
    machine = await bench.open()
    bench.fail["start"] = error
    with pytest.raises(StartUnknown):
        await bench.make()
    await until(lambda: "stop" in bench.calls and machine.problem is None)
    assert not machine.armed
    assert bench.calls.count("start") == 1


async def test_a_start_that_was_refused_leaves_it_armed(bench):
    machine = await bench.open()
    bench.fail["start"] = NotStarted("door open")
    with pytest.raises(NotStarted):
        await bench.make()
    assert machine.armed


@pytest.mark.parametrize("during", ["ask", "write", "read", "prepare", "start", "wait"])
async def test_stop_overtakes(bench, during):
    machine = await bench.open(confirm=["The bed is clear."], timeout_s=600)
    bench.hang.add(during)
    making = asyncio.create_task(bench.make())
    await until(lambda: during in bench.calls)
    assert await machine.stop() is StopResult.STOPPED
    with pytest.raises(Stopped):
        await making
    assert bench.calls[-2:] == [during, "stop"]
    assert not machine.armed


@pytest.mark.parametrize("turns", range(25))
async def test_nothing_follows_a_stop_whenever_it_comes(bench, turns):
    machine = await bench.open()
    making = asyncio.create_task(bench.make())
    for _ in range(turns):
        await asyncio.sleep(0)
    await machine.stop()
    await asyncio.gather(making, return_exceptions=True)
    assert bench.calls[-1] == "stop"


@pytest.mark.parametrize("during", ["write", "read", "prepare", "start", "wait"])
async def test_every_wait_has_a_deadline_that_stops_the_machine(bench, during):
    machine = await bench.open(timeout_s=0.02, prepare_timeout_s=0.2, run_timeout_s=0.05)
    bench.hang.add(during)
    with pytest.raises((LinkError, StartUnknown), match="did not finish"):
        await bench.make()
    await until(lambda: "stop" in bench.calls)
    assert not machine.armed


async def test_a_cancelled_caller_leaves_the_machine_stopped(bench):
    machine = await bench.open()
    bench.hang.add("wait")
    making = asyncio.create_task(bench.make())
    await until(lambda: "wait" in bench.calls)
    making.cancel()
    await until(lambda: "stop" in bench.calls)
    assert making.cancelled()
    assert not machine.armed


@pytest.mark.parametrize("error", [LinkError("cable"), KeyError("a driver's bug")])
async def test_a_machine_that_comes_back_is_stopped_and_stays_disarmed(bench, error):
    machine = await bench.open()
    bench.fail = {"heartbeat": error, "connect": LinkError("still away"), "stop": LinkError("still away")}
    await until(lambda: machine.problem == "still away")
    assert await machine.stop() is StopResult.UNREACHED
    with pytest.raises(LinkError):
        await machine.arm()
    bench.fail.clear()
    await until(lambda: machine.problem is None)
    assert bench.calls[-2:] == ["connect", "stop"]
    assert not machine.armed


async def test_production_settings_outlive_a_stop(bench):
    machine = await bench.open()
    await bench.make()
    await machine.stop()
    assert bench.values == {"power": 200}
    assert await machine.arm() == {"power": 150}
    await machine.disarm()
    assert (bench.values, machine.production, machine.armed) == ({"power": 150}, None, False)


async def test_production_settings_from_the_journal_or_adopted(bench):
    machine = await bench.open(arm=False)
    await machine.arm({"power": 120, "dose": 18})
    assert await machine.disarm() == bench.values == {"power": 120}
    await machine.arm()
    assert await machine.disarm(adopt={"power": 310}) == bench.values == {"power": 310}


@pytest.mark.parametrize(("can_stop", "left"), [(True, 150), (False, 200)])
async def test_closing_mid_run_puts_settings_back_only_once_stopped(bench, can_stop, left):
    bench.can["stop"] = can_stop
    machine = await bench.open()
    await machine.start(await machine.prepare([JOB]))
    await machine.close()
    assert bench.values == {"power": left}
    assert ("stop" in bench.calls) == can_stop


async def test_a_person_does_what_the_driver_cannot(bench):
    bench.can = {"confirm": ("The bed is clear.",)}
    machine = await bench.open()
    bench.reply = {"K7": {"dose": 18.3}}
    run = await machine.prepare([Job("K7", 0, {"power": 200, "dose": 18, "bean": "Kenya"})])
    await machine.start(run)
    assert run.actual == ({"power": 200, "dose": 18.3, "bean": "Kenya"},)
    assert [step.kind for step in bench.steps] == [StepKind.SET, StepKind.CONFIRM, StepKind.MAKE]
    assert bench.steps[0].values == {"K7": {"dose": 18, "bean": "Kenya"}}
    assert await machine.stop() is StopResult.BY_HAND
    assert not {"start", "stop"} & set(bench.calls)


async def test_a_person_cannot_overrule_a_pushed_setting(bench):
    machine = await bench.open()
    bench.reply = {"K7": {"power": 999}}
    with pytest.raises(Refused, match="no hand-set setting power"):
        await machine.prepare([Job("K7", 0, {"power": 200, "dose": 18})])


async def test_an_action_while_a_step_waits_but_not_during_a_run(bench):
    machine = await bench.open(confirm=["The origin is set."])
    bench.hang.add("ask")
    preparing = asyncio.create_task(machine.prepare([JOB]))
    await until(lambda: bench.steps)
    await machine.act("frame", [JOB])
    assert bench.calls == ["ask", "frame"]
    await machine.stop()
    await asyncio.gather(preparing, return_exceptions=True)
    bench.hang.clear()
    await machine.arm()
    await machine.start(await machine.prepare([JOB]))
    with pytest.raises(Refused, match="under way"):
        await machine.act("frame", [JOB])


async def test_a_port_that_is_released_is_held_only_while_armed(bench):
    bench.can["releases_port"] = True
    machine = await bench.open(arm=False)
    assert bench.calls[-3:] == ["connect", "stop", "close"]
    await machine.arm()
    await machine.disarm()
    assert bench.calls[-5:] == ["connect", "read", "write", "read", "close"]


async def test_diagnosis_only_reads(bench):
    findings = await diagnose(bench.config(), {"power": Limits(100, 400, unit="W"), "dose": Limits(16, 20)})
    assert [finding.text for finding in findings] == [
        "150 W (profile: 100 to 400 W)",
        "set by hand (profile: 16 to 20)",
    ]
    assert bench.calls == ["connect", "read", "close"]


async def test_an_unknown_driver_or_setting_is_named(bench):
    with pytest.raises(ProfileError, match=r"'modbsu' is not installed; choose one of bench, .*modbus"):
        registry.parse_config({"driver": "modbsu"})
    with pytest.raises(ProfileError, match=r"machine\.settings\.power: no such setting"):
        bench.config().check({"speed": Limits(1, 2)})
