"""What a person would do and see at a real machine, done for a simulated one."""

import asyncio
from typing import TYPE_CHECKING

from dialin.controller.campaigns.things import Part
from dialin.drivers.steps import Run, Step, StepKind
from dialin.models import Recipe

if TYPE_CHECKING:
    from dialin.drivers.simulators.base import SimulatedPart, Simulator


class Workshop:
    """The service gets this in place of the simulator, so that it cannot reach the hidden truth."""

    def __init__(self, simulator: "Simulator") -> None:
        self._simulator = simulator
        self._kind: tuple[bool, bool] | None = None  # whether its parts have pictures, and notes

    def load(self, run: Run, conditions: Recipe) -> None:
        self._simulator.load(run.jobs, [{**actual, **conditions} for actual in run.actual])

    async def carry_out(self, step: Step) -> None:
        """Do at the machine what the person has confirmed on the tablet."""
        if step.kind in (StepKind.START, StepKind.MAKE):
            self._simulator.press_start()
        while step.kind in (StepKind.MAKE, StepKind.FINISH) and self._simulator.running:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    def look(self, part: Part) -> tuple[bool, str | None]:
        """Whether the part has a picture, and its tasting notes. Drawing is slow, so only one part is drawn to tell."""
        if self._kind is None:
            made = self._made(part)
            self._kind = made.svg is not None, made.notes is not None
        return self._kind[0], self._made(part).notes if self._kind[1] else None

    def picture(self, part: Part) -> str | None:
        return self._made(part).svg

    def _made(self, part: Part) -> "SimulatedPart":
        return self._simulator.part(part.code, part.recipe | part.conditions)
