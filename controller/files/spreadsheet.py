"""CSV in which text stays text when a spreadsheet opens it, and the way back."""

import csv
import io
import re
from collections.abc import Iterable

EXPORT_MARK = "dialin record"  # the title of the first column of our own exports

# An apostrophe goes wherever a formula, a number or a date could be seen to begin. That includes the middle of a text,
# since a spreadsheet that expects semicolons or tabs splits there.
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_RISKY = re.compile(
    rf"""\A(?=[\W\d_]|(?:true|false)\s*\Z|{_MONTH}\W*\d)|(?<=[;\t\r\n])(?=[ "]*[-=+@]|')""", re.IGNORECASE
)
_GUARD = re.compile(r"(?:\A|(?<=[;\t\r\n]))'")


class Verbatim(str):
    """Text of our own making, such as a time, that a spreadsheet is welcome to interpret."""


def guarded(text: str) -> str:
    return _RISKY.sub("'", text)


def unguarded(text: str) -> str:
    return _GUARD.sub("", text) if "'" in text else text


def to_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """With a byte-order mark, without which Excel misreads µ and °."""
    out = io.StringIO()
    csv.writer(out).writerows([guarded(cell) if type(cell) is str else cell for cell in row] for row in rows)
    return out.getvalue().encode("utf-8-sig")
