"""Finds a simulated machine by name. `dialin.drivers.simulators.NAME` exports `SIMULATOR`, a `Simulator` subclass."""

from importlib import import_module
from typing import TYPE_CHECKING

from dialin.drivers.errors import ProfileError

if TYPE_CHECKING:
    from dialin.drivers.config import DriverConfig
    from dialin.drivers.simulators.base import Simulator

SIMULATORS = ("laser", "lpbf", "fdm", "edm", "coffee")


def create_simulator(name: str, config: "DriverConfig", *, seed: int = 0, speed: float = 1.0) -> "Simulator":
    if name not in SIMULATORS:
        raise ProfileError(f"simulator {name!r} does not exist; choose one of {', '.join(SIMULATORS)}")
    wired: type[Simulator] = import_module(f"dialin.drivers.simulators.{name}").SIMULATOR
    if config.driver == "manual":
        from dialin.drivers.simulators.by_hand import HandSimulator

        return HandSimulator(config, wired.process, seed=seed, speed=speed)
    return wired(config, seed=seed, speed=speed)
