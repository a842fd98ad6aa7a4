"""The shipped serial profiles on their simulators, with waits short enough for tests."""

import asyncio
from contextlib import asynccontextmanager

from shipped_machines import limits, profile

from dialin.drivers.contract import Setup, running, until
from dialin.drivers.diagnosis import diagnose
from dialin.drivers.registry import parse_config
from dialin.drivers.simulators.registry import create_simulator

RECIPES = {
    "laser": (
        {"power": 70, "speed": 12, "passes": 1, "air": "on"},
        {"power": 90, "speed": 30, "passes": 2, "air": "off"},
    ),
    "fdm": (
        {"nozzle": 245, "speed": 120, "flow": 98, "retraction": 4.2, "fan": 60},
        {"nozzle": 225, "speed": 90, "flow": 103, "retraction": 2.4, "fan": 35},
    ),
    "edm": (
        {"duty": 7, "frequency": 7000, "voltage": 90, "flushing": 3},
        {"duty": 8, "frequency": 6000, "voltage": 85, "flushing": 4},
    ),
}
QUICK = {"timeout_s": 0.5, "heartbeat_s": 0.1, "run_timeout_s": 20, "connect_timeout_s": 5}
UNHURRIED = {"timeout_s": 3, "heartbeat_s": 60}  # for tests in which no reply is lost


def config(name, **changes):
    machine = profile(name)["machine"]
    if name == "fdm":
        machine["part"]["layers"] = 2
    return parse_config({**machine, **QUICK, **changes})


def simulated(name, recipes=None, **changes):
    machine = config(name, **changes)
    return Setup(machine, create_simulator(name, machine), recipes or RECIPES[name])


def tap(simulator, alter=None):
    """Returns all that the simulator receives from now on. `alter` stands for a bad cable."""
    wire, receive = bytearray(), simulator.receive

    def tapped(data):
        wire.extend(data)
        receive(alter(data) if alter else data)

    simulator.receive = tapped
    return wire


@asynccontextmanager
async def armed(name, recipes=None, build=None, **changes):
    """An armed rig, with what was sent in `rig.wire`. `build` holds attributes of the simulator."""
    setup = simulated(name, recipes, **UNHURRIED | changes)
    vars(setup.simulator).update(build or {})
    wire = tap(setup.simulator)
    async with running(setup) as rig:
        rig.wire = wire
        await rig.machine.arm()
        yield rig


async def under_way(rig, work, begun):
    """The task of `work`, which the simulator slows to a crawl, once `begun()` holds."""
    rig.simulator.speed = 0.001
    task = asyncio.create_task(work)
    await until(lambda: begun() or task.done())
    return task


async def check(name, build=None, prepare=lambda simulator: None, keys=None, **changes):
    """What `dialin check --connect` finds, by subject, and what it sent. `keys` are wrong for the driver only."""
    setup = simulated(name, **UNHURRIED | changes)
    vars(setup.simulator).update(build or {})
    wire = tap(setup.simulator)
    address = await setup.simulator.start(free_port=True)
    try:
        prepare(setup.simulator)
        findings = await diagnose(setup.config.model_copy(update=address | (keys or {})), limits(name))
    finally:
        await setup.simulator.close()
    return {finding.subject: finding for finding in findings}, wire
