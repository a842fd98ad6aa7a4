"""Learning hyperparameters by the evidence, or fixing them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from scipy.optimize import minimize

from dialin.models.prior import Hypothesis
from dialin.models.settings import Floats

_STEP = 1e-5
_FURTHEST = 5.0  # in prior standard deviations
_EVALUATIONS = 12


class Family(Protocol):
    """Hypotheses, indexed by a vector that is standard normal under the prior."""

    @property
    def size(self) -> int: ...

    def typical(self, roughness: float = 0.0) -> Floats: ...

    def at(self, hyper: Floats) -> Hypothesis: ...


@dataclass(frozen=True)
class Fixed:
    """The family with nothing to learn."""

    hypothesis: Hypothesis
    size: int = 0

    def typical(self, roughness: float = 0.0) -> Floats:
        return np.zeros(0)

    def at(self, hyper: Floats) -> Hypothesis:
        return self.hypothesis


class Scored(Protocol):
    """A fit at given hyperparameters."""

    @property
    def log_evidence(self) -> float: ...

    def slope(self) -> Floats:
        """Of the log evidence in the hyperparameters."""


Fit = TypeVar("Fit", bound=Scored)


def chain_rule(build: Callable[[Floats], Sequence[Floats]], hyper: Floats, slopes: Sequence[Floats]) -> Floats:
    """The gradient in `hyper` of something whose gradients in the arrays `build(hyper)` are `slopes`.

    Only the prior is differenced, so no fit is repeated and any prior will do.
    """
    along = [
        sum(np.vdot(slope, array) for slope, array in zip(slopes, build(hyper + step), strict=True))
        for step in _STEP * np.eye(len(hyper) + 1, len(hyper), -1)
    ]
    gradient: Floats = (np.array(along[1:]) - along[0]) / _STEP
    return gradient


def most_probable(fit: Callable[[Floats, Fit | None], Fit], starts: Sequence[Floats]) -> Fit:
    """The fit with the highest evidence times prior, climbing from the best of the starts.

    `fit` is given the hyperparameters, and the best fit so far to start from.
    """
    best: Fit | None = None
    height, summit = -math.inf, starts[0]

    def visit(hyper: Floats) -> tuple[Fit, float]:
        nonlocal best, height, summit
        found = fit(hyper.copy(), best)
        here = found.log_evidence - float(np.vdot(hyper, hyper)) / 2
        if here > height:
            best, height, summit = found, here, hyper.copy()
        return found, here

    def descent(flat: Floats) -> tuple[float, Floats]:
        found, here = visit(flat.reshape(summit.shape))
        return -here / scale, (flat - found.slope().ravel()) / scale

    for start in starts if summit.size else starts[:1]:
        visit(start)
    if best is None:
        raise FloatingPointError("the evidence is not a number")
    if summit.size:
        # Within bounds, L-BFGS takes the whole gradient as its first step.
        scale = max(float(np.linalg.norm(summit - best.slope())), 1.0)
        minimize(
            descent,
            summit.ravel(),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-_FURTHEST, _FURTHEST)] * summit.size,
            options={"maxfun": _EVALUATIONS, "maxls": 4, "gtol": 0.05 / scale, "ftol": 0.01 / max(-height, scale)},
        )
    return best


def starting_points(family: Family) -> list[Floats]:
    """From smooth to rough, as the evidence often has one peak for "all noise" and one for a wiggly function."""
    return [family.typical(roughness) for roughness in (0.0, 1.5, 3.0)]
