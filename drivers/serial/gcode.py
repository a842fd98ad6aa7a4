"""G-code from a profile or a file, as bare lines."""

import re
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from dialin.drivers.config import ProfilePath, Table

LARGEST_FILE = 20_000_000  # bytes
MOST_LINES = 500_000
_COMMENT = re.compile(r"\([^()]*\)|;.*")
_WORD = re.compile(r"\s*([A-Z])\s*([-+]?(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+))")


def bare_lines(text: str) -> list[str]:
    """Without comments, in which GRBL would still obey `!`, `~` and any non-ASCII byte, and without empty lines."""
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise ValueError(f"the G-code has more than {MOST_LINES:,} lines")
    stripped = (_COMMENT.sub("", line).replace("\t", " ").strip() for line in re.split("[\r\n]+", text))
    return [line for line in stripped if line not in ("", "%")]


def words(line: str) -> list[tuple[str, float]]:
    found, end, line = [], 0, line.upper().rstrip()
    while match := _WORD.match(line, end):
        found.append((match[1], float(match[2])))
        end = match.end()
    if end < len(line):
        raise ValueError(f"{line[end:].strip()[:80]!r} is not G-code")
    return found


class Source(Table):
    """G-code that is written in the profile, or in a file beside it. A file is read once, with the profile."""

    gcode: str | None = None
    file: ProfilePath | None = Field(None, description="Instead of `gcode`.")

    @cached_property
    def lines(self) -> list[str]:
        if self.file is None:
            return bare_lines(self.gcode or "")
        try:
            with self.file.open("rb") as file:
                data = file.read(LARGEST_FILE + 1)
        except OSError as error:
            raise ValueError(f"{self.file} cannot be read: {error.strerror}") from None
        if len(data) > LARGEST_FILE:
            raise ValueError(f"{self.file} is larger than {LARGEST_FILE // 10**6} MB")
        if b"\0" in data:
            raise ValueError(f"{self.file} is binary or UTF-16: save it as plain text G-code")
        return bare_lines(data.decode("utf-8-sig", "replace"))

    @model_validator(mode="after")
    def _has_lines(self) -> Self:
        if (self.gcode is None) == (self.file is None):
            raise ValueError("give either `gcode` or `file`")
        if not self.lines:
            raise ValueError("the G-code is empty")
        return self
