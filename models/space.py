"""All the settings of a job, and the one check of whether a recipe is allowed."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dialin.models.formulas import Columns, Formula, column
from dialin.models.settings import Categorical, Floats, Setting, Value

Recipe = dict[str, Value]
Mask = NDArray[np.bool_]

MAX_SETTINGS = 64
MAX_CONSTRAINTS = 32
_SURVEY = 4096  # points; a space with no more recipes than this is listed whole
_CLIMBERS = 64


class Space:
    """Recipes are dicts outside the model, and points (rows in the unit cube) inside it.

    Each of `constraints` is a formula that must hold. Each of `shared` has one value for a whole batch.
    """

    def __init__(
        self,
        settings: Mapping[str, Setting],
        constraints: Mapping[str, str] | Sequence[str] = (),
        shared: Iterable[str] = (),
    ) -> None:
        if not isinstance(settings, Mapping) or not 1 <= len(settings) <= MAX_SETTINGS:
            raise ValueError(f"give a dict of 1 to {MAX_SETTINGS} settings")
        for name, setting in settings.items():
            if not isinstance(name, str) or not isinstance(setting, Setting):
                raise ValueError(f"setting {name!r} needs a text name and a Real, Integer, Levels or Categorical")
        self.settings = dict(settings)
        self.categorical = np.array([isinstance(setting, Categorical) for setting in settings.values()])
        self.shared = [shared] if isinstance(shared, str) else list(shared)
        for name in self.shared:
            if name not in self.settings:
                raise ValueError(f"shared names {name!r}, but the settings are {', '.join(self.settings)}")
        if not isinstance(constraints, Mapping):
            constraints = {text: text for text in ([constraints] if isinstance(constraints, str) else constraints)}
        if len(constraints) > MAX_CONSTRAINTS:
            raise ValueError(f"there may be at most {MAX_CONSTRAINTS} constraints")
        self.constraints = {name: self._constraint(name, text) for name, text in constraints.items()}
        if self.constraints and not len(self.survey):
            hopeless = [name for name, test in self.constraints.items() if not len(self._satisfying([test]))]
            if hopeless:
                raise ValueError(f"no recipe within the bounds and steps satisfies constraint {hopeless[0]!r}")
            raise ValueError(f"no recipe satisfies all of the constraints {', '.join(map(repr, self.constraints))}")

    def _constraint(self, name: str, text: str) -> Formula:
        try:
            formula = Formula(text, self.settings)
        except ValueError as error:
            raise ValueError(f"constraint {name!r}: {error}") from None
        if not formula.is_test:
            raise ValueError(f"constraint {name!r} must compare things, as in 'power / speed <= 2', not {text!r}")
        return formula

    def __len__(self) -> int:
        return len(self.settings)

    @property
    def count(self) -> float:
        """How many recipes the steps allow; infinite if any setting has no steps."""
        return math.prod(setting.count for setting in self.settings.values())

    def check(self, recipe: Mapping[str, object]) -> None:
        """Raise a ValueError that names the cause unless the recipe is allowed."""
        self._check_names(recipe)
        for name, setting in self.settings.items():
            setting.check(recipe[name], name)
        for name, test in self.constraints.items():
            if not test(recipe):
                label = "" if name == test.text else f" {name!r}"
                raise ValueError(f"the recipe breaks the constraint{label}: {test.text}")

    def check_batch(self, recipes: Sequence[Mapping[str, object]]) -> None:
        """As `check`, for recipes that are made together."""
        for recipe in recipes:
            self.check(recipe)
            for name in self.shared:
                if recipe[name] != recipes[0][name]:
                    raise ValueError(f"{name} is shared by a batch, but is both {recipes[0][name]} and {recipe[name]}")

    def _check_names(self, recipe: Mapping[str, object]) -> None:
        if not isinstance(recipe, Mapping):
            raise ValueError(f"a recipe is a dict of settings, not {recipe!r}")
        if recipe.keys() != self.settings.keys():
            for name in recipe:
                if name not in self.settings:
                    raise ValueError(f"unknown setting {name!r}; the settings are {', '.join(self.settings)}")
            raise ValueError(f"the recipe has no value for {', '.join(n for n in self.settings if n not in recipe)}")

    def _by_column(self, convert: Callable[[Setting, Floats], Floats], table: Floats) -> Floats:
        return np.column_stack([convert(*pair) for pair in zip(self.settings.values(), table.T, strict=True)]) + 0.0

    def encode(self, recipes: Sequence[Mapping[str, object]]) -> Floats:
        """Points for recipes that were really used, which may be off today's steps or bounds."""
        numbers = np.empty((len(recipes), len(self)))
        for row, recipe in zip(numbers, recipes, strict=True):
            self._check_names(recipe)
            row[:] = [setting.read(recipe[name], name) for name, setting in self.settings.items()]
        return self._by_column(lambda setting, values: setting.to_unit(values), numbers)

    def snap(self, points: Floats) -> Floats:
        """The nearest points within the bounds and on the steps."""
        return self._by_column(lambda setting, unit: setting.to_unit(setting.from_unit(unit)), points)

    def decode(self, points: Floats) -> list[Recipe]:
        """The nearest recipes within the bounds and on the steps."""
        columns = zip(self.settings.values(), points.T, strict=True)
        values = [[setting.tidy(number) for number in setting.from_unit(unit)] for setting, unit in columns]
        return [dict(zip(self.settings, row, strict=True)) for row in zip(*values, strict=True)]

    def columns(self, points: Floats) -> Columns:
        """What formulas see of the points, which may be off the steps or bounds."""
        settings = zip(self.settings.items(), points.T, strict=True)
        return {name: column(setting, setting.number_at(unit)) for (name, setting), unit in settings}

    def _shortfall(self, points: Floats, tests: Iterable[Formula]) -> Floats:
        settings = zip(self.settings.items(), points.T, strict=True)
        columns = {name: column(setting, setting.from_unit(unit)) for (name, setting), unit in settings}
        return sum((test.shortfall(columns) for test in tests), np.zeros(len(points)))

    def satisfied(self, points: Floats) -> Mask:
        """Which of these snapped points break no constraint."""
        if not self.constraints:
            return np.ones(len(points), bool)
        return np.asarray(self._shortfall(points, self.constraints.values()) == 0)

    def allows(self, recipe: Mapping[str, object]) -> bool:
        try:
            self.check(recipe)
        except ValueError:
            return False
        return True

    @cached_property
    def survey(self) -> Floats:
        """Allowed points from all over the space: every one, if there are few."""
        return self._satisfying(list(self.constraints.values()))

    def _satisfying(self, tests: Sequence[Formula]) -> Floats:
        rng = np.random.default_rng(0)
        if self.count <= _SURVEY:
            axes = [s.to_unit(np.array([s.read(v, "") for v in s.values()])) for s in self.settings.values()]
            points = np.array(list(itertools.product(*axes))) + 0.0
            return np.asarray(points[self._shortfall(points, tests) == 0])
        points = self.snap(rng.random((_SURVEY, len(self))))
        shortfall = self._shortfall(points, tests)
        if (shortfall == 0).sum() >= _CLIMBERS:
            return np.asarray(points[shortfall == 0])
        # The constraints leave only a sliver, so the points that come closest climb towards it.
        closest = np.argsort(shortfall)[:_CLIMBERS]
        points, shortfall, each = points[closest], shortfall[closest], np.arange(_CLIMBERS)
        for smallest in np.geomspace(0.1, 1e-12, 60):
            if not shortfall.any():
                break
            steps = smallest ** rng.random((32, _CLIMBERS, 1)) * rng.standard_normal((32, *points.shape))
            tries = self.snap((points + steps * (rng.random(steps.shape) < 0.5)).reshape(-1, len(self)))
            scores = self._shortfall(tries, tests).reshape(32, _CLIMBERS)
            best = scores.argmin(axis=0)
            better = scores[best, each] < shortfall
            points[better] = tries.reshape(steps.shape)[best, each][better]
            shortfall[better] = scores[best, each][better]
        return np.asarray(points[shortfall == 0])
