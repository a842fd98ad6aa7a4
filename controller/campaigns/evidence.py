"""A campaign as plain data for the optimiser, which is rebuilt from it in a pool worker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.campaigns.things import Answer, Batch, Part, Round
from dialin.models import Recipe

Tell = dict[str, Any]  # the arguments of one call to `Optimiser.tell`

_AT_ONCE = 12  # parts in one tell, where they were not judged against each other
_MOST_PENDING = 96


@dataclass(frozen=True)
class Evidence:
    definition: Definition
    tells: list[Tell]
    pending: list[Recipe]  # made, with nothing known of them yet
    today: Recipe
    earlier: list["Evidence"]
    stamp: str = field(default_factory=records.new_id)  # so that a worker knows when it has this fit already

    @property
    def numbers(self) -> list[str]:
        """The names of the outcomes that have been measured."""
        return sorted({name for tell in self.tells if isinstance(tell.get("values"), dict) for name in tell["values"]})

    @property
    def is_empty(self) -> bool:
        return all("skipped" in tell for tell in self.tells) and all(other.is_empty for other in self.earlier)


def gather(campaign: Campaign, book: Logbook | None = None) -> Evidence:
    """With a `book`, also the campaigns that this one learns from."""
    job = campaign.definition
    numbered: set[tuple[Part, str]] = set()  # what has been told of each part: an outcome, or "" for its pass
    tells: list[Tell] = []
    told: set[Part] = set()
    known: set[Part] = set()

    def add(parts: Sequence[Part], said: Tell) -> None:
        conditions = {"conditions": [job.conditions_of(part.conditions) for part in parts]} if job.conditions else {}
        tells.append(
            {"options": [part.recipe for part in parts], "parts": [part.id for part in parts], **said, **conditions}
        )
        told.update(parts)
        known.update(() if "skipped" in said else parts)

    # In the order in which they came, so that an answer only adds to the tells that the chains were fitted to.
    for lesson in campaign.lessons:
        if isinstance(lesson, Answer):
            for parts, said in _of_answer(lesson, job):
                add(parts, said)
            continue
        parts = lesson.new if isinstance(lesson, Round) else lesson.parts if isinstance(lesson, Batch) else [lesson]
        parts = [part for part in parts if part.teaches]
        for some, said in _of_parts(parts, job, numbered, late=isinstance(lesson, Part)):
            add(some, said)
        for some in _in_handfuls([part for part in parts if part not in told]):
            add(some, {"skipped": True})
    unknown = [part for part in campaign.parts.values() if part.teaches and part not in known]
    teachers = [book.named(name) for name in job.campaign.learn_from] if book else []
    return Evidence(
        definition=job,
        tells=tells,
        pending=[part.recipe for part in unknown[-_MOST_PENDING:]],
        today=campaign.conditions_at(now()),
        earlier=[gather(teacher) for teacher in teachers if teacher],
    )


def _in_handfuls(parts: list[Part]) -> Iterator[list[Part]]:
    return (parts[first : first + _AT_ONCE] for first in range(0, len(parts), _AT_ONCE))


def _failures(parts: list[Part]) -> Iterator[tuple[list[Part], Tell]]:
    return ((some, {"failed": list(range(len(some)))}) for some in _in_handfuls(parts))


def _of_parts(
    parts: list[Part], job: Definition, numbered: set[tuple[Part, str]], late: bool
) -> Iterator[tuple[list[Part], Tell]]:
    """What a machine, a file or a lab said. Each number is told once, as it stands today."""
    made = [part for part in parts if part.status is PartState.MADE]
    if not late:
        yield from _failures([part for part in parts if part.state is PartState.FAILED])
    graded = [part for part in made if part.passed is not None and (part, "") not in numbered]
    numbered.update((part, "") for part in graded)
    for some in _in_handfuls(graded):
        yield some, {"passed": [place for place, part in enumerate(some) if part.passed]}
    fresh = {
        part: {
            name: number
            for name, number in part.measurements.items()
            if (part, name) not in numbered and name not in job.formulas and (late or name not in part.late)
        }
        for part in made
    }
    numbered.update((part, name) for part in made for name in fresh[part])
    for some in _in_handfuls([part for part in made if fresh[part]]):
        names = sorted({name for part in some for name in fresh[part]})
        yield some, {"values": {name: [fresh[part].get(name) for part in some] for name in names}}


def _of_answer(answer: Answer, job: Definition) -> Iterator[tuple[list[Part], Tell]]:
    said, question = answer.record, answer.question
    if answer.undone:
        return
    shown = [part for part in question.parts if part.teaches]
    yield from _failures([part for part in shown if part.id in said.failed])
    parts = [part for part in shown if part.id not in said.failed]
    ids = [part.id for part in parts]
    named = [ids.index(id) for id in said.parts or ids if id in ids]
    if not parts or said.verdict == "skip" or question.outcome in job.formulas:
        return
    if said.verdict == "values":
        values = [said.values[id] for id in ids]
        yield parts, {"values": {question.outcome: values} if question.outcome else values}
    elif said.verdict == "all_bad":
        yield parts, {"passed": []} if question.kind == "pass" else {"chosen": [], "question": "choice"}
    elif question.kind == "pass":
        yield parts, {"passed": named}
    else:
        several = said.verdict == "trade_off" or question.kind == "choice"
        if several and said.verdict != "tied" and len(named) < len(said.parts):
            # The others may have lost only to a part that has since been voided.
            parts, named = [parts[place] for place in named], list(range(len(named)))
        if named and len(parts) > 1:
            tell: Tell = {"question": "choice" if several else "best", "chosen": named}
            if said.verdict == "order":
                tell = {"order": named}
            elif said.verdict != "kept" and len(named) > 1:
                tell[said.verdict] = True
            yield parts, tell | ({"remembered": True} if answer.from_memory else {})
