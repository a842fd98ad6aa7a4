"""A campaign as plain data for the optimiser, which is rebuilt from it in a pool worker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dialin.controller.campaigns import records
from dialin.controller.campaigns.answers import judged
from dialin.controller.campaigns.campaign import Answer, Campaign, Part, Question, Round
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import PartState

Tell = dict[str, Any]  # the arguments of one call to `Optimiser.tell`


@dataclass(frozen=True)
class Evidence:
    definition: Definition
    tells: list[Tell]
    at_hand: list[str]


def gather(campaign: Campaign) -> Evidence:
    spoilt = {part for answer in campaign.standing for part in answer.record.mishap}
    tells: list[Tell] = []
    for lesson in campaign.lessons:
        if isinstance(lesson, Answer):
            tells += _of_answer(campaign.questions[lesson.record.question], lesson.record)
        else:
            tells += _of_round(lesson, spoilt)
    told = {part for tell in tells for part in tell["parts"]}
    keep = campaign.definition.campaign.parts_keep
    at_hand = [part.id for part in campaign.at_hand if keep and part.id in told]
    return Evidence(campaign.definition, tells, at_hand)


def _about(parts: Sequence[Part], **said: object) -> Tell:
    return {"options": [part.recipe for part in parts], "parts": [part.id for part in parts], **said}


def _failures(parts: Sequence[Part]) -> Iterator[Tell]:
    if parts:
        yield _about(parts, failed=list(range(len(parts))))


def _of_round(round: Round, spoilt: set[str]) -> Iterator[Tell]:
    """What the machine itself told us."""
    yield from _failures([part for part in round.new if part.state is PartState.FAILED])
    made = [part for part in round.new if part.state is PartState.MADE and part.id not in spoilt]
    if measured := [part for part in made if part.measurements]:
        outcomes = sorted({name for part in measured for name in part.measurements})
        yield _about(measured, values={name: [part.measurements.get(name) for part in measured] for name in outcomes})


def _of_answer(question: Question, said: records.Answered) -> Iterator[Tell]:
    yield from _failures([part for part in question.parts if part.id in said.failed])
    ids = judged(question, said)
    parts = [part for part in question.parts if part.id in ids]
    named = [ids.index(id) for id in said.parts or ids]
    if not parts:
        return
    if said.verdict == "skip":
        yield _about(parts, skipped=True)
    elif said.verdict == "values":
        yield _about(parts, values=[said.values[id] for id in ids])
    elif said.verdict == "all_bad":
        yield _about(parts, **{"passed" if question.kind == "pass" else "chosen": []})
    elif question.kind == "pass":
        yield _about(parts, passed=named)
    elif said.verdict == "order":
        yield _about(parts, order=named)
    elif said.verdict == "tied":
        yield _about(parts, question="choice" if question.kind == "choice" else "best", chosen=named, tied=True)
    elif said.verdict == "trade_off":
        yield _about(parts, question="choice", chosen=named, trade_off=True)
    else:
        yield _about(parts, question=question.kind, chosen=named)
