"""Matches a table's columns to a campaign's settings, outcomes and conditions."""

import re
from collections.abc import Sequence

from dialin.controller.files.cells import folded, is_gap, numeral, quoted
from dialin.controller.files.findings import Findings, listed
from dialin.controller.files.schemas import ImportOptions
from dialin.controller.files.table import Table
from dialin.controller.files.targets import Fit, Target, split_unit

_SAMPLED_ROWS = 50


def resolve_names(options: ImportOptions, targets: Sequence[Target], findings: Findings) -> ImportOptions:
    """The options, with each target spelt as the campaign spells it."""
    names = {folded(name): t.name for t in targets for name in (t.label, t.name)} | {t.name: t.name for t in targets}
    resolved: dict[str, dict[str, str]] = {}
    for option in ("columns", "values", "units"):
        resolved[option] = {}
        for given, value in getattr(options, option).items():
            if name := names.get(given) or names.get(folded(given)):
                resolved[option][name] = value
            else:
                known = listed([target.name for target in targets], 100)
                findings.error(None, f"The campaign has nothing called {quoted(given)}. It has: {known}.", "outcomes")
    return options.model_copy(update=resolved)


def more_outcomes(options: ImportOptions, targets: Sequence[Target]) -> tuple[list[Target], ImportOptions]:
    """Columns that are to be kept as measured numbers become targets under their own names."""
    titles = {split_unit(title)[0]: title for title in options.outcomes}
    known = {folded(target.name) for target in targets}
    more = [Target(name, name, "outcome", "number") for name in titles if folded(name) not in known]
    return [*targets, *more], options.model_copy(update={"columns": titles | options.columns})


def match_columns(
    table: Table, targets: Sequence[Target], options: ImportOptions, findings: Findings
) -> dict[str, int]:
    """The place of each target's column. Where two columns fit a target equally, neither is taken."""
    places: dict[str, int] = {}
    for name, title in options.columns.items():
        if title and name not in options.values:
            if (place := table.column(title)) is None:
                findings.error(None, table.no_column(title), "columns", name)
            else:
                places[name] = place
    incidental = {target.name for target in targets if target.kind == "other" and target.form != "flag"}
    settled = {*options.columns, *options.values}
    for fit in (Fit.FULLY, Fit.PARTLY):
        claims = {
            target.name: [
                place
                for place, title in enumerate(table.titles)
                if place not in places.values()
                and target.fit(re.sub(r" #\d+$", "", title)) is fit
                and (fit is Fit.FULLY or _could_hold(table, place, target))
            ]
            for target in targets
            if target.name not in settled
        }
        claimed = [place for candidates in claims.values() for place in candidates]
        for name, candidates in claims.items():
            exact = [place for place in candidates if table.titles[place] == name and claimed.count(place) > 1]
            if exact or (len(candidates) == 1 and claimed.count(candidates[0]) == 1):
                places[name] = (exact or candidates)[0]
                settled.add(name)
            elif len(candidates) > 1 and name not in incidental:
                titles = listed([quoted(table.titles[place]) for place in candidates])
                findings.error(None, f"More than one column could be {name}: {titles}.", "columns", name)
                settled.add(name)
    return places


def _could_hold(table: Table, place: int, target: Target) -> bool:
    """Keeps "Density method" from passing for density."""
    cells = [row.cells[place] for row in table.rows[:_SAMPLED_ROWS] if not is_gap(row.cells[place])]
    return target.form != "number" or 2 * sum(numeral(cell) is not None for cell in cells) >= len(cells)
