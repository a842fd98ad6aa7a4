"""What a person would do and see at a real machine, done for a simulated one."""

import asyncio
from typing import TYPE_CHECKING

from dialin.controller.campaigns.campaign import Part
from dialin.drivers.steps import Run, Step, StepKind

if TYPE_CHECKING:
    from dialin.drivers.simulators.base import Simulator


class Workshop:
    """The service gets this in place of the simulator, so that it cannot reach the hidden truth."""

    def __init__(self, simulator: "Simulator") -> None:
        self._simulator = simulator
        self._looks: dict[str, tuple[bool, str | None]] = {}

    def load(self, run: Run) -> None:
        self._simulator.load(run.jobs, run.actual)

    async def carry_out(self, step: Step) -> None:
        """Do at the machine what the person has confirmed on the tablet."""
        if step.kind in (StepKind.START, StepKind.MAKE):
            self._simulator.press_start()
        while step.kind in (StepKind.MAKE, StepKind.FINISH) and self._simulator.running:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    def look(self, part: Part) -> tuple[bool, str | None]:
        """Whether the part has a picture, and its tasting notes."""
        if part.id not in self._looks:
            made = self._simulator.part(part.code, part.recipe)
            self._looks[part.id] = made.svg is not None, made.notes
        return self._looks[part.id]

    def picture(self, part: Part) -> str | None:
        return self._simulator.part(part.code, part.recipe).svg
