"""What all simulated machines share: a `Process` (the physics, with no I/O) behind a `Simulator` (the wire).

    simulator = create_simulator("lpbf", config, seed=0, speed=math.inf)
    config = config.model_copy(update=await simulator.start(free_port=True))
    simulator.load(run.jobs, run.actual)     # after Machine.prepare and before Machine.start, for every machine
    simulator.press_start()                  # only where a person starts it: on a START or MAKE step
    simulator.part(code, actual_recipe)      # the picture, and what the simulated operator perceives

`load` stands for the person at the machine, who labels the stock and turns the hand-set knobs. Settings that travel
on the wire are always taken from the wire.
"""

import asyncio
import zlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dialin.drivers.config import DriverConfig, Recipe
from dialin.drivers.interface import Job

Floats = NDArray[np.float64]
Columns = Mapping[str, NDArray[Any]]
"""Many recipes at once: for each setting, an array of its values."""

_PARTS_KEPT = 500  # older ones are made again when asked for


class Fault(StrEnum):
    STALL = "stall"  # from now until `clear`, it takes requests but neither acts on them nor answers
    CLAMP = "clamp"  # from now until `clear`, a written setting lands at another value, with no complaint
    LATE_REPLY = "late_reply"  # the next request is acted on, but its reply comes after `late_s`
    CORRUPT = "corrupt"  # the next request is acted on, but its reply is garbled
    RESTART = "restart"  # now: the run ends, and settings return to their power-on values
    DROP = "drop"  # now: the link is cut, the machine carries on, and a new connection works


@dataclass(frozen=True)
class SimulatedPart:
    """One part, with the noise of its own making. It has a picture, tasting notes or both; neither shows settings."""

    criteria: tuple[float, ...]  # in the order of `Process.criteria`; higher is better
    failed: bool = False
    svg: str | None = None
    notes: str | None = None
    measurements: Mapping[str, float] = field(default_factory=dict)  # what the machine or a lab reports of it
    seconds: float = 3.0  # how long the simulator takes over it at speed 1: a few seconds, for a demo


class Process(ABC):
    """The hidden truth. Only the simulated operator and the regret figure may read it."""

    criteria: ClassVar[tuple[str, ...]]
    nominal: ClassVar[Recipe]  # the power-on settings, also used for any that a profile leaves out

    @abstractmethod
    def truth(self, columns: Columns) -> Floats:
        """Noise-free criteria, shape (recipes, criteria): finite everywhere, higher is better, about 0 to 1."""

    @abstractmethod
    def fails(self, columns: Columns) -> NDArray[np.bool_]:
        """Which recipes fail when there is no noise."""

    @abstractmethod
    def make(self, recipe: Recipe, rng: np.random.Generator) -> SimulatedPart: ...

    def columns(self, recipes: Sequence[Recipe]) -> Columns:
        return {name: np.array([r.get(name, usual) for r in recipes]) for name, usual in self.nominal.items()}


class Simulator(ABC):
    """A machine on its wire, running on the caller's event loop. `speed=math.inf` makes parts in no time."""

    process: Process

    def __init__(self, config: DriverConfig, *, seed: int = 0, speed: float = 1.0) -> None:
        self.config, self.seed, self.speed = config, seed, speed
        self.starts = 0  # every start that arrived, also one that came while running
        self.stops = 0
        self.running = False
        self.made_with: Recipe = {}  # the settings of the newest part
        self.faults: set[Fault] = set()
        self.late_s = 1.5 * config.timeout_s
        self._loaded: deque[Job] = deque()
        self._parts: dict[str, SimulatedPart] = {}

    @abstractmethod
    async def start(self, *, free_port: bool = False) -> dict[str, Any]:
        """Serve on the profile's own address, which must be loopback, or on a free port or pseudo-terminal.

        Returns the `[machine]` keys that point a driver here. Raises ProfileError if it cannot serve this profile
        (another driver, another host) and LinkError if the port is in use.
        """

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def press_start(self) -> None:
        """A person starts the machine."""

    @abstractmethod
    async def restart(self) -> None:
        """See `Fault.RESTART`."""

    @abstractmethod
    async def drop_link(self) -> None:
        """See `Fault.DROP`."""

    async def inject(self, fault: Fault) -> None:
        if fault is Fault.RESTART:
            await self.restart()
        elif fault is Fault.DROP:
            await self.drop_link()
        else:
            self.faults.add(fault)

    def clear(self) -> None:
        self.faults.clear()

    def load(self, jobs: Sequence[Job], actual: Sequence[Recipe] = ()) -> None:
        """Name the parts that the next start makes, in order. `actual` says how the hand-set knobs really stand."""
        recipes = actual or [job.recipe for job in jobs]
        self._loaded = deque(Job(job.code, job.slot, recipe) for job, recipe in zip(jobs, recipes, strict=True))

    def part(self, code: str, recipe: Recipe) -> SimulatedPart:
        """The part with this code. One from before a restart is made again, the same, from its actual recipe."""
        return self._parts.get(code) or self._make(code, recipe)

    def true_criteria(self, recipes: Sequence[Recipe]) -> Floats:
        return self.process.truth(self.process.columns(recipes))

    def true_failures(self, recipes: Sequence[Recipe]) -> NDArray[np.bool_]:
        return self.process.fails(self.process.columns(recipes))

    # For subclasses.

    def make_next(self, wire_values: Recipe) -> SimulatedPart:
        """Make the next loaded part, or an unnamed one, with the settings that came over the wire."""
        job = self._loaded.popleft() if self._loaded else Job(f"#{self.starts}", 0, {})
        self.made_with = {**job.recipe, **wire_values}
        return self._make(job.code, self.made_with)

    def take(self, fault: Fault) -> bool:
        """Whether this one-off fault is due, which uses it up."""
        due = fault in self.faults
        self.faults.discard(fault)
        return due

    async def elapse(self, seconds: float) -> None:
        await asyncio.sleep(seconds / self.speed)

    def _make(self, code: str, recipe: Recipe) -> SimulatedPart:
        rng = np.random.default_rng([self.seed, zlib.crc32(code.encode())])
        part = self._parts[code] = self.process.make({**self.process.nominal, **recipe}, rng)
        if len(self._parts) > _PARTS_KEPT:
            del self._parts[next(iter(self._parts))]
        return part
