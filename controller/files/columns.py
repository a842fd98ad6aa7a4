"""Reads matched columns into values in the campaign's own units, and never guesses between two readings."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from dialin.controller.files import cells
from dialin.controller.files.cells import Cell, Numeral, Unclear, folded, quoted
from dialin.controller.files.findings import Findings, counted, listed
from dialin.controller.files.schemas import DecimalMark, ImportOptions
from dialin.controller.files.spreadsheet import unguarded
from dialin.controller.files.table import Row, Table
from dialin.controller.files.targets import Target
from dialin.controller.files.units import conversion, same_unit
from dialin.models.settings import Value

_FAR = 10  # times beyond a setting's range: more likely another unit than another recipe


@dataclass
class _Column:
    target: Target
    title: str
    unit: str
    cells: list[Cell]
    typed: bool = False  # one value, given for every row

    @cached_property
    def distinct(self) -> list[Cell]:
        """Shop tables repeat themselves, so each value is read once."""
        text_or_choice = self.target.form in ("text", "choice")
        known = {folded(choice) for choice in self.target.choices}
        return [
            cell
            for cell in dict.fromkeys(self.cells)
            if not cells.is_gap(cell) or (text_or_choice and folded(cell) in known)
        ]

    @cached_property
    def numerals(self) -> dict[Cell, Numeral | None]:
        return {cell: cells.numeral(cell) for cell in self.distinct} if self.target.form == "number" else {}


def read_columns(
    table: Table,
    rows: Sequence[Row],
    targets: Sequence[Target],
    places: Mapping[str, int],
    options: ImportOptions,
    findings: Findings,
) -> dict[str, list[Any]]:
    """For each target that has a column or a value, what each row holds; None where that is nothing, or wrong."""
    columns = []
    for target in targets:
        if (place := places.get(target.name)) is not None:
            unit = options.units.get(target.name) or table.units[place] or _unit_ending(table.titles[place], target)
            columns.append(_Column(target, table.titles[place], unit, [row.cells[place] for row in rows]))
        elif target.name in options.values:
            unit = options.units.get(target.name, "")
            columns.append(_Column(target, target.name, unit, [options.values[target.name]] * len(rows), typed=True))
    shown_mark = cells.common_mark(n for column in columns if not column.typed for n in column.numerals.values())
    read = {}
    for column in columns:
        errors_before = findings.error_count
        try:
            reader = _reader(column, options, shown_mark, table.sheet.separator)
            read[column.target.name] = values = _read(column, rows, reader, findings)
            if column.target.form == "number" and findings.error_count == errors_before:
                _check_scale(column, [v for v in values if v is not None], table, options, findings)
        except Unclear as unclear:
            findings.error(None, f"{column.title} {unclear}.", unclear.option, column.target.name)
            read[column.target.name] = [None] * len(rows)
    return read


def _unit_ending(title: str, target: Target) -> str:
    """The unit of a title such as "speed_mm_min" or "Layer µm"."""
    words = re.split(r"[ _,]+", title)[1:]
    for unit in dict.fromkeys(["/".join(words[-2:]), *words[-1:]]):
        with suppress(Unclear):
            if target.form == "number" and (same_unit(unit, target.unit) or conversion(unit, target.unit)):
                return unit
    return ""


def _read(column: _Column, rows: Sequence[Row], reader: Callable[[Cell], object], findings: Findings) -> list[Any]:
    values, errors, name = {}, {}, column.target.name
    for cell in column.distinct:
        try:
            values[cell] = reader(cell)
        except ValueError as error:
            errors[cell] = f"{column.title}: {quoted(cell)} {error}.", getattr(error, "option", None)
    for row, cell in zip(rows[:1] if column.typed else rows, column.cells, strict=False):
        number = None if column.typed else row.number
        if cell in errors:
            findings.error(number, *errors[cell], name)
        elif column.target.kind == "setting" and cell not in values:
            findings.error(number, f"{column.title} has no value, and each run needs every setting.", "rows", name)
    return [values.get(cell) for cell in column.cells]


def _reader(
    column: _Column, options: ImportOptions, shown_mark: DecimalMark | None, separator: str
) -> Callable[[Cell], object]:
    match column.target.form:
        case "flag":
            return cells.flag
        case "date":
            return partial(cells.moment, order=options.dates or cells.common_order(column.distinct))
        case "choice":
            return partial(_choice, column.target.choices)
        case "text":
            return lambda cell: unguarded(cells.shown(cell))
    conversion(column.unit, column.target.unit)  # so that a unit that cannot be converted is one error, not one a row
    mark = options.decimal or cells.common_mark(column.numerals.values()) or shown_mark
    return partial(_number, column, mark or _likely_mark(column, separator))


def _likely_mark(column: _Column, separator: str) -> DecimalMark | None:
    """For a column whose every number, such as 1.200, reads both ways."""
    unclear = {cell: n for cell, n in column.numerals.items() if n and len(set(n.readings.values())) > 1}
    if (separator == "," or column.typed) and not any("," in str(cell) for cell in unclear):
        return "."
    if column.target.span is None:
        return None
    (low, high), convert = column.target.span, conversion(column.unit, column.target.unit) or float
    marks: list[DecimalMark] = [".", ","]
    within = [mark for mark in marks if all(low <= convert(n.readings[mark]) <= high for n in unclear.values())]
    return within[0] if len(within) == 1 else None


def _number(column: _Column, mark: DecimalMark | None, cell: Cell) -> float:
    found = column.numerals[cell]
    if found is None:
        raise ValueError("is not a number")
    value, unit = cells.number(found, mark), column.target.unit or column.unit
    if found.unit and not unit:
        raise ValueError("is not a plain number")
    try:
        convert = conversion(found.unit or column.unit, unit)
    except Unclear:
        raise ValueError(f"is not a number of {unit}") from None
    return cells.sane(convert(value)) if convert else value


def _choice(choices: Sequence[Value], cell: Cell) -> Value:
    text, found = unguarded(cells.shown(cell)), cells.numeral(cell)
    numbers = found.readings.values() if found and not found.unit else ()
    alike: list[Value] = [choice for choice in choices if choice == text] or [
        choice for choice in choices if folded(choice) == folded(text) or choice in numbers
    ]
    if len(alike) != 1:
        raise ValueError(f"is not one of {listed(choices)}")
    return alike[0]


def _check_scale(
    column: _Column, values: Sequence[float], table: Table, options: ImportOptions, findings: Findings
) -> None:
    """Numbers that are all in another unit would teach the model nonsense, and look fine in every single row."""
    target, stated = column.target, column.target.name in options.units
    if not values:
        return
    if conversion(column.unit, target.unit):
        findings.notices.append(f"{column.title} is converted from {column.unit} to {target.unit}.")
    percentages = "%" in (target.unit, column.unit) and table.sheet.shows_percentages and not column.typed
    if percentages and not stated and max(map(abs, values)) <= 1:
        raise Unclear("may hold fractions that are shown as percentages: give its unit, fraction or %", "units")
    if target.span is None:
        return
    low, high = target.span
    span = f"{low:g} to {high:g} {target.unit}".strip()
    if not stated and (min(values) > _FAR * high > 0 or 0 < max(values) < low / _FAR):
        raise Unclear(f"is far from the campaign's {span} in every row: say which unit it is in", "units")
    if outside := sum(not low <= value <= high for value in values):
        findings.notices.append(f"{target.name} is outside {span} in {counted(outside, 'run')}, kept as history.")
