"""Bayesian optimisation from choices, rankings and numbers."""

from importlib import import_module
from typing import TYPE_CHECKING

from dialin.models.formulas import Formula
from dialin.models.outcomes import Outcome
from dialin.models.settings import Categorical, Integer, Levels, Real, Setting, Value
from dialin.models.space import Recipe, Space

if TYPE_CHECKING:
    from dialin.models.asking import Proposal
    from dialin.models.insight import Band, Landscape, Outlook
    from dialin.models.optimiser import Optimiser
    from dialin.models.warm import warm_up

__all__ = [
    "Band",
    "Categorical",
    "Formula",
    "Integer",
    "Landscape",
    "Levels",
    "Optimiser",
    "Outcome",
    "Outlook",
    "Proposal",
    "Real",
    "Recipe",
    "Setting",
    "Space",
    "Value",
    "warm_up",
]

# Loaded on first use, so that a process that only checks recipes never pays for numba and scipy.
_HEAVY = {
    "Optimiser": "optimiser",
    "Proposal": "asking",
    "Band": "insight",
    "Landscape": "insight",
    "Outlook": "insight",
    "warm_up": "warm",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HEAVY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HEAVY[name]}"), name)
