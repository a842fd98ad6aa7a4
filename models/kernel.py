"""The Gaussian-process prior on one function of the settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dialin.models.compiled import compiled, inner
from dialin.models.settings import Floats


class Process(Protocol):
    """A Gaussian process over points, which are (n, settings) arrays."""

    def mean(self, x: Floats) -> Floats: ...

    def covariance(self, x: Floats, y: Floats) -> Floats: ...

    def variance(self, x: Floats) -> Floats: ...


@inner
def _decay(r: float) -> float:
    """exp(-r) for r >= 0, to 1e-14, in arithmetic that vectorises where a call to exp would not."""
    t = -min(r, 48.0) / 64
    total = 1.0
    for n in range(10, 0, -1):
        total = 1 + total * t * (1 / n)
    for _ in range(6):
        total *= total
    return total


@compiled
def _covariance(
    x: Floats,
    y: Floats,
    categorical: NDArray[np.bool_],
    rates: Floats,
    shares: Floats,
    local: float,
    level: float,
    slope: float,
    curve: float,
) -> Floats:
    columns = np.ascontiguousarray(y.T)
    out, dot = np.zeros((len(x), len(y))), np.empty(len(y))
    for i in range(len(x)):
        gap = out[i]
        dot[:] = 0.0
        for d in range(len(rates)):
            column, here, rate, share = columns[d], x[i, d], 5 * rates[d] ** 2, shares[d]
            if categorical[d]:
                for j in range(len(y)):
                    gap[j] += 0.25 * rate * (column[j] != here)
                    dot[j] += share * (column[j] == here)
            else:
                for j in range(len(y)):
                    gap[j] += rate * (column[j] - here) ** 2
                    dot[j] += 4 * share * (here - 0.5) * (column[j] - 0.5)
        for j in range(len(y)):
            r = math.sqrt(gap[j])
            gap[j] = local * (1 + r + gap[j] / 3) * _decay(r) + level + dot[j] * (slope + curve * dot[j])
    return out


@dataclass(frozen=True)
class Kernel:
    """Matérn 5/2 plus a quadratic trend, around a mean that falls towards the bounds.

    With z = 2x - 1 and dot = Σ shares·z·z', the covariance is
    local·Matérn(|rates·(x - x')|) + level + slope·dot + curve·dot², and the mean is
    offset - Σ falls·(x - middle)². Two different categories are half a range apart.
    """

    categorical: NDArray[np.bool_]  # (settings,)
    rates: Floats  # (settings,) one over each lengthscale
    shares: Floats  # (settings,) each setting's part in the trend
    local: float = 1.0
    level: float = 0.0
    slope: float = 0.0
    curve: float = 0.0
    falls: Floats | float = 0.0  # (settings,)
    middle: Floats | float = 0.5
    offset: float = 0.0

    def mean(self, x: Floats) -> Floats:
        mean: Floats = self.offset - (self.falls * (x - self.middle) ** 2).sum(axis=1)
        return mean

    def covariance(self, x: Floats, y: Floats) -> Floats:
        x, y = np.ascontiguousarray(x), np.ascontiguousarray(y)
        return _covariance(
            x, y, self.categorical, self.rates, self.shares, self.local, self.level, self.slope, self.curve
        )

    def variance(self, x: Floats) -> Floats:
        dot: Floats = np.where(self.categorical, 1, (2 * x - 1) ** 2) @ self.shares
        return self.local + self.level + dot * (self.slope + self.curve * dot)


@dataclass(frozen=True)
class Blend:
    """A weighted sum of independent processes."""

    terms: Sequence[tuple[float, Process]]

    def mean(self, x: Floats) -> Floats:
        return sum((weight * process.mean(x) for weight, process in self.terms), np.zeros(1))

    def covariance(self, x: Floats, y: Floats) -> Floats:
        return sum((weight**2 * process.covariance(x, y) for weight, process in self.terms), np.zeros(1))

    def variance(self, x: Floats) -> Floats:
        return sum((weight**2 * process.variance(x) for weight, process in self.terms), np.zeros(1))


@dataclass(frozen=True)
class Known:
    """A function about which there is no doubt."""

    function: Callable[[Floats], Floats]

    def mean(self, x: Floats) -> Floats:
        return self.function(x)

    def covariance(self, x: Floats, y: Floats) -> Floats:
        return np.zeros((len(x), len(y)))

    def variance(self, x: Floats) -> Floats:
        return np.zeros(len(x))
