"""What a person is asked to do or tell."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from dialin.controller.campaigns.campaign import Part
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.campaigns.records import new_id
from dialin.controller.errors import Invalid
from dialin.drivers.steps import Step, StepKind
from dialin.models import Categorical, Recipe, Value

Kind = Literal["set", "confirm", "start", "outcome", "stop", "restore"]
Reply = Literal["done", "made", "failed", "mishap", "not_started"]

OUTCOMES: dict[Reply, Move] = {
    "made": Move.FINISH,
    "failed": Move.FAIL,
    "mishap": Move.SPOIL,
    "not_started": Move.NOT_STARTED,
}
_KINDS: dict[StepKind, Kind] = {StepKind.START: "start", StepKind.MAKE: "start"}


@dataclass(frozen=True)
class Prompt:
    kind: Kind
    text: str
    id: str = field(default_factory=new_id)
    code: str | None = None
    values: Mapping[str, Value] = field(default_factory=dict)
    before: Mapping[str, Value] | None = None  # to highlight what changes

    @property
    def replies(self) -> list[Reply]:
        return list(OUTCOMES) if self.kind == "outcome" else ["done"]

    def check(self, reply: Reply, actual: Recipe, definition: Definition) -> None:
        """What was really set may be off the steps or bounds, but not so far off that it must be mistyped."""
        if reply not in self.replies:
            raise Invalid(f"This step takes {', '.join(self.replies)}; not {reply}.")
        for name, value in actual.items():
            if self.kind != "set" or name not in self.values:
                raise Invalid(f"This step does not set {name}.")
            setting = definition.settings[name].setting
            try:
                number = setting.read(value, name)
            except ValueError as error:
                raise Invalid(f"{error}.") from error
            if not isinstance(setting, Categorical):
                low, high = setting.low, setting.high
                if not low - (high - low) <= number <= high + (high - low):
                    raise Invalid(f"{name} = {value} is far outside {low:g} to {high:g}. Check what you typed.")


def ask_outcome(part: Part) -> Prompt:
    text = f"{part.reason} Look at part {part.code}: how did it come out?"
    return Prompt("outcome", text, f"{part.id}-{part.interruptions}", part.code)


class Helper:
    """Shows the steps of a run, one at a time, and waits for the person who does them."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._waiting: tuple[Prompt, asyncio.Future[Recipe]] | None = None

    @property
    def prompt(self) -> Prompt | None:
        return self._waiting[0] if self._waiting and not self._waiting[1].done() else None

    def done(self, actual: Recipe) -> None:
        assert self._waiting
        self._waiting[1].set_result(actual)

    async def ask(self, step: Step, before: Mapping[str, Value] | None) -> dict[str, Recipe]:
        if step.kind is not StepKind.SET:
            codes = ", ".join(job.code for job in step.jobs)
            await self._show(Prompt(_KINDS.get(step.kind, "confirm"), step.text, code=codes))
            return {}
        actual = {}
        for code, values in step.values.items():
            actual[code] = await self._show(Prompt("set", step.text, code=code, values=values, before=before))
            before = values
        return actual

    async def _show(self, prompt: Prompt) -> Recipe:
        self._waiting = prompt, asyncio.get_running_loop().create_future()
        self._changed()
        try:
            return await self._waiting[1]
        finally:
            self._changed()
