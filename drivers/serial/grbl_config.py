"""The `[machine]` table of a GRBL laser, and the coupon that it describes."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from dialin.drivers.config import Limits, Recipe, Table, Value
from dialin.drivers.errors import ProfileError
from dialin.drivers.serial import toolpath
from dialin.drivers.serial.gcode import Source
from dialin.drivers.serial.port import PortConfig
from dialin.drivers.serial.template import TextSetting, decimal, fill, require_placeholders
from dialin.drivers.serial.toolpath import Point, Step

_MOST_PASSES = 50
_MOST_LINES = 5000
_SLACK = 0.001  # mm


class GrblSetting(TextSetting):
    kind: Literal["template", "percent_power", "passes"] = Field(
        "template", description="Filled in as it is; filled in as a share of $30; or how often the coupon is cut."
    )


class Coupon(Source):
    size: tuple[float, float] = Field(description="Width and height in mm. The G-code stays between 0, 0 and this.")
    gap: float = Field(3, ge=0)


class Marking(Table):
    """The part's code, at settings of its own so that it is legible whatever the recipe."""

    at: tuple[float, float]
    size: tuple[float, float]
    percent_power: float = Field(gt=0, le=100)
    feed: float = Field(ge=1, description="mm/min")


class WorkArea(Table):
    """In machine coordinates (MPos), mm."""

    x: tuple[float, float]
    y: tuple[float, float]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.x[0] >= self.x[1] or self.y[0] >= self.y[1]:
            raise ValueError("give each axis as [lowest, highest]")
        return self

    def holds(self, *points: Point) -> bool:
        return all(
            low - _SLACK <= value <= high + _SLACK
            for point in points
            for value, (low, high) in zip(point, (self.x, self.y), strict=True)
        )


class GrblConfig(PortConfig):
    settings: Mapping[str, GrblSetting] = {}
    work_area: WorkArea
    coupon: Coupon
    marking: Marking
    row: int = Field(5, ge=1, le=50, description="The most coupons that one start cuts.")
    jog: float = Field(10, gt=0, le=100, description="How far one tap moves the head, in mm.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        filled = [name for name, setting in self.settings.items() if setting.kind != "passes"]
        require_placeholders(self.coupon.lines, filled, "the coupon's G-code")
        if len(self.coupon.lines) > _MOST_LINES:
            raise ValueError(f"the coupon's G-code has more than {_MOST_LINES} lines")
        if min(*self.coupon.size, *self.marking.size) <= 0:
            raise ValueError("coupon.size and marking.size must be above 0")
        (x, y), (width, height) = self.marking.at, self.marking.size
        if not self._coupon_area.holds((x, y), (x + width, y + height)):
            raise ValueError("the marking must lie within coupon.size")
        return self

    @property
    def _coupon_area(self) -> WorkArea:
        return WorkArea(x=(0, self.coupon.size[0]), y=(0, self.coupon.size[1]))

    def check(self, limits: Mapping[str, Limits]) -> None:
        super().check(limits)
        try:
            for recipe in self.extremes(limits):
                self.steps("A", recipe, full_power=1000)
        except ValueError as error:
            raise ProfileError(f"machine.coupon: {error}") from None

    def extremes(self, limits: Mapping[str, Limits]) -> list[Recipe]:
        """Recipes that between them hold each setting's lowest and highest value and every choice."""
        first = {name: limits[name].examples()[0] for name in self.settings}
        return [first, *({**first, name: value} for name in first for value in limits[name].examples()[1:])]

    def steps(self, code: str, recipe: Recipe, full_power: float) -> list[Step]:
        """One coupon: its code first, as the cut sets it loose. Raises ValueError for what may not be sent."""
        texts, passes = {}, 1
        for name, setting in self.settings.items():
            if setting.kind == "passes":
                passes *= _passes(name, recipe[name])
            elif setting.kind == "percent_power":
                texts[name] = decimal(float(setting.text(recipe[name])) * full_power / 100, 3)
            else:
                texts[name] = setting.text(recipe[name])
        cut = toolpath.read(fill(line, texts) for line in self.coupon.lines)
        low, high = toolpath.extent(cut)
        if not self._coupon_area.holds(low, high):
            raise ValueError(f"the G-code reaches from {low} to {high}, outside (0, 0) to {self.coupon.size}")
        mark = self.marking
        return (
            toolpath.marking(code, mark.at, mark.size, mark.percent_power * full_power / 100, mark.feed) + cut * passes
        )


def _passes(name: str, value: Value) -> int:
    if value not in range(1, _MOST_PASSES + 1):
        raise ValueError(f"{name} must be a whole number from 1 to {_MOST_PASSES}, not {value!r}")
    return int(value)
