"""What a person is asked to do or tell."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from dialin.controller.campaigns import typed
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.campaigns.records import new_id
from dialin.controller.campaigns.things import Part
from dialin.controller.errors import Invalid
from dialin.drivers.steps import Step, StepKind
from dialin.models import Recipe, Value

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
class Response:
    reply: Reply
    actual: Recipe
    actual_by_part: Mapping[str, Recipe]
    for_all: bool


@dataclass(frozen=True)
class Prompt:
    kind: Kind
    text: str
    id: str = field(default_factory=new_id)
    code: str | None = None
    values: Mapping[str, Value] = field(default_factory=dict)
    before: Mapping[str, Value] | None = None  # to highlight what changes
    parts: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)  # by code: what differs within one start
    others: int = 0

    @property
    def replies(self) -> list[Reply]:
        return list(OUTCOMES) if self.kind == "outcome" else ["done"]

    def check(self, response: Response, definition: Definition) -> None:
        if response.reply not in self.replies:
            raise Invalid(f"This step takes {', '.join(self.replies)}; not {response.reply}.")
        given = [(self.values, response.actual)]
        given += [(self.parts.get(code, {}), actual) for code, actual in response.actual_by_part.items()]
        for asked, actual in given:
            if unasked := [name for name in actual if self.kind != "set" or name not in asked]:
                raise Invalid(f"This step does not set {unasked[0]}.")
            typed.check_actual(definition, actual)


def ask_outcome(parts: list[Part]) -> Prompt:
    part = parts[0]
    text = f"{part.reason} Look at part {part.code}: how did it come out?"
    return Prompt("outcome", text, f"{part.id}-{part.interruptions}", part.code, others=len(parts) - 1)


class Helper:
    """Shows the steps of a run, one at a time, and waits for the person who does them."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._waiting: tuple[Prompt, asyncio.Future[Response]] | None = None

    @property
    def prompt(self) -> Prompt | None:
        return self._waiting[0] if self._waiting and not self._waiting[1].done() else None

    def done(self, response: Response) -> None:
        assert self._waiting
        self._waiting[1].set_result(response)

    async def ask(self, step: Step, before: Mapping[str, Value] | None) -> dict[str, Recipe]:
        codes = ", ".join(job.code for job in step.jobs)
        if step.kind is not StepKind.SET:
            await self._show(Prompt(_KINDS.get(step.kind, "confirm"), step.text, code=codes))
            return {}
        first, *others = step.values.values()
        common = {name: value for name, value in first.items() if all(other[name] == value for other in others)}
        apart = {code: {k: v for k, v in values.items() if k not in common} for code, values in step.values.items()}
        parts = apart if len(common) < len(first) else {}
        said = await self._show(Prompt("set", step.text, code=codes, values=common, before=before, parts=parts))
        return {code: said.actual | said.actual_by_part.get(code, {}) for code in step.values}

    async def _show(self, prompt: Prompt) -> Response:
        self._waiting = prompt, asyncio.get_running_loop().create_future()
        self._changed()
        try:
            return await self._waiting[1]
        finally:
            self._changed()
