"""What an import has to say about a file, gathered so that it can all be said at once."""

from collections.abc import Sequence

from pydantic import ValidationError

from dialin.controller.files.schemas import RowError

LISTED_ERRORS = 20


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def first_fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg']}".removeprefix(": ")


class Findings:
    def __init__(self) -> None:
        self.notices: list[str] = []
        self._errors: list[tuple[int | None, str, str | None, str | None]] = []

    def error(self, row: int | None, message: str, option: str | None = None, target: str | None = None) -> None:
        self._errors.append((row, message, option, target))

    @property
    def error_count(self) -> int:
        return len(self._errors)

    @property
    def first_errors(self) -> list[RowError]:
        first = sorted(self._errors, key=lambda error: error[0] or 0)[:LISTED_ERRORS]
        return [RowError(row=row, message=text, option=option, target=target) for row, text, option, target in first]
