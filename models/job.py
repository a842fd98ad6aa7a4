"""What is being dialled in: the settings, the conditions that nobody chooses, and what is wanted of each outcome."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from dialin.models.answers import MAX_OUTCOMES
from dialin.models.formulas import Formula
from dialin.models.outcomes import Goal, Outcome
from dialin.models.settings import Floats, Setting, finite
from dialin.models.space import Space


class Job:
    """The model's points have a column for each setting, then one for each condition."""

    def __init__(
        self,
        space: Space,
        outcomes: Mapping[str, Outcome | Goal | None],
        conditions: Mapping[str, Setting],
        today: Mapping[str, Any],
        start: Mapping[str, Any] | None,
        max_move: float | None,
    ) -> None:
        if len(outcomes) > MAX_OUTCOMES:
            raise ValueError(f"a campaign may have at most {MAX_OUTCOMES} named outcomes")
        self.outcomes = {name: want if isinstance(want, Outcome) else Outcome(want) for name, want in outcomes.items()}
        self.formulas = {n: _formula(n, want.formula, space) for n, want in self.outcomes.items() if want.formula}
        self.space = self._within_limits(space)
        if both := conditions.keys() & space.settings.keys():
            raise ValueError(f"{min(both)} is both a setting and a condition")
        self.conditions = dict(conditions)
        self.inputs = Space(space.settings | self.conditions)
        self.today = dict(today)
        if self.today.keys() != self.conditions.keys():
            raise ValueError(
                f"today must give a value for each condition and no more: {', '.join(conditions) or 'none'}"
            )
        self._today = Space(conditions).encode([self.today])[0] if conditions else np.zeros(0)
        if start is not None:
            space.check(start)
        self.start = self.encode([] if start is None else [start])
        if max_move is not None and (finite(max_move, "max_move") <= 0 or start is None):
            raise ValueError("max_move must be above 0, and needs a start to move from")
        self.max_move = max_move

    def _within_limits(self, space: Space) -> Space:
        """A limit on a computed outcome is one more constraint."""
        limits = {}
        for name, want in self.outcomes.items():
            if want.formula and want.low is not None:
                limits[f"{name} at least {want.low}"] = f"({want.formula}) >= {want.low}"
            if want.formula and want.high is not None:
                limits[f"{name} at most {want.high}"] = f"({want.formula}) <= {want.high}"
        constraints = {name: test.text for name, test in space.constraints.items()}
        return Space(space.settings, constraints | limits, space.shared) if limits else space

    @cached_property
    def typical(self) -> Floats:
        """A few allowed points from all over the space."""
        return self.for_today(np.random.default_rng(0).permutation(self.space.survey)[:64])

    def for_today(self, settings: Floats) -> Floats:
        """Points, from their settings' columns."""
        return np.concatenate([settings, np.broadcast_to(self._today, (len(settings), len(self._today)))], axis=1)

    def settings_of(self, points: Floats) -> Floats:
        return points[:, : len(self.space)]

    def encode(self, recipes: Any) -> Floats:
        return self.for_today(self.space.encode(recipes))

    def computed(self, name: str, points: Floats) -> Floats:
        values = self.formulas[name].values(self.space.columns(self.settings_of(points)))
        computed: Floats = np.nan_to_num(values.astype(float), posinf=0, neginf=0)  # history may be beyond its domain
        return computed


def _formula(name: str, text: str, space: Space) -> Formula:
    try:
        formula = Formula(text, space.settings)
    except ValueError as error:
        raise ValueError(f"outcome {name!r}: {error}") from None
    if len(undefined := space.survey[~np.isfinite(formula.values(space.columns(space.survey)))]):
        raise ValueError(f"outcome {name!r}: {text} has no value at {space.decode(undefined[:1])[0]}")
    return formula
