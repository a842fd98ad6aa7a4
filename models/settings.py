"""The kinds of setting, and how each maps to and from the unit interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real as Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Value = float | int | str

_STEP_TOLERANCE = 1e-6  # in steps: what binary floats add to a decimal value
_FAR_OUTSIDE = 50.0  # in ranges: history further out than this tells nothing more, and would overflow


def finite(value: object, what: str) -> float:
    """`value` as a float, or a ValueError that names `what`."""
    try:
        if isinstance(value, Number | Decimal) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    except OverflowError:
        pass
    raise ValueError(f"{what} must be a finite number, not {value!r}")


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`; with `step`, only `low` plus a whole number of steps."""

    low: float
    high: float
    step: float | None = None
    log: bool = False
    unit: str = ""

    def __post_init__(self) -> None:
        if finite(self.low, "low") >= finite(self.high, "high"):
            raise ValueError(f"low ({self.low}) must be below high ({self.high})")
        finite(self.high - self.low, "the range")
        if self.step is not None and (finite(self.step, "step") <= 0 or self._steps < 1):
            raise ValueError(f"step ({self.step}) must be above 0 and at most the range ({self.high - self.low:g})")
        if self.log and self.low <= 0:
            raise ValueError(f"a log scale needs low above 0, not {self.low}")

    @property
    def _steps(self) -> int:
        assert self.step
        return math.floor((self.high - self.low) / self.step + _STEP_TOLERANCE)

    @property
    def count(self) -> float:
        """How many values are allowed."""
        return self._steps + 1 if self.step else math.inf

    def values(self) -> list[Value]:
        """Every allowed value of a stepped setting."""
        assert self.step
        return [self.tidy(self.low + i * self.step) for i in range(self._steps + 1)]

    def read(self, value: object, name: str) -> float:
        """The number that stands for a value that was really used, allowed today or not."""
        number = finite(value, name)
        if self.log and number <= 0:
            raise ValueError(f"{name} is on a log scale and must be above 0, not {value!r}")
        return number

    def check(self, value: object, name: str) -> None:
        number = finite(value, name)
        if not self.low <= number <= self.high:
            raise ValueError(f"{name} = {value} is outside {self.low} to {self.high} {self.unit}".rstrip())
        if self.step and abs(math.remainder((number - self.low) / self.step, 1)) > _STEP_TOLERANCE:
            raise ValueError(f"{name} = {value} is not {self.low} plus a whole number of steps of {self.step}")

    def to_unit(self, numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            if self.log:
                unit = np.log(numbers / self.low) / math.log(self.high / self.low)
            else:
                unit = (numbers - self.low) / (self.high - self.low)
        clipped: Floats = np.clip(unit, -_FAR_OUTSIDE, _FAR_OUTSIDE)
        return clipped

    def number_at(self, unit: Floats) -> Floats:
        """The inverse of `to_unit`."""
        return self.low * (self.high / self.low) ** unit if self.log else self.low + unit * (self.high - self.low)

    def from_unit(self, unit: Floats) -> Floats:
        """The nearest allowed numbers."""
        numbers = self.number_at(np.clip(unit, 0, 1))
        if self.step:
            numbers = self.low + self.step * np.minimum(np.round((numbers - self.low) / self.step), self._steps)
        return np.clip(numbers, self.low, self.high)

    def tidy(self, number: float) -> Value:
        """An allowed number as a person would write it: 8.3, not 8.299999999999999."""
        if not self.step:
            return float(number)
        steps = round((number - self.low) / self.step)
        return min(float(Decimal(str(self.low)) + steps * Decimal(str(self.step))), float(self.high))


@dataclass(frozen=True)
class Integer(Real):
    """A whole number from `low` to `high`."""

    step: int = 1

    def __post_init__(self) -> None:
        for name in ("low", "high", "step"):
            if not finite(getattr(self, name), name).is_integer():
                raise ValueError(f"{name} of an integer setting must be whole, not {getattr(self, name)}")
        super().__post_init__()

    def tidy(self, number: float) -> Value:
        return round(number)


@dataclass(frozen=True)
class Levels:
    """One of a list of numbers, such as a generator's fixed steps. Unlike categories, they have an order."""

    levels: Sequence[float]
    log: bool = False
    unit: str = ""

    def __post_init__(self) -> None:
        if len({finite(level, "each level") for level in self.levels}) != len(self.levels) or len(self.levels) < 2:
            raise ValueError(f"levels must be two or more different numbers, not {self.levels!r}")
        object.__setattr__(self, "levels", tuple(sorted(np.asarray(self.levels, dtype=object).tolist())))
        _ = self._span  # refuses a log scale that reaches 0

    @property
    def low(self) -> float:
        return self.levels[0]

    @property
    def high(self) -> float:
        return self.levels[-1]

    @cached_property
    def _span(self) -> Real:
        return Real(self.low, self.high, log=self.log)

    @property
    def count(self) -> float:
        return len(self.levels)

    def values(self) -> list[Value]:
        return list(self.levels)

    def read(self, value: object, name: str) -> float:
        return self._span.read(value, name)

    def check(self, value: object, name: str) -> None:
        if finite(value, name) not in self.levels:
            raise ValueError(f"{name} = {value} is not one of {', '.join(map(str, self.levels))}")

    def to_unit(self, numbers: Floats) -> Floats:
        return self._span.to_unit(numbers)

    def number_at(self, unit: Floats) -> Floats:
        return self._span.number_at(unit)

    def from_unit(self, unit: Floats) -> Floats:
        levels = np.array(self.levels, dtype=float)
        places = self.to_unit(levels)
        return levels[np.searchsorted((places[1:] + places[:-1]) / 2, unit)]

    def tidy(self, number: float) -> Value:
        return min(self.levels, key=lambda level: abs(level - number))


@dataclass(frozen=True)
class Categorical:
    """One of a list of choices that have no order. `retired` ones may be told as history, but are not allowed."""

    choices: Sequence[Any]
    unit: str = ""
    retired: Sequence[Any] = ()

    def __post_init__(self) -> None:
        for name in ("choices", "retired"):
            if isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be a list, not the text {getattr(self, name)!r}")
            object.__setattr__(self, name, tuple(getattr(self, name)))
        if not self.choices or any(self.known.count(choice) > 1 for choice in self.known):
            raise ValueError(f"choices must be one or more different values, not {list(self.known)!r}")

    @property
    def known(self) -> tuple[Any, ...]:
        return (*self.choices, *self.retired)

    @property
    def count(self) -> float:
        return len(self.choices)

    def values(self) -> list[Value]:
        return list(self.choices)

    def read(self, value: object, name: str) -> float:
        if value not in self.retired:
            self.check(value, name)
        return float(self.known.index(value))

    def check(self, value: object, name: str) -> None:
        if value not in self.choices:
            raise ValueError(f"{name} = {value!r} is not one of {', '.join(map(repr, self.choices))}")

    def to_unit(self, numbers: Floats) -> Floats:
        return (numbers + 0.5) / len(self.choices)

    def number_at(self, unit: Floats) -> Floats:
        return np.clip(np.floor(unit * len(self.choices)), 0, len(self.known) - 1)

    def from_unit(self, unit: Floats) -> Floats:
        return np.minimum(self.number_at(unit), len(self.choices) - 1)

    def tidy(self, number: float) -> Value:
        choice: Value = self.choices[int(number)]
        return choice


Setting = Real | Levels | Categorical
