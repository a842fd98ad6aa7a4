"""Parts that were made elsewhere: rows of a file, or the cells of a test grid."""

import hashlib
from collections.abc import Collection, Sequence
from string import ascii_uppercase

from dialin.controller.campaigns import answers as rules
from dialin.controller.campaigns import records, rounds, typed
from dialin.controller.campaigns.campaign import MAX_ANSWERS, MAX_RUNS, Campaign
from dialin.controller.campaigns.definition import Job
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.records import PastAnswer, PastRun
from dialin.controller.errors import Invalid, Stale
from dialin.models import Recipe, Value

GRID = "test grid"  # the source of its parts

Axis = tuple[str, Sequence[Value]]  # a setting and its values


def check_run(job: Job, run: PastRun) -> None:
    """A past run may be off today's bounds, steps and constraints."""
    for recipe in (run.actual, run.planned) if run.planned else (run.actual,):
        if missing := job.settings.keys() - recipe.keys():
            raise Invalid(f"There is no value for {', '.join(sorted(missing))}.")
        for name in recipe.keys() - job.settings.keys():
            typed.check_known(name, job.settings, "setting")
        with typed.as_invalid():
            for name, setting in job.space.settings.items():
                setting.read(recipe[name], name)
    typed.conditions(job, run.conditions)
    for name, number in run.numbers.items():
        typed.check_number(name, number)


def unseen(campaign: Campaign, runs: Sequence[PastRun]) -> list[PastRun]:
    known = _keys(campaign)
    return [run for run in runs if run.key not in known]


def add(
    campaign: Campaign,
    source: str,
    runs: Sequence[PastRun],
    answers: Sequence[PastAnswer] = (),
    at_hand: bool = False,
    notes: Sequence[records.Note] = (),
) -> list[records.Record]:
    """One record for all that the campaign does not have yet."""
    job, chance = campaign.definition, rounds.shuffler(campaign)
    had = {answer.key for answer in campaign.answers.values()}
    had -= {answer.key for batch in campaign.imports.values() if batch.retracted for answer in batch.answers}
    had |= {answer.key for batch in campaign.imports.values() if not batch.retracted for answer in batch.answers}
    runs, answers = unseen(campaign, runs), [answer for answer in answers if answer.key not in had]
    written = set(campaign.notes)
    notes = [note for note in notes if note not in written]
    if not (runs or answers or notes):
        return []
    if campaign.runs + len(runs) > MAX_RUNS or len(campaign.answers) + len(answers) > MAX_ANSWERS:
        raise Invalid(f"A campaign may hold at most {MAX_RUNS} parts and {MAX_ANSWERS} answers.")
    if len({run.key for run in runs}) < len(runs) or len({answer.key for answer in answers}) < len(answers):
        raise Invalid("Two parts or two answers have the same id.")
    for run in runs:
        check_run(job, run)
    keys = _keys(campaign) | {run.key for run in runs}
    for answer in answers:
        _check_answer(answer, keys)
    there = [part for part in campaign.parts.values() if part.state is not PartState.DROPPED]
    numbers = [*(part.measurements for part in there), *(run.numbers for run in runs)]
    numbers += [{answer.outcome: 0} for answer in answers if answer.outcome]
    typed.check_variety(job, numbers, [*(part.conditions for part in there), *(run.conditions for run in runs)])
    used = {part.code for part in there}
    taken = {part.code for part in campaign.parts.values()} | {run.code for run in runs}
    coded = []
    for run in runs:
        code = run.code if run.code and run.code not in used else rounds.new_code(taken, chance)
        used.add(code)
        coded.append(run.model_copy(update={"code": code, "conditions": typed.conditions(job, run.conditions)}))
    return [
        records.Imported(id=records.new_id(), source=source, runs=coded, answers=answers, notes=notes, at_hand=at_hand)
    ]


def retract(campaign: Campaign, batch: str) -> list[records.Record]:
    if batch not in campaign.imports:
        raise Stale("That import is not part of this campaign.")
    return [] if campaign.imports[batch].retracted else [records.Retracted(batch=batch)]


def grid(
    campaign: Campaign, across: Axis, down: Axis, rest: Recipe, passed: Collection[str] | None, time: str
) -> list[records.Record]:
    """A letter for each row and a number for each column. A later grid's codes begin with its number: 2A1."""
    job, conditions = campaign.definition, campaign.conditions_at(time)
    if across[0] == down[0]:
        raise Invalid("A grid needs two different settings.")
    cells = {
        f"{letter}{column}": (job.start or {}) | rest | {across[0]: x, down[0]: y}
        for letter, y in zip(ascii_uppercase, down[1], strict=False)
        for column, x in enumerate(across[1], 1)
    }
    if unknown := set(passed or ()) - cells.keys():
        raise Invalid(f"The grid has no cell {min(unknown)}; they run from A1 to {next(reversed(cells))}.")
    stamp = hashlib.blake2s(repr((cells, conditions)).encode(), digest_size=8).hexdigest()
    grids = sum(batch.source == GRID and not batch.retracted for batch in campaign.imports.values())
    runs = [
        PastRun(
            key=f"{stamp}-{cell}",
            code=f"{grids + 1}{cell}" if grids else cell,
            actual=recipe,
            time=time,
            conditions=conditions,
            passed=None if passed is None else cell in passed,
        )
        for cell, recipe in cells.items()
    ]
    return add(campaign, GRID, runs, at_hand=True)


def _keys(campaign: Campaign) -> set[str]:
    return {part.key for part in campaign.parts.values() if part.state is not PartState.DROPPED}


def _check_answer(answer: PastAnswer, keys: set[str]) -> None:
    named = {*answer.shown, *answer.parts, *answer.values, *answer.failed, *answer.mishap}
    if not named <= keys:
        raise Invalid(f"An answer names the part {min(named - keys)!r}, which is not there.")
    if len(set(answer.shown)) < len(answer.shown):
        raise Invalid("An answer shows a part twice.")
    rules.check(answer.question, answer.shown, answer.said(answer.key, {key: key for key in named}))
