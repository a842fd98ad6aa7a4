"""Reads our own exports, also after a spreadsheet has opened and saved them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from pydantic import ValidationError

from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.records import Note, PastAnswer, PastRun
from dialin.controller.errors import Invalid
from dialin.controller.files import cells
from dialin.controller.files.cells import Cell
from dialin.controller.files.exports import PART_LISTS, Export
from dialin.controller.files.findings import Findings, first_fault
from dialin.controller.files.schemas import DecimalMark
from dialin.controller.files.sheets import Sheet, check_extent
from dialin.controller.files.spreadsheet import EXPORT_MARK, unguarded
from dialin.controller.files.table import ROWS_ABOVE_TITLES, rows_below
from dialin.models.settings import Value

_JSON = re.compile(rb'(?:\xef\xbb\xbf)?(\s*\{\s*".*)', re.DOTALL)
_VALUE_TITLE = re.compile(
    r"(setting|outcome|condition|planned): (?:(.+) \[([^[]*)\]\s*|(.+))", re.DOTALL | re.IGNORECASE | re.ASCII
)
_GROUPS = {"setting": "actual", "outcome": "numbers", "condition": "conditions", "planned": "planned"}


def from_json(content: bytes) -> Export | None:
    """None if the file is not JSON at all."""
    if not (match := _JSON.fullmatch(content)):
        return None
    check_extent(rows=content.count(b'"key":'), cells=sum(map(content.count, b",[{")))  # before they take any memory
    try:
        return Export.model_validate_json(match[1])
    except ValidationError as error:
        raise Invalid(f"This JSON is not an export from dialin, or is damaged: {first_fault(error)}.") from error


def _top(sheet: Sheet) -> int | None:
    rows = enumerate(sheet.rows[:ROWS_ABOVE_TITLES])
    return next((place for place, row in rows if EXPORT_MARK in map(cells.folded, row)), None)


def is_export(sheet: Sheet) -> bool:
    return _top(sheet) is not None


def _text(cell: Cell) -> str:
    return unguarded(cell) if isinstance(cell, str) else cells.shown(cell)


def _kind(row: dict[str, Cell]) -> str:
    return cells.folded(row.get(EXPORT_MARK, ""))


class _Column(NamedTuple):
    group: str  # a field of a past run
    name: str
    unit: str | None


def _column(title: str, names: Sequence[str]) -> _Column | None:
    if not (match := _VALUE_TITLE.fullmatch(title)):
        return None
    name = match[2] or match[4]
    if name not in names:
        name = next((known for known in names if cells.folded(known) == cells.folded(name)), name)
    return _Column(_GROUPS[match[1].lower()], name, match[3])


class SheetReader:
    def __init__(self, sheet: Sheet, job: Definition, decimal: DecimalMark | None, findings: Findings) -> None:
        self._findings = findings
        top = _top(sheet) or 0
        titles = [text if ": " in (text := _text(cell)) else cells.folded(cell) for cell in sheet.rows[top]]
        self._records = [
            (row.number, {title: cell for title, cell in zip(titles, row.cells, strict=False) if cell != ""})
            for row in rows_below(sheet, top, findings)
        ]
        names = [*job.settings, *job.outcomes, *job.conditions]
        self._columns = {title: column for title in titles if (column := _column(title, names))}
        values = {row[title] for _, row in self._records for title in self._columns if title in row}
        self._numerals = {cell: cells.numeral(cell) for cell in values}
        as_we_wrote_it: DecimalMark | None = "." if sheet.separator == "," else None
        self._mark = decimal or cells.common_mark(self._numerals.values()) or as_we_wrote_it
        self._runs: dict[str, PastRun] = {}  # by code
        self.row_of: dict[str, int] = {}  # by key

    def read(self) -> Export:
        units = {column.name: column.unit for column in self._columns.values() if column.unit}
        history = Export(dialin_export=1, units=units, runs=[], answers=[], notes=[])
        for number, row in sorted(self._records, key=lambda record: _kind(record[1]) != "part"):  # it may be sorted
            try:
                self._add(history, number, row)
            except ValueError as error:
                self._findings.error(number, f"{first_fault(error)}.", getattr(error, "option", None))
        return history

    def _add(self, history: Export, number: int, row: dict[str, Cell]) -> None:
        fields: dict[str, Any] = {title: _text(cell) for title, cell in row.items() if title not in self._columns}
        match _kind(row):
            case "part":
                run = PastRun(**_only(fields, ["key", "code", "time", "status", "void", "passed"]), **self._values(row))
                if self._runs.setdefault(run.code, run) is not run:
                    raise ValueError(f"There are two parts with the code {cells.quoted(run.code)}")
                history.runs.append(run)
                self.row_of[run.key] = number
            case "note":
                notes = self._run(fields["code"]).notes if "code" in fields else history.notes
                notes.append(Note(text=fields.get("note", ""), **_only(fields, ["time", "actor"])))
            case "answer":
                history.answers.append(self._answer(fields))
                self.row_of[history.answers[-1].key] = number
            case _:
                raise ValueError(f"{EXPORT_MARK!r} must be part, note or answer. Put new runs in a file of their own")

    def _values(self, row: dict[str, Cell]) -> dict[str, Any]:
        groups: dict[str, dict[str, Value]] = {}
        for title, column in self._columns.items():
            if title in row and not (column.group == "numbers" and cells.is_gap(row[title])):
                try:
                    groups.setdefault(column.group, {})[column.name] = self._value(row[title])
                except ValueError as error:
                    error.args = (f"{title}: {cells.quoted(row[title])} {error}",)
                    raise
        return groups

    def _value(self, cell: Cell) -> Value:
        """We put an apostrophe before any text that looks like a number."""
        found = self._numerals[cell]
        if found is None or found.unit:
            return _text(cell)
        return cells.tidy(cells.number(found, self._mark))

    def _run(self, code: str) -> PastRun:
        if code not in self._runs:
            raise ValueError(f"It names the part {cells.quoted(code)}, which the file does not have")
        return self._runs[code]

    def _answer(self, fields: dict[str, Any]) -> PastAnswer:
        for field in PART_LISTS:
            fields[field] = [self._run(unquote(code)).key for code in fields.get(field, "").split()]
        pairs = (pair.partition("=") for pair in fields.get("values", "").split())
        fields["values"] = {self._run(unquote(code)).key: value for code, _, value in pairs}
        return PastAnswer(**_only(fields, list(PastAnswer.model_fields)))


def _only(fields: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: fields[name] for name in names if name in fields}
