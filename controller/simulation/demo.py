"""The real service on a simulated machine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dialin.controller.api.server import serving
from dialin.controller.profiles.profile import Profile
from dialin.controller.simulation.machine import simulating
from dialin.controller.simulation.workshop import Workshop
from dialin.drivers.simulators.base import Simulator


@dataclass(frozen=True)
class Demo:
    address: str
    profile: Profile
    simulator: Simulator


@asynccontextmanager
async def demonstrating(
    profile: Profile, data: Path, port: int, seed: int, speed: float, **options: Any
) -> AsyncIterator[Demo]:
    async with simulating(profile, seed, speed, free_port=True) as (simulator, keys):
        # An id of its own, so that simulated parts never join a real machine's history in the same folder.
        profile = replace(profile.with_machine(keys), id=f"demo-{profile.id}")
        async with serving([profile], data, port, seed, {profile.id: Workshop(simulator)}, **options) as address:
            yield Demo(address, profile, simulator)
