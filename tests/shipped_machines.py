"""The shipped profiles, with waits short enough for tests."""

import tomllib
from contextlib import asynccontextmanager
from importlib.resources import files

from dialin.drivers.config import Limits
from dialin.drivers.contract import Setup
from dialin.drivers.registry import parse_config
from dialin.drivers.simulators.registry import create_simulator

CUBES = (
    {"power": 280, "speed": 1000, "hatch": 0.1, "layer": 0.03},
    {"power": 350, "speed": 1300, "hatch": 0.11, "layer": 0.06},
)
SHOTS = (
    {"grind": 14, "dose": 18.5, "yield": 40, "temperature": 94.5, "pressure": 8, "bean": "Kenya"},
    {"grind": 12, "dose": 19, "yield": 44, "temperature": 91, "pressure": 7, "bean": "Brazil"},
)
QUICK = {"timeout_s": 0.5, "heartbeat_s": 0.1, "run_timeout_s": 3}
QUICKER = {"modbus": {"poll_s": 0.01, "pulse_s": 0.005}, "mqtt": {"settle_s": 0}, "manual": {}}


def profile(name):
    return tomllib.loads((files("dialin.configs") / f"{name}.toml").read_text(encoding="utf-8"))


def limits(name):
    return {
        key: Limits(
            s.get("low"), s.get("high"), s.get("step"), tuple(s.get("levels", s.get("choices", ()))), s.get("unit", "")
        )
        for key, s in profile(name)["settings"].items()
    }


def config(name, **changes):
    machine = profile(name)["machine"]
    if "report_every_s" in machine:
        machine["report_every_s"] = 0.05
    return parse_config({**machine, **QUICK, **QUICKER[machine["driver"]], **changes})


def simulated(name, **changes):
    machine, kind = config(name, **changes), profile(name)["simulator"]
    return Setup(machine, create_simulator(kind, machine), SHOTS if kind == "coffee" else CUBES)


@asynccontextmanager
async def serving(name, **changes):
    """Only the simulator, and the keys that point a driver at it."""
    simulator = simulated(name, **changes).simulator
    overrides = await simulator.start(free_port=True)
    try:
        yield simulator, overrides
    finally:
        await simulator.close()
