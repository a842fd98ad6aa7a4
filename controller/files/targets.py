"""What a column can stand for, and how well a title fits each."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Literal

from dialin.controller.campaigns.definition import Definition
from dialin.controller.files.schemas import TargetKind
from dialin.models.settings import Value

Form = Literal["number", "choice", "text", "flag", "date"]

_BRACKETED_UNIT = re.compile(r"([^([]+)[([](.*)[])]|(.+) / (\S+)", re.DOTALL)
_LONGEST_TITLE = 200


class Fit(IntEnum):
    NONE = 0
    PARTLY = 1  # "Laser power" for power, or "Remarks" for note
    FULLY = 2


@dataclass(frozen=True)
class Target:
    name: str
    label: str
    kind: TargetKind
    form: Form
    unit: str = ""
    choices: Sequence[Value] = ()
    span: tuple[float, float] | None = None
    aliases: Sequence[str] = ()

    @cached_property
    def _spellings(self) -> list[tuple[str, ...]]:
        return [_words(name) for name in (self.name, self.label)]

    def fit(self, title: str) -> Fit:
        words = _words(split_unit(title)[0])
        if not words:
            return Fit.FULLY if title == self.name else Fit.NONE
        if any("".join(spelling) in ("".join(words), "".join(_words(title))) for spelling in self._spellings):
            return Fit.FULLY
        if self.kind == "other":
            within = words in map(_words, self.aliases)
        else:
            within = any(spelling and set(spelling) <= set(words) for spelling in self._spellings)
        return Fit.PARTLY if within else Fit.NONE


@lru_cache(maxsize=4096)
def split_unit(title: str) -> tuple[str, str]:
    """ "Power (W)", "Power [W]" and "Power / W" are each a name and a unit."""
    match = _BRACKETED_UNIT.fullmatch(unicodedata.normalize("NFKC", title[:_LONGEST_TITLE]))
    return ((match[1] or match[3]).strip(), (match[2] or match[4] or "").strip()) if match else (title, "")


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", text[:_LONGEST_TITLE]))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


_ABOUT_THE_PART: dict[str, tuple[str, Form, Sequence[str]]] = {
    "passed": ("Passed", "flag", ("pass", "pass/fail", "ok", "acceptable", "accepted")),
    "failed": ("Could not be made", "flag", ()),
    "code": ("Part code", "text", ("part", "sample", "specimen", "coupon")),
    "date": ("Date", "date", ("timestamp", "date and time", "datetime", "datum")),
    "note": ("Note", "text", ("notes", "comment", "comments", "remark", "remarks")),
}


def about_the_part(definition: Definition, what: str) -> str:
    """The name of one of the targets that every campaign has. The campaign's own names come first."""
    taken = any(what in names for names in (definition.settings, definition.outcomes, definition.conditions))
    return f"part {what}" if taken else what


def targets_of(definition: Definition) -> list[Target]:
    targets = []
    for name, setting in definition.settings.items():
        label = definition.label(name)
        if setting.choices is not None:
            choices = [*setting.choices, *definition.retired.get(name, [])]
            targets.append(Target(name, label, "setting", "choice", setting.unit, choices))
        else:
            ends = setting.levels or [setting.low or 0, setting.high or 0]
            targets.append(Target(name, label, "setting", "number", setting.unit, span=(min(ends), max(ends))))
    for name, outcome in definition.outcomes.items():
        if outcome.formula is None:
            targets.append(Target(name, definition.label(name), "outcome", "number", outcome.unit))
    for name, condition in definition.conditions.items():
        form: Form = "text" if condition.low is None else "number"
        targets.append(Target(name, definition.label(name), "condition", form, condition.unit))
    for what, (label, form, aliases) in _ABOUT_THE_PART.items():
        targets.append(Target(about_the_part(definition, what), label, "other", form, aliases=aliases))
    return targets
