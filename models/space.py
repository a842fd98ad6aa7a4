"""All the settings of a job, and the one check of whether a recipe is allowed."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dialin.models.settings import Categorical, Floats, Setting, Value

Recipe = dict[str, Value]

MAX_SETTINGS = 64


class Space:
    """Recipes are dicts outside the model, and points (rows in the unit cube) inside it."""

    def __init__(self, settings: Mapping[str, Setting]) -> None:
        if not isinstance(settings, Mapping) or not 1 <= len(settings) <= MAX_SETTINGS:
            raise ValueError(f"give a dict of 1 to {MAX_SETTINGS} settings")
        for name, setting in settings.items():
            if not isinstance(name, str) or not isinstance(setting, Setting):
                raise ValueError(f"setting {name!r} needs a text name and a Real, Integer, Levels or Categorical")
        self.settings = dict(settings)
        self.categorical = np.array([isinstance(setting, Categorical) for setting in settings.values()])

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

    def _check_names(self, recipe: Mapping[str, object]) -> None:
        if not isinstance(recipe, Mapping):
            raise ValueError(f"a recipe is a dict of settings, not {recipe!r}")
        if recipe.keys() != self.settings.keys():
            for name in recipe:
                if name not in self.settings:
                    raise ValueError(f"unknown setting {name!r}; the settings are {', '.join(self.settings)}")
            raise ValueError(f"the recipe has no value for {', '.join(n for n in self.settings if n not in recipe)}")

    def encode(self, recipes: Sequence[Mapping[str, object]]) -> Floats:
        """Points for recipes that were really used, which may be off today's steps or bounds."""
        numbers = np.empty((len(recipes), len(self)))
        for row, recipe in zip(numbers, recipes, strict=True):
            self._check_names(recipe)
            row[:] = [setting.read(recipe[name], name) for name, setting in self.settings.items()]
        return np.column_stack([s.to_unit(column) for s, column in zip(self.settings.values(), numbers.T, strict=True)])

    def snap(self, points: Floats) -> Floats:
        """The nearest points within the bounds and on the steps."""
        columns = zip(self.settings.values(), points.T, strict=True)
        return np.column_stack([setting.to_unit(setting.from_unit(column)) for setting, column in columns])

    def decode(self, points: Floats) -> list[Recipe]:
        """The nearest recipes within the bounds and on the steps."""
        columns = zip(self.settings.values(), points.T, strict=True)
        values = [[setting.tidy(number) for number in setting.from_unit(column)] for setting, column in columns]
        return [dict(zip(self.settings, row, strict=True)) for row in zip(*values, strict=True)]

    def allows(self, points: Floats) -> NDArray[np.bool_]:
        """Which points stand for allowed recipes."""
        return np.asarray((np.abs(self.snap(points) - points) < 1e-9).all(axis=1))

    def every_recipe(self) -> list[Recipe]:
        """All allowed recipes of a space whose `count` is small."""
        rows = itertools.product(*(setting.values() for setting in self.settings.values()))
        return [dict(zip(self.settings, row, strict=True)) for row in rows]
