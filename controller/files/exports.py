"""A campaign's history as CSV or JSON, either of which imports again without loss."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal
from urllib.parse import quote

from pydantic import BaseModel, Field

from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import RUN
from dialin.controller.campaigns.records import Note, PastAnswer, PastRun
from dialin.controller.campaigns.things import Answer, Part
from dialin.controller.files.cells import tidy
from dialin.controller.files.spreadsheet import EXPORT_MARK, Verbatim, to_csv
from dialin.models import Recipe

PART_LISTS = ("shown", "parts", "failed", "mishap")  # of an answer

_FIRST_TITLES = [EXPORT_MARK, "code", "time", "status", "void", "passed"]
_LAST_TITLES = [
    "question",
    "verdict",
    *PART_LISTS,
    "values",
    "outcome",
    "from_memory",
    "undone",
    "actor",
    "note",
    "key",
]


class Export(BaseModel):
    """`job` and `adopted` are for the reader: an import changes neither."""

    dialin_export: Literal[1]
    job: Definition | None = None
    adopted: Recipe | None = None
    units: dict[str, str]
    runs: list[PastRun] = Field(fail_fast=True)
    answers: list[PastAnswer] = Field(fail_fast=True)
    notes: list[Note] = Field(fail_fast=True)


def units_of(definition: Definition) -> dict[str, str]:
    tables = (definition.settings, definition.outcomes, definition.conditions)
    return {name: table.unit for named in tables for name, table in named.items() if table.unit}


def export(campaign: Campaign) -> Export:
    runs = {part.id: _run(part) for part in campaign.parts.values() if part.state in RUN}
    return Export(
        dialin_export=1,
        job=campaign.definition,
        adopted=campaign.adopted,
        units=units_of(campaign.definition),
        runs=list(runs.values()),
        answers=[
            _answer(answer)
            for answer in campaign.answers.values()
            if all(part.id in runs for part in answer.question.parts)  # not so after their import was taken back
        ],
        notes=campaign.notes,
    )


def _run(part: Part) -> PastRun:
    return PastRun(
        key=part.key,
        code=part.code,
        time=part.time,
        status=part.state.value,  # type: ignore[arg-type]
        void=part.void,
        passed=part.passed,
        actual=part.recipe,
        planned=None if part.planned == part.recipe else part.planned,
        numbers=part.measurements,
        conditions=part.conditions,
        notes=part.notes,
    )


def _answer(answer: Answer) -> PastAnswer:
    keys, said = {part.id: part.key for part in answer.question.parts}, answer.record
    return PastAnswer(
        key=answer.key,
        question=answer.question.kind,
        shown=list(keys.values()),
        verdict=said.verdict,
        parts=[keys[id] for id in said.parts],
        values={keys[id]: value for id, value in said.values.items()},
        failed=[keys[id] for id in said.failed],
        mishap=[keys[id] for id in said.mishap],
        outcome=answer.question.outcome,
        from_memory=answer.from_memory,
        undone=answer.undone,
        time=answer.time,
        actor=answer.actor,
    )


def as_json(campaign: Campaign) -> bytes:
    return export(campaign).model_dump_json(exclude_defaults=True).encode() + b"\n"


def as_csv(campaign: Campaign) -> bytes:
    """One row for each part, note and answer. A value's column is titled like "setting: power [W]"."""
    history = export(campaign)
    computed = campaign.definition.computed_for([run.actual for run in history.runs])
    values = list(map(_values, history.runs, computed))
    kinds = ["setting", "outcome", "computed", "condition", "planned"]
    # Settings and outcomes get a column even while it is empty, to be filled in.
    columns = [("setting", name) for name in campaign.definition.settings]
    columns += [("outcome" if o.formula is None else "computed", n) for n, o in campaign.definition.outcomes.items()]
    columns += sorted({column for row in values for column in row}.difference(columns))
    columns.sort(key=lambda column: kinds.index(column[0]))
    titles = [*_FIRST_TITLES, *(_title(*column, history.units) for column in columns), *_LAST_TITLES]
    keys = [*_FIRST_TITLES, *columns, *_LAST_TITLES]
    return to_csv([titles, *([_cell(row.get(key)) for key in keys] for row in _rows(history, values))])


def _title(kind: str, name: str, units: dict[str, str]) -> str:
    unit = units.get(name, "").replace("[", "(").replace("]", ")")
    return f"{kind}: {name} [{unit}]" if unit or name.endswith("]") else f"{kind}: {name}"


def _values(run: PastRun, computed: dict[str, float]) -> dict[tuple[str, str], object]:
    groups: dict[str, Mapping[str, object]] = {
        "setting": run.actual,
        "outcome": run.numbers,
        "computed": computed,
        "condition": run.conditions,
        "planned": run.planned or {},
    }
    return {(kind, name): value for kind, group in groups.items() for name, value in group.items()}


def _rows(history: Export, values: Iterable[dict[tuple[str, str], object]]) -> Iterator[dict[object, object]]:
    for run, row in zip(history.runs, values, strict=True):
        about = {"code": run.code, "status": run.status, "void": run.void or None, "passed": run.passed}
        yield {EXPORT_MARK: "part", "time": _time(run.time), "key": run.key, **about, **row}  # type: ignore[dict-item]
    for code, notes in [*((run.code, run.notes) for run in history.runs), (None, history.notes)]:
        for note in notes:
            yield {EXPORT_MARK: "note", "code": code, "time": _time(note.time), "actor": note.actor, "note": note.text}
    codes = {run.key: quote(run.code) for run in history.runs}  # so that none holds a space or =
    for answer in history.answers:
        yield {
            EXPORT_MARK: "answer",
            **dict(answer),
            **{field: " ".join(codes[key] for key in getattr(answer, field)) for field in PART_LISTS},
            "values": " ".join(f"{codes[key]}={value!r}" for key, value in answer.values.items()),
            "time": _time(answer.time),
        }


def _time(time: str) -> str:
    return Verbatim(time) if not time.strip("0123456789-:.+TZ") and time[:1].isdigit() else time


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return tidy(value)
