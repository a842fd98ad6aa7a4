"""The `[machine]` table of a Marlin printer, and the part's G-code with the recipe in charge of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from dialin.drivers.config import Limits, Recipe, Value
from dialin.drivers.errors import ProfileError
from dialin.drivers.serial.gcode import MOST_LINES, Source, bare_lines
from dialin.drivers.serial.marlin_link import LONGEST_COMMAND, LinkConfig
from dialin.drivers.serial.template import TextSetting, decimal, fill, one_line, require_placeholders

_NUMBER = r"(-?[0-9]{1,9}(?:\.[0-9]+)?)"


@dataclass(frozen=True)
class Kind:
    code: str
    letter: str
    decimals: int
    span: tuple[float, float]  # Marlin checks few ranges itself
    query: str = ""
    reply: str = ""
    wait: str = ""  # the command that waits for this temperature
    rivals: str = ""  # the other letters with which a file can change it


KINDS = {
    "hotend": Kind("M104", "S", 0, (0, 500), "M105", rf"\bT0?: ?{_NUMBER} ?/ ?{_NUMBER}", "M109", "RBFI"),
    "bed": Kind("M140", "S", 0, (0, 200), "M105", rf"\bB: ?{_NUMBER} ?/ ?{_NUMBER}", "M190", "RI"),
    "speed": Kind("M220", "S", 0, (10, 999), "M220", rf"FR: ?{_NUMBER}%", rivals="BR"),
    "flow": Kind("M221", "S", 0, (10, 999), "M221", rf"Flow: ?{_NUMBER}%", rivals="R"),
    "linear_advance": Kind("M900", "K", 2, (0, 10), "M900", rf"(?:Advance K=|M900 K){_NUMBER}"),
    "acceleration": Kind("M204", "P", 0, (1, 100_000), "M204", rf"(?:M204|Acceleration:).* P{_NUMBER}", rivals="S"),
    "retraction": Kind("M207", "S", 2, (0, 20), "M207", rf"M207 S{_NUMBER}"),
    "fan": Kind("M106", "S", 0, (0, 100), rivals="I"),  # never queried: a bare M106 is full speed
}
_STANDBY = 175  # °C; up to here, a file is only warming the nozzle, such as for probing the bed
_COMMAND = re.compile(r"([GMT])0*([0-9]{1,4}(?:\.[0-9]+)?)(?![0-9])(.*)")
_ARGUMENT = re.compile(r"([A-Z]) *([^A-Z ]*)")
_DROPPED = {"M117", "M118", "M75", "M77", "M113"}  # free text, and what the driver itself relies on
_REFUSED = {"M500": "writes the EEPROM", "M110": "renumbers the lines", "M112": "halts the printer"}
_REFUSED |= dict.fromkeys(("M501", "M502"), "replaces the recipe with stored settings")
_REFUSED |= dict.fromkeys(("M23", "M24", "M28", "M30", "M32", "M928"), "uses the printer's card")
_REFUSED |= dict.fromkeys(("M997", "M999"), "restarts the firmware")


class MarlinSetting(TextSetting):
    kind: Literal[
        "hotend", "bed", "speed", "flow", "linear_advance", "acceleration", "retraction", "fan", "template"
    ] = Field(description="Which of the printer's settings it is; or `template`, to fill it into the G-code.")
    read_back: bool = Field(True, description="Off only for an older build that cannot report this setting.")

    @model_validator(mode="after")
    def _plain(self) -> Self:
        if self.kind != "template" and self.model_fields_set & {"scale", "decimals", "values"}:
            raise ValueError('scale, decimals and values are only for kind = "template"')
        return self

    @property
    def resolution(self) -> float:
        return super().resolution if self.kind == "template" else 10.0 ** -KINDS[self.kind].decimals

    def text(self, value: Value) -> str:
        if self.kind == "template":
            return super().text(value)
        kind = KINDS[self.kind]
        if isinstance(value, str) or not kind.span[0] <= value <= kind.span[1]:
            raise ValueError(f"{self.kind} takes numbers from {kind.span[0]} to {kind.span[1]}, not {value!r}")
        return decimal(value, kind.decimals)

    def word(self, value: Value) -> str:
        text = self.text(value)
        return KINDS[self.kind].letter + (decimal(float(text) * 2.55, 0) if self.kind == "fan" else text)


class Part(Source):
    """A sliced file, or a small part written out: `gcode`, then `layer` again and again, then `end`."""

    layer: str = ""
    layers: int = Field(0, ge=0, le=2000)
    end: str = ""

    @cached_property
    def program(self) -> list[str]:
        layer = bare_lines(self.layer)
        if len(layer) * self.layers > MOST_LINES:
            raise ValueError(f"the layers have more than {MOST_LINES:,} lines in all")
        return self.lines + layer * self.layers + bare_lines(self.end)


def _split(line: str) -> tuple[str, str]:
    """A line's command and its arguments. Raises ValueError unless it may be sent."""
    if not (match := _COMMAND.fullmatch(line.upper())):
        raise ValueError(f"{line[:80]!r} does not begin with a G, M or T command")
    code = match[1] + match[2]
    if code in _REFUSED:
        raise ValueError(f"{code} {_REFUSED[code]}; remove it from the G-code")
    if code not in _DROPPED and (set("*;\\") & set(one_line(line)) or len(line) > LONGEST_COMMAND):
        raise ValueError(f"{line[:80]!r} holds * ; or \\, or is longer than {LONGEST_COMMAND} characters")
    return code, match[3]


