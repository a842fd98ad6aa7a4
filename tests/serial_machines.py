"""The shipped serial profiles on their simulators, with waits short enough for tests."""

from shipped_machines import profile

from dialin.drivers.contract import Setup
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
        {"duty": 7.5, "frequency": 7000, "voltage": 90, "flushing": 3},
        {"duty": 8, "frequency": 6000, "voltage": 86, "flushing": 4},
    ),
}
QUICK = {"timeout_s": 0.5, "heartbeat_s": 0.1, "run_timeout_s": 10, "connect_timeout_s": 3}


def config(name, **changes):
    machine = profile(name)["machine"]
    if name == "fdm":
        machine["part"]["layers"] = 2
    return parse_config({**machine, **QUICK, **changes})


def simulated(name, **changes):
    machine = config(name, **changes)
    return Setup(machine, create_simulator(name, machine), RECIPES[name])
