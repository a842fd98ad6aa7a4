"""Starts the simulated machine that a profile names."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from dialin.controller.errors import SetupError
from dialin.controller.profiles.profile import Profile
from dialin.drivers.simulators.base import Simulator
from dialin.drivers.simulators.registry import SIMULATORS, create_simulator


@asynccontextmanager
async def simulating(
    profile: Profile, seed: int, speed: float, free_port: bool
) -> AsyncIterator[tuple[Simulator, dict[str, Any]]]:
    """Gives the simulator, and the `[machine]` keys that reach it."""
    if profile.simulator is None:
        raise SetupError(f"The profile has no simulator key. Add one of: {', '.join(SIMULATORS)}.")
    simulator = create_simulator(profile.simulator, profile.machine, seed=seed, speed=speed)
    keys = await simulator.start(free_port=free_port)
    try:
        yield simulator, keys
    finally:
        await simulator.close()