class MarlinConfig(LinkConfig):
    settings: Mapping[str, MarlinSetting] = {}
    part: Part
    stop: Literal["halt", "cancel"] = Field("halt", description="What stop does during a heat-up or a print.")
    run_timeout_s: float = Field(4 * 3600.0, gt=0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kinds = [setting.kind for setting in self.settings.values() if setting.kind != "template"]
        if len(set(kinds)) < len(kinds):
            raise ValueError("two settings are of the same kind")
        filled = [name for name, setting in self.settings.items() if setting.kind == "template"]
        require_placeholders(self.part.program, filled, "the part's G-code")
        if "fan" in kinds and not self._given("M106") and self.codes & {"M106", "M107"}:
            raise ValueError("fan would have no effect, as the G-code only switches it off: slice with cooling on")
        if "G10" not in self.codes and "retraction" in kinds:
            raise ValueError("retraction would have no effect: slice the part with firmware retraction (G10 and G11)")
        return self

    @cached_property
    def codes(self) -> set[str]:
        return {_split(line)[0] for line in self.part.program if "{" not in line}

    def _given(self, code: str) -> float:
        """The first number above 0 that the G-code itself gives to a heater's or the fan's command."""
        commands = (_split(line) for line in self.part.program if line[0] in "Mm" and "{" not in line)
        levels = (_level(dict(_ARGUMENT.findall(arguments)), code) for found, arguments in commands if found == code)
        return next(filter(None, levels), 0)

    @cached_property
    def _own_temperatures(self) -> dict[str, float]:
        return {kind: self._given(KINDS[kind].wait) for kind in ("bed", "hotend")}

    def temperatures(self, recipe: Recipe) -> dict[str, int]:
        """What each heater must reach before the start: the recipe's value, or else the G-code's own."""
        tuned = {kind: float(recipe[name]) for kind in ("bed", "hotend") if (name := self.named(kind))}
        return {kind: round(degrees) for kind, degrees in (self._own_temperatures | tuned).items() if degrees}

    def named(self, kind: str) -> str | None:
        return next((name for name, setting in self.settings.items() if setting.kind == kind), None)

    def check(self, limits: Mapping[str, Limits]) -> None:
        super().check(limits)
        try:
            for end in (0, -1):
                self.check_filling({name: limits[name].examples()[end] for name in self.settings})
        except ValueError as error:
            raise ProfileError(f"machine.part: {error}") from None

    @cached_property
    def _templates(self) -> set[str]:
        return {line for line in self.part.program if "{" in line}

    def check_filling(self, recipe: Recipe) -> None:
        texts = self._texts(recipe)
        for line in self._templates:
            _split(fill(line, texts))

    def _texts(self, recipe: Recipe) -> dict[str, str]:
        return {name: setting.text(recipe[name]) for name, setting in self.settings.items()}

    def commands(self, recipe: Recipe) -> Iterator[str]:
        """The part's lines. Where one would change a setting that is being tuned, it sets the recipe's value."""
        texts = self._texts(recipe)
        tuned: dict[str, tuple[Kind, str]] = {}
        for name, setting in self.settings.items():
            if kind := KINDS.get(setting.kind):
                tuned |= dict.fromkeys({kind.code, kind.wait} - {""}, (kind, setting.word(recipe[name])))
        if "M106" in tuned and "M106" not in self.codes:
            yield f"M106 {tuned['M106'][1]}"
        for line in self.part.program:
            code, arguments = _split(fill(line, texts) if "{" in line else line)
            if code in tuned:
                yield _overruled(code, arguments, *tuned[code])
            elif code not in _DROPPED and not (code == "M201" and "M204" in tuned):  # its limits cap acceleration
                yield code + arguments


def _other_unit(given: Mapping[str, str], code: str) -> bool:
    """Whether a command is for a second extruder or fan."""
    return code != "M204" and bool(given.get("P" if code == "M106" else "T", "").strip("0"))


def _level(given: Mapping[str, str], code: str) -> float | None:
    """The temperature or fan speed that a command gives to the first unit."""
    text = given.get("S", given.get("R", "255" if code == "M106" else ""))
    return float(text) if re.fullmatch(_NUMBER, text) and not _other_unit(given, code) else None


def _overruled(code: str, arguments: str, kind: Kind, word: str) -> str:
    given = dict(_ARGUMENT.findall(arguments))
    level = _level(given, code) if kind.wait or code == "M106" else None
    standby = kind is KINDS["hotend"] and level is not None and level <= _STANDBY < float(word[1:])
    if level == 0 or standby or _other_unit(given, code):
        return code + arguments
    if code == "M204" and "S" in given:
        given.setdefault("T", given["S"])  # S stands for both printing and travel
    kept = [letter + value for letter, value in given.items() if letter not in kind.letter + kind.rivals]
    return " ".join([code, "R" + word[1:] if code == kind.wait else word, *kept])  # S would not wait for cooling
