"""Turns the rows of someone's own table into past runs."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.records import Note, PastRun
from dialin.controller.files import cells
from dialin.controller.files.cells import Cell
from dialin.controller.files.columns import read_columns
from dialin.controller.files.findings import Findings, listed
from dialin.controller.files.matching import match_columns, more_outcomes, resolve_names
from dialin.controller.files.schemas import ColumnView, ImportOptions, ImportPreview, SampleRow, TargetView
from dialin.controller.files.sheets import Sheet
from dialin.controller.files.table import Row, Table, chosen_rows, find_table
from dialin.controller.files.targets import Target, about_the_part, targets_of

SAMPLE_ROWS = 5
_FEW_VALUES = 200


@dataclass(frozen=True)
class Runs:
    """A run with no settings can only be about a part that exists."""

    runs: list[PastRun]
    row_of: dict[str, int]  # by key, and for rows that were not chosen too
    preview: ImportPreview


def read_runs(sheets: Sequence[Sheet], definition: Definition, options: ImportOptions, findings: Findings) -> Runs:
    targets, options = more_outcomes(options, targets_of(definition))
    for name in (target.name for target in targets if target.kind == "outcome"):
        if name not in definition.outcomes:
            findings.notices.append(f"{name} has no goal. To aim for it, add it to the job as an outcome.")
    options = resolve_names(options, targets, findings)
    table = find_table(sheets, targets, options, findings)
    places = match_columns(table, targets, options, findings)
    rows = chosen_rows(table, options, findings)
    _check_widths(table, rows, findings)
    columns = read_columns(table, rows, targets, places, options, findings)
    missing = [name for name in definition.settings if name not in columns]
    by_code_alone = len(missing) == len(definition.settings) and about_the_part(definition, "code") in columns
    if not by_code_alone:
        for name in missing:
            findings.error(None, f"No column is matched to the setting {name}.", "columns", name)
    if unused := [title for place, title in enumerate(table.titles) if place not in places.values()]:
        findings.notices.append(f"Columns that are not used: {listed(unused)}.")

    preview = ImportPreview(
        sheets=[sheet.name for sheet in sheets if sheet.name],
        sheet=table.sheet.name or None,
        columns=[_column_view(table, place) for place in range(len(table.titles))],
        targets=[_target_view(target, table, places, options, not by_code_alone) for target in targets],
        sample=[
            _sample(row, {name: column[n] for name, column in columns.items()})
            for n, row in enumerate(rows[:SAMPLE_ROWS])
        ],
        rows=len(rows),
    )
    if findings.error_count:
        return Runs([], {}, preview)
    keys = _keys(table, {name: columns[name][0] for name in options.values})
    runs = _runs([keys[row.number] for row in rows], columns, targets, definition)
    return Runs(runs, {key: number for number, key in keys.items()}, preview)


def _check_widths(table: Table, rows: Sequence[Row], findings: Findings) -> None:
    """A separator inside a cell shifts the rest of its row under the wrong titles."""
    for row in rows:
        if len(row.cells) > len(table.titles) and any(map(cells.shown, row.cells[len(table.titles) :])):
            findings.error(row.number, f"It has more cells than titles: look for a stray {table.sheet.separator!r}.")


def _column_view(table: Table, place: int) -> ColumnView:
    distinct = list(dict.fromkeys(row.cells[place] for row in table.rows))
    values = list(dict.fromkeys(cells.shown(cell)[:200] for cell in distinct[: _FEW_VALUES + 1]))
    examples = [value for value in values if value][:3]
    return ColumnView(name=table.titles[place], examples=examples, values=values * (len(distinct) <= _FEW_VALUES))


def _target_view(
    target: Target, table: Table, places: Mapping[str, int], options: ImportOptions, settings_needed: bool
) -> TargetView:
    return TargetView(
        name=target.name,
        label=target.label,
        kind=target.kind,
        unit=target.unit,
        required=settings_needed and target.kind == "setting",
        column=table.titles[places[target.name]] if target.name in places else None,
        value=options.values.get(target.name),
    )


def _sample(row: Row, values: Mapping[str, Any]) -> SampleRow:
    words = {True: "yes", False: "no"}
    return SampleRow(
        row=row.number,
        values={
            name: words[value] if isinstance(value, bool) else cells.shown(value).removesuffix("T00:00:00")
            for name, value in values.items()
            if value is not None
        },
    )


def _keys(table: Table, constants: Mapping[str, object]) -> dict[int, str]:
    """By row number: a hash of all that the row says, and a count that tells its repeats apart.

    It does not depend on which rows and columns were chosen, on their order, or on how the file was saved.
    """

    @cache
    def plain(cell: Cell) -> str:
        found = cells.numeral(cell)
        return f"{min(found.readings.values(), key=abs):.12g}{found.unit}" if found else cells.folded(cell)

    columns = sorted((cells.folded(title), place) for place, title in enumerate(table.titles))
    common = repr(sorted(constants.items()))
    keys, seen = {}, Counter[str]()
    for row in table.rows:
        said = "".join(f"{title}\0{text}\0" for title, place in columns if (text := plain(row.cells[place])))
        digest = hashlib.blake2b((common + said).encode(errors="replace"), digest_size=10).hexdigest()
        seen[digest] += 1
        keys[row.number] = f"row-{digest}-{seen[digest]}"
    return keys


def _runs(
    keys: Sequence[str], columns: Mapping[str, Sequence[Any]], targets: Sequence[Target], definition: Definition
) -> list[PastRun]:
    def groups(kind: str) -> list[dict[str, Any]]:
        named = [(t.name, columns[t.name]) for t in targets if t.kind == kind and t.name in columns]
        return [{name: cells.tidy(c[n]) for name, c in named if c[n] is not None} for n in range(len(keys))]

    about = (
        columns.get(about_the_part(definition, what), [None] * len(keys))
        for what in ("passed", "failed", "code", "date", "note")
    )
    return [
        PastRun(
            key=key,
            actual=actual,
            numbers=numbers,
            conditions=conditions,
            passed=passed,
            status="failed" if failed else "made",
            code=code or "",
            time=date or "",
            notes=[Note(text=note)] if note else [],
        )
        for key, actual, numbers, conditions, passed, failed, code, date, note in zip(
            keys, groups("setting"), groups("outcome"), groups("condition"), *about, strict=True
        )
    ]
