"""An import's preview as lines for a terminal."""

import re
from collections.abc import Iterator, Sequence

from dialin.controller.files.findings import counted
from dialin.controller.files.schemas import ImportPreview

_WIDEST = 28
_REMEDIES = {
    "columns": "Name a column with --column {0}=TITLE, or give one value for all runs with --set {0}=VALUE.",
    "outcomes": "To keep a column as a measured number that the profile does not name, use --outcome TITLE.",
    "units": "Give the file's unit with --unit {0}=UNIT.",
    "decimal": "Give the decimal mark with --decimal . or --decimal ,",
    "dates": "Say which with --dates day-first or --dates month-first, or leave dates out with --column {0}=",
    "rows": "Choose rows with --rows 2-40,55 or --where TITLE=VALUE.",
}


def _printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cut = [[cell if len(cell) <= _WIDEST else cell[: _WIDEST - 3] + "..." for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cut, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cut)


def preview(found: ImportPreview, source: str, campaign: str) -> list[str]:
    known = f", of which {found.known:,} known already" if found.known else ""
    lines = [f"{source}: {counted(found.rows, 'row')} for the campaign {campaign!r}{known}.", ""]
    used = [target for target in found.targets if any(target.name in row.values for row in found.sample)]
    if used:
        heads = [["row", *(f"{t.name} ({t.unit})" if t.unit else t.name for t in used)]]
        if not found.own_export:
            heads.append(["from", *(target.column or "--set" for target in used)])
        rows = ([str(row.row), *(row.values.get(target.name, "") for target in used)] for row in found.sample)
        lines += [*_aligned([*heads, *rows]), *["  ..."] * (found.rows > len(found.sample)), ""]
    return [_printable(line) for line in (*lines, *found.notices)]


def errors(found: ImportPreview) -> list[str]:
    lines = [f"Nothing was imported: {counted(found.error_count, 'thing')} to put right."]
    lines += [f"  {error}" for error in found.errors]
    if more := found.error_count - len(found.errors):
        lines.append(f"  And {more:,} more.")
    remedies = {error.option: error.target for error in reversed(found.errors) if error.option in _REMEDIES}
    lines += [_REMEDIES[option].format(target or "NAME") for option, target in remedies.items() if option]
    return [_printable(line) for line in lines]


def gains(found: ImportPreview) -> str:
    counts = [
        found.new and counted(found.new, "run"),
        found.answers and counted(found.answers, "answer"),
        found.updated and f"results for {counted(found.updated, 'known part')}",
    ]
    return " and ".join(filter(None, counts)) or "the campaign's notes"  # type: ignore[arg-type]
