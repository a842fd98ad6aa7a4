"""What people type in a cell: numbers, yes and no, and dates. A reader's ValueError says what is wrong."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from dialin.controller.files.schemas import DateOrder, DecimalMark

Cell = str | float  # text as it was typed, or a number that a workbook holds as one
Thing = TypeVar("Thing")

_LARGEST = 1e100  # the model squares numbers
_GAPS = {"", "-", "–", "—", "n/a", "na", "n.a.", "nan", "#n/a", "null", "none", "?", "tbd", "pending"}
_YES = {"yes", "y", "true", "1", "ok", "pass", "passed", "good", "✓", "✔", "ja", "oui", "si", "sí", "wahr", "vrai"}
_NO = {"no", "n", "false", "0", "nok", "ng", "fail", "failed", "bad", "✗", "✘", "nein", "non", "falsch", "faux"}

_NUMBER = re.compile(r"([-+]?[.,]?\d(?:[\d.,']| (?=\d{3}))*(?:[eE][-+]?\d{1,3})?) ?(\D.*)?", re.ASCII | re.DOTALL)
_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:[,' ]\d{3})+|\d*)(?:\.\d*)?(?:[eE].*)?"),
    ",": re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d*)?(?:[eE].*)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2\d{2}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SERIAL_DAYS = (20_000, 80_000)  # 1954 to 2119


class Unclear(ValueError):
    """There is more than one reading, and `option` would say which."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


def shown(cell: Cell) -> str:
    """As a person would type it: a workbook's 7.0 is 7."""
    return unicodedata.normalize("NFC", cell).strip() if isinstance(cell, str) else f"{cell:.15g}"


def quoted(cell: Cell) -> str:
    text = shown(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def folded(cell: Cell) -> str:
    """For comparing: without regard to case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", shown(cell)).casefold().split())


def is_gap(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.strip().lower() in _GAPS


class Numeral(NamedTuple):
    """What a cell means with each decimal mark that it could have, and any unit typed after it."""

    readings: dict[DecimalMark, float]
    unit: str = ""

    @property
    def mark(self) -> DecimalMark | None:
        """The decimal mark, if this cell alone gives it away."""
        return next(iter(self.readings)) if len(self.readings) == 1 else None


def numeral(cell: Cell) -> Numeral | None:
    if not isinstance(cell, str):
        return Numeral({".": cell, ",": cell})
    if not (match := _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).strip().replace("−", "-"))):
        return None
    digits = match[1]
    readings = {
        mark: float(digits.translate(_TO_PLAIN[mark]))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(digits)
    }
    return Numeral(readings, match[2] or "") if readings else None


def common_mark(numerals: Iterable[Numeral | None]) -> DecimalMark | None:
    marks = {found.mark for found in numerals if found} - {None}
    return marks.pop() if len(marks) == 1 else None


def number(found: Numeral, mark: DecimalMark | None) -> float:
    readings = set(found.readings.values())
    if len(readings) > 1 and mark is None:
        raise Unclear(f"could be {min(readings, key=abs):g} or {max(readings, key=abs):g}", "decimal")
    return sane(found.readings[mark] if mark in found.readings else readings.pop())


def sane(value: float) -> float:
    if not (math.isfinite(value) and abs(value) <= _LARGEST):
        raise ValueError("is too large a number")
    return value


def tidy(value: Thing) -> Thing | int:
    """200, not 200.0."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


def flag(cell: Cell) -> bool:
    word = folded(cell).removesuffix(".0")
    if word not in _YES and word not in _NO:
        raise ValueError("is neither yes nor no")
    return word in _YES


def common_order(cells: Iterable[Cell]) -> DateOrder | None:
    """Whether days or months come first in a column, if some date in it gives that away."""
    orders: set[DateOrder] = set()
    for cell in cells:
        if match := _DAY_AND_MONTH.match(shown(cell)):
            if int(match[3]) > 12:
                orders.add("month-first")
            elif int(match[1]) > 12 or match[2] == ".":
                orders.add("day-first")
    return orders.pop() if len(orders) == 1 else None


def moment(cell: Cell, order: DateOrder | None) -> str:
    """In ISO 8601, with no time zone unless the cell has one."""
    text = shown(cell)
    if re.fullmatch(r"\d{5}(\.\d+)?", text) and _SERIAL_DAYS[0] <= float(text) <= _SERIAL_DAYS[1]:
        return (_SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86_400))).isoformat()
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        pass
    match = _DAY_AND_MONTH.match(text)
    if match and order is None and int(match[1]) != int(match[3]) and max(int(match[1]), int(match[3])) <= 12:
        raise Unclear("could have the day or the month first", "dates")
    return _spelt_out(text, day_first=bool(match) and order == "day-first")


def _spelt_out(text: str, day_first: bool) -> str:
    from dateutil import parser

    try:
        # Two defaults, so that a missing year, month or day shows.
        one, other = (
            parser.parse(text[:80], dayfirst=day_first, default=datetime(2000 + n, n, n), ignoretz=True) for n in (1, 3)
        )
    except (ValueError, ArithmeticError) as error:
        raise ValueError("is not a date") from error
    if one != other:
        raise ValueError("is not a whole date")
    return one.isoformat()
