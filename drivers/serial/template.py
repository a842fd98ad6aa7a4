"""How a recipe gets into a line of text: as a plain number, or as words that the profile itself spells out."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator, Field

from dialin.drivers.config import Limits, SettingConfig, Value

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_LARGEST = 1e12


def one_line(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError(f"{text[:80]!r} must be one line of plain ASCII")
    return text


Line = Annotated[str, AfterValidator(one_line)]


def decimal(number: float, places: int) -> str:
    """Digits only: firmwares read `1e-05` as another word, and `nan` slips past their range checks."""
    if isinstance(number, str | bool) or not abs(number) < _LARGEST:
        raise ValueError(f"{number!r} is not a number that can be sent")
    text = f"{number:z.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


class TextSetting(SettingConfig):
    scale: float = Field(1, gt=0, description="The number on the wire is the setting times this.")
    decimals: int = Field(4, ge=0, le=9, description="Places after the point on the wire.")
    values: Mapping[str, Line] = Field({}, description="For choices: the text that stands for each on the wire.")

    @property
    def resolution(self) -> float:
        return 10.0**-self.decimals / self.scale

    def text(self, value: Value) -> str:
        if not self.values and not isinstance(value, str):
            return decimal(value * self.scale, self.decimals)
        if str(value) not in self.values:
            raise ValueError(f"`values` does not say what to send for {value!r}")
        return self.values[str(value)]

    def check(self, limits: Limits) -> None:
        for value in limits.examples():
            text = self.text(value)
            stepped = not self.values and (limits.step or limits.values)
            if stepped and not math.isclose(float(text) / self.scale, float(value), rel_tol=1e-9):
                raise ValueError(f"{value} would be sent as {text}: the steps are finer than the wire's")


def fill(line: str, texts: Mapping[str, str]) -> str:
    """One pass, so that nothing that is filled in is read as a placeholder."""
    return _PLACEHOLDER.sub(lambda match: texts[match[1]], line)


def placeholders(lines: Iterable[str]) -> set[str]:
    return {name for line in lines if "{" in line for name in _PLACEHOLDER.findall(line)}


def require_placeholders(lines: Iterable[str], names: Collection[str], where: str) -> None:
    """Each of `names` must appear, or it would be tuned with no effect, and no other may."""
    used = placeholders(lines)
    if unknown := sorted(used.difference(names)):
        raise ValueError(f"{where} uses {{{unknown[0]}}}, but may only use: {', '.join(names) or 'no setting'}")
    if unused := sorted(set(names) - used):
        raise ValueError(f"{where} never uses {{{unused[0]}}}, so that setting would have no effect")
