"""The `[machine]` table of a device that takes text commands. Replies are recognised by regular expressions."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from dialin.drivers.config import Limits, Table, Value
from dialin.drivers.serial.port import PortConfig
from dialin.drivers.serial.template import Line, TextSetting, require_placeholders

Pattern = re.Pattern[str]


def _one_group(pattern: Pattern) -> Pattern:
    if pattern.groups != 1:
        raise ValueError("put exactly one pair of brackets around the value, as in 'Voltage:(\\S+) V'")
    return pattern


Capture = Annotated[Pattern, AfterValidator(_one_group)]


def number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if math.isfinite(value) else None


class Command(Table):
    send: Line = Field(min_length=1)
    expect: Pattern | None = Field(None, description="The line that acknowledges it, if there is one.")


class LineSetting(TextSetting):
    query: Line | None = Field(None, description="The command that makes the device report it.")
    reply: Capture | None = None
    accepts: tuple[float, float] | None = Field(None, description="The lowest and highest number on the wire.")

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if (self.query is None) != (self.reply is None):
            raise ValueError("give both `query` and `reply`, or neither")
        return self

    def text(self, value: Value) -> str:
        text = super().text(value)
        if self.accepts and not self.accepts[0] <= float(text) <= self.accepts[1]:
            raise ValueError(f"{value} would be sent as {text}, outside {self.accepts[0]:g} to {self.accepts[1]:g}")
        return text

    def value(self, line: str) -> Value | None:
        """What `line` reports of this setting, if anything."""
        if not (self.reply and (match := self.reply.search(line))):
            return None
        if self.values:
            return next((choice for choice, text in self.values.items() if text == match[1]), None)
        return None if (found := number(match[1])) is None else round(found / self.scale, 12)

    def agrees(self, planned: Value, actual: Value) -> bool:
        return str(planned) == actual if self.values else super().agrees(planned, actual)

    def check(self, limits: Limits) -> None:
        if self.values and not all(isinstance(value, str) for value in limits.examples()):
            raise ValueError("`values` is for a setting with `choices` that are text")
        super().check(limits)


class Kept(Table):
    """A number that shares a command with the settings but is not dialin's to change, so it is read and sent back."""

    query: Line
    reply: Capture
    zero: Pattern | None = Field(None, description="The line that the device sends in place of 0.")

    def text(self, line: str) -> str | None:
        if self.zero and self.zero.search(line):
            return "0"
        match = self.reply.search(line)
        return match[1] if match and re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]{1,20})?", match[1] or "") else None


class Measurement(Table):
    reply: Capture
    query: Line | None = Field(None, description="Asked after the run. Without it, the mean of reports during it.")
    scale: float = Field(1, gt=0, description="The number on the wire is the measurement times this.")


class Status(Table):
    """How the device says whether it is working."""

    query: Line
    running: Pattern
    idle: Pattern
    done: Pattern | None = Field(None, description="A line that ends the run although the device is not yet idle.")
    every_s: float | None = Field(None, gt=0, le=60, description="If it also reports unasked: how often.")
    time: str | None = Field(None, description="Record how long it ran, in seconds, under this name.")


class LinesConfig(PortConfig):
    settings: Mapping[str, LineSetting] = {}
    kept: Mapping[str, Kept] = {}
    line_end: Literal["\n", "\r\n", "\r"] = "\n"
    write: tuple[Command, ...] = Field((), description="Sent in order, to push the settings.")
    prepare: tuple[Command, ...] = Field((), description="Sent before each start.")
    start: Command | None = None
    stop: Command | None = None
    status: Status | None = None
    measurements: Mapping[str, Measurement] = {}
    report_begins: Pattern | None = Field(None, description="The first line of a report of many lines.")
    refused: Pattern | None = Field(None, description="The answer to a command that was not carried out.")
    fault: Pattern | None = Field(None, description="The device is out of order until it restarts.")
    disturbed: Pattern | None = Field(None, description="The device carries on, but the part is void.")
    restarted: Pattern | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := self.settings.keys() & self.kept.keys():
            raise ValueError(f"{min(both)} cannot be in both machine.settings and machine.kept")
        require_placeholders([command.send for command in self.write], [*self.settings, *self.kept], "write")
        others = [command.send for command in (*self.prepare, self.start, self.stop) if command]
        require_placeholders(others, [], "prepare, start or stop")
        if self.start and not self.stop:
            raise ValueError("a device that dialin can start needs a `stop` too")
        if not self.probe:
            raise ValueError("nothing shows that the device is there: give [machine.status], or a setting's `query`")
        return self

    @property
    def report_mark(self) -> Pattern | None:
        """A line that each report of an idle device has once."""
        return self.report_begins or (self.status.idle if self.status else None)

    @property
    def probe(self) -> tuple[str, list[Pattern]] | None:
        """A harmless question, and the answers that show that the right device is there."""
        if self.status:
            return self.status.query, [self.status.running, self.status.idle]
        return next(((s.query, [s.reply]) for s in self.settings.values() if s.query and s.reply), None)
