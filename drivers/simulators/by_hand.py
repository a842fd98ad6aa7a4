"""Any simulated process, worked by hand: the stand-in for a profile with the manual driver."""

from typing import Any

from dialin.drivers.config import DriverConfig
from dialin.drivers.simulators.base import Process, Simulator


class HandSimulator(Simulator):
    def __init__(self, config: DriverConfig, process: Process, *, seed: int = 0, speed: float = 1.0) -> None:
        super().__init__(config, seed=seed, speed=speed)
        self.process = process

    async def start(self, *, free_port: bool = False) -> dict[str, Any]:
        return {}

    async def close(self) -> None:
        """There is no wire."""

    def press_start(self) -> None:
        self.starts += 1
        while self._loaded:
            self.make_next({})

    async def restart(self) -> None:
        """Hand-set knobs stay where they are."""

    async def drop_link(self) -> None:
        """There is no wire."""
