"""Tells the runs that are new from those that a campaign has, and finds what the file adds to the latter."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

from dialin.controller.campaigns.amendments import amend
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.records import Amended, PastRun, Record
from dialin.controller.campaigns.things import Part
from dialin.controller.errors import Invalid, Refused
from dialin.controller.files.cells import quoted
from dialin.controller.files.findings import Findings, listed
from dialin.models import Recipe

_MOST_REPEATS_TRIED = 200  # keeps a file of one recipe from taking quadratic time


def recognise(
    campaign: Campaign, runs: Sequence[PastRun], row_of: Mapping[str, int], findings: Findings
) -> dict[str, Part]:
    """For each row of someone's own table that is about a part we have, that part; by the run's key."""
    parts = [part for part in campaign.parts.values() if part.state is not PartState.DROPPED]
    by_key = {part.key: part for part in parts}
    by_code = {part.code.upper(): part for part in parts}
    known = {run.key: by_key[run.key] for run in runs if run.key in by_key}
    for run in runs:
        if run.key not in known and (part := _by_code(run, by_code, row_of[run.key], findings)):
            known[run.key] = part
    claimed = set(known.values())
    imported = [part for part in parts if part.source is not None]
    unclaimed = [part for part in imported if part.key not in row_of and part not in claimed]
    alike = _by_content([run for run in runs if run.key not in known], unclaimed)
    # One row like an old one may be a repeat. Most of an old file turning up again is that file, edited.
    missing = Counter(part.source for part in set(unclaimed).difference(alike.values()))
    sizes = Counter(part.source for part in imported)
    return known | {key: part for key, part in alike.items() if 2 * missing[part.source] < sizes[part.source]}


def _by_code(run: PastRun, by_code: Mapping[str, Part], row: int, findings: Findings) -> Part | None:
    part = by_code.get(run.code.upper())
    if part is None:
        if not run.actual:
            findings.error(row, f"There is no part {quoted(run.code)}, and the file has no settings for a new one.")
        return None
    if not run.actual or (part.source is None and (_same(run.actual, part.recipe) or _same(run.actual, part.planned))):
        return part
    if part.source is None:
        name = next(name for name, value in run.actual.items() if not _equal(value, part.recipe.get(name)))
        findings.error(
            row,
            f"Part {part.code} has {name} = {part.recipe.get(name)}, not {run.actual[name]}. If that is what was "
            "really set, correct the part in its history first; if this is another part, change its code.",
        )
    return part if _same(run.actual, part.recipe) and _agrees(run, part) else None


def _by_content(runs: Sequence[PastRun], parts: Sequence[Part]) -> dict[str, Part]:
    waiting: dict[Hashable, list[Part]] = defaultdict(list)
    for part in reversed(parts):
        waiting[frozenset(part.recipe.items())].append(part)
    alike = {}
    for run in runs:
        same_recipe = waiting[frozenset(run.actual.items())]
        for back, part in enumerate(reversed(same_recipe[-_MOST_REPEATS_TRIED:]), 1):
            if _agrees(run, part):
                alike[run.key] = same_recipe.pop(-back)
                break
    return alike


def _equal(one: object, other: object) -> bool:
    """A spreadsheet keeps only so many digits."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-9)
    return one == other


def _same(given: Recipe, recipe: Recipe) -> bool:
    return all(_equal(value, recipe.get(name)) for name, value in given.items())


def _agrees(run: PastRun, part: Part) -> bool:
    """Whether nothing that both say of it differs."""
    return (
        run.status == part.state
        and (not run.time or not part.time or run.time == part.time)
        and all(_equal(value, part.conditions.get(name, value)) for name, value in run.conditions.items())
        and not _contradicts(run, part)
    )


def _contradicts(run: PastRun, part: Part) -> bool:
    if run.passed is not None and part.passed is not None and run.passed != part.passed:
        return True
    return not all(_equal(value, part.measurements.get(name, value)) for name, value in run.numbers.items())


def additions(
    campaign: Campaign,
    runs: Sequence[PastRun],
    known: Mapping[str, Part],
    row_of: Mapping[str, int],
    findings: Findings,
) -> list[Record]:
    """A file only fills gaps. An old copy of it must not undo what was put right since."""
    amended: dict[Part, list[Record]] = {}
    differing = []
    for run in runs:
        if (part := known.get(run.key)) is None:
            continue
        if _contradicts(run, part) or not (_same(run.actual, part.recipe) or _same(run.actual, part.planned)):
            differing.append(part.code)
        numbers: dict[str, float | None] = {n: v for n, v in run.numbers.items() if n not in part.measurements}
        passed = run.passed if part.passed is None else None
        noted = {note.text for note in part.notes}
        note = "\n".join(note.text for note in run.notes if note.text not in noted)
        if not numbers and passed is None and not note:
            continue
        if part in amended:
            findings.error(row_of.get(run.key), f"Part {part.code} is in an earlier row too. Give it one row.")
        try:
            amended[part] = amend(campaign, Amended(part=part.id, numbers=numbers, passed=passed, note=note))
        except (Invalid, Refused) as error:
            findings.error(row_of.get(run.key), str(error))
    if differing:
        findings.notices.append(
            f"The file differs from the record of {listed(differing)}. The record stands: correct it on the page."
        )
    return [record for records in amended.values() for record in records]
