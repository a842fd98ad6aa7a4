"""Finds the table in a file as people save it, and picks the rows that were asked for."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dialin.controller.errors import Invalid
from dialin.controller.files.cells import Cell, folded, numeral, quoted, shown
from dialin.controller.files.findings import Findings, listed
from dialin.controller.files.schemas import ImportOptions
from dialin.controller.files.sheets import Sheet
from dialin.controller.files.targets import Fit, Target, split_unit

ROWS_ABOVE_TITLES = 30
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|summe|gesamt)\W*")
_STATISTIC = re.compile(r"(?:average|avg|mean|mittelwert|median|std ?dev)\W*")  # above the end, it may be a grade


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[Cell]  # at least one for each title


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    titles: list[str]
    units: list[str]
    rows: list[Row]

    def column(self, wanted: str) -> int | None:
        """By its title, which may be given in another case or without its unit."""
        spellings: list[Callable[[str], str]] = [str, folded, lambda title: folded(split_unit(title)[0])]
        for spelling in spellings:
            places = [place for place, title in enumerate(self.titles) if spelling(title) in (wanted, folded(wanted))]
            if len(places) == 1:
                return places[0]
        return None

    def no_column(self, wanted: str) -> str:
        return f"There is no column {quoted(wanted)}. The file has: {listed(self.titles, 30)}."


def find_table(sheets: Sequence[Sheet], targets: Sequence[Target], options: ImportOptions, findings: Findings) -> Table:
    if options.sheet is not None:
        names = [sheet.name for sheet in sheets if sheet.name]
        sheets = [sheet for sheet in sheets if folded(sheet.name) == folded(options.sheet)]
        if not sheets:
            raise Invalid(f"There is no sheet {quoted(options.sheet)}. The file has: {listed(names) or 'no sheets'}.")
    named = {folded(title) for title in (*options.columns.values(), *options.outcomes, *options.where)} - {""}
    likeness = {
        (sheet_place, row_place): _likeness_to_titles(row, targets, named)
        for sheet_place, sheet in enumerate(sheets)
        for row_place, row in enumerate(sheet.rows[:ROWS_ABOVE_TITLES])
        if not _is_empty(row)
    }
    if not likeness:
        raise Invalid("The file is empty.")
    best = max(likeness, key=lambda place: likeness[place][0])
    if not likeness[best][0]:
        best = max(likeness, key=lambda place: likeness[place][1])
    if len(sheets) > 1:
        findings.notices.append(f"Of {len(sheets)} sheets, only {quoted(sheets[best[0]].name)} is read.")
    return _table(sheets[best[0]], best[1], findings)


def _is_empty(cells: Sequence[Cell]) -> bool:
    return not any(not isinstance(cell, str) or cell.strip(" \t\xa0`-–") for cell in cells)


def _likeness_to_titles(cells: Sequence[Cell], targets: Sequence[Target], named: set[str]) -> tuple[int, int]:
    """How many titles we know among the cells, and how many words there are at all."""
    texts = [shown(cell) for cell in cells if not _is_empty([cell]) and numeral(cell) is None]
    if len(texts) < 2:  # a heading, which may well mention settings
        return 0, len(texts)
    fits = (
        Fit.FULLY
        if not named.isdisjoint([folded(text), folded(split_unit(text)[0])])
        else max(target.fit(text) for target in targets if target.kind != "other")
        for text in texts
    )
    return sum(fits), len(texts)


def _table(sheet: Sheet, top: int, findings: Findings) -> Table:
    titles, seen = [], Counter[str]()
    for place, cell in enumerate(sheet.rows[top], 1):
        title = " ".join(shown(cell).split()) or f"column {place}"
        seen[title] += 1
        titles.append(title if seen[title] == 1 else f"{title} #{seen[title]}")
    rows = rows_below(sheet, top, findings)
    units = [split_unit(title)[1] for title in titles]
    if below := _units_below_titles(rows):
        findings.notices.append(f"Row {rows.pop(0).number} is read as units.")
        units = [unit or below[place] for place, unit in enumerate(units)]
    return Table(sheet, titles, units, rows)


def rows_below(sheet: Sheet, top: int, findings: Findings) -> list[Row]:
    """Below the titles, less empty rows, repeated titles and totals."""
    rows, summaries = [], []
    for number, cells in enumerate(sheet.rows[top + 1 :], top + 2):
        if _is_empty(cells) or cells == sheet.rows[top]:
            continue
        if _TOTAL.fullmatch(_first_word(cells)):
            summaries.append(number)
        else:
            rows.append(Row(number, cells + [""] * (len(sheet.rows[top]) - len(cells))))
    while rows and _STATISTIC.fullmatch(_first_word(rows[-1].cells)):
        summaries.append(rows.pop().number)
    if summaries:
        findings.notices.append(f"Left out as totals or averages: row {listed(sorted(summaries))}.")
    return rows


def _first_word(cells: Sequence[Cell]) -> str:
    return str(next(cell for cell in cells if cell != "")).strip().lower()


def _units_below_titles(rows: Sequence[Row]) -> list[str] | None:
    """The first row, if it has only words, some of them above a number."""
    if len(rows) < 2 or any(numeral(cell) and not shown(cell).startswith("1/") for cell in rows[0].cells):
        return None
    units = [shown(cell).strip("()[]-–") for cell in rows[0].cells]
    return units if any(unit and numeral(cell) for unit, cell in zip(units, rows[1].cells, strict=False)) else None


def chosen_rows(table: Table, options: ImportOptions, findings: Findings) -> list[Row]:
    rows = table.rows
    if options.rows is not None:
        spans = [re.fullmatch(r" *(\d{1,9}) *(?:(-) *(\d{0,9}) *)?", span) for span in options.rows.split(",")]
        if not all(spans):
            findings.error(None, f"Give rows as numbers, such as 2-40,55; not {quoted(options.rows)}.", "rows")
            return []
        ends = [(int(span[1]), float(span[3] or "inf") if span[2] else int(span[1])) for span in spans if span]
        rows = [row for row in rows if any(first <= row.number <= last for first, last in ends)]
    for title, wanted in options.where.items():
        if (place := table.column(title)) is None:
            findings.error(None, table.no_column(title), "where")
            return []
        spellings = {_comparable(value) for value in wanted}
        kept = {cell for cell in {row.cells[place] for row in rows} if _comparable(cell) in spellings}
        if rows and not kept:
            present = list(dict.fromkeys(quoted(row.cells[place]) for row in rows))
            findings.error(None, f"No row has {title} = {listed(wanted)}. There are: {listed(present)}.", "where")
            return []
        rows = [row for row in rows if row.cells[place] in kept]
    if not rows:
        findings.error(None, "No rows are chosen." if table.rows else "There are no rows below the titles.")
    return rows


def _comparable(cell: Cell) -> str | float:
    """So that 0,040 finds 0.04, and a DOI finds its link."""
    if (found := numeral(cell)) and not found.unit:
        return next(iter(found.readings.values()))
    return re.sub(r"^https?://[^/]+/", "", folded(cell))
