"""Bayesian optimisation from choices, rankings and numbers."""

from dialin.models.settings import Categorical, Integer, Levels, Real, Setting, Value
from dialin.models.space import Recipe, Space

__all__ = ["Categorical", "Integer", "Levels", "Real", "Recipe", "Setting", "Space", "Value"]
