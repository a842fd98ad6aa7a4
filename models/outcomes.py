"""A number that each part has, measured or computed, and what is wanted of it."""

from dataclasses import dataclass
from typing import Literal

from dialin.models.settings import finite

Goal = Literal["higher", "lower"]


@dataclass(frozen=True)
class Outcome:
    """To be raised or lowered, kept between `low` and `high`, or both. With a `formula` it needs no measuring."""

    goal: Goal | None = None
    low: float | None = None
    high: float | None = None
    formula: str | None = None

    def __post_init__(self) -> None:
        if self.goal not in ("higher", "lower", None):
            raise ValueError(f"the goal of an outcome must be 'higher', 'lower' or None, not {self.goal!r}")
        limits = [finite(limit, "a limit") for limit in (self.low, self.high) if limit is not None]
        if len(limits) == 2 and limits[0] >= limits[1]:
            raise ValueError(f"low ({self.low}) must be below high ({self.high})")

    @property
    def limited(self) -> bool:
        return self.low is not None or self.high is not None

    @property
    def direction(self) -> int:
        """1 if more is better, -1 if less is, and 0 if neither."""
        if self.goal:
            return 1 if self.goal == "higher" else -1
        return (self.low is not None) - (self.high is not None)
