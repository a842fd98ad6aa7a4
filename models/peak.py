"""One peak of unknown place, shape and slant: the part of a utility that makes a machine worth dialling in.

With δ the weighted offsets from the summit, t = |δ|² + ridge²·Σ (direction·δ)², scaled to a mean of 1, and
q = t / (1 + sharp·√t), the peak falls as q·(1 + flat·q/4) / (1 + flat·q/2)², plus a gentle multiple of |δ|².
So it is anything from a bowl to a cone, a ridge, or a bump on level ground. Its shape is a vector that is standard
normal under the prior.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dialin.models.compiled import compiled, inner
from dialin.models.settings import Floats

REFERENCE = 64  # points over which a peak is scaled to its height
DIRECTIONS = 3
SCALARS = 5
_SPREAD = 0.18  # of the summit around where it is expected
_TAIL = 0.25


class PeakPrior(NamedTuple):
    height: float  # its standard deviation over the space
    widths: Floats  # (settings,) how much each matters; 0 for those without an order
    middle: Floats  # (settings,) where the summit is expected


def shape_size(settings: int) -> int:
    """A summit, a width and each direction for every setting, then the scalars."""
    return (2 + DIRECTIONS) * settings + SCALARS


@functools.cache
def _reference(settings: int) -> Floats:
    return (np.random.default_rng(0).random((settings, REFERENCE)).argsort(axis=1) + 0.5) / REFERENCE


def with_reference(x: Floats) -> Floats:
    """(settings, REFERENCE + n), the form in which `rise` takes points."""
    return np.ascontiguousarray(np.concatenate([_reference(x.shape[1]), x.T], axis=1))


@inner
def _stretched(z: float) -> float:
    """With heavy tails, since a setting whose best value is beyond a bound is common."""
    return z * (1 + _TAIL * z * z)


@inner
def _mean(values: Floats) -> float:
    total = 0.0
    for j in range(REFERENCE):
        total += values[j]
    return total / REFERENCE


@inner
def rise(shape: Floats, prior: PeakPrior, columns: Floats, out: Floats, scratch: Floats) -> None:
    """Fill `out` with the peak's height at each of `columns`. `scratch` is (4, n)."""
    settings, n = columns.shape
    bowl, first, second, third = scratch[0], scratch[1], scratch[2], scratch[3]
    for j in range(n):
        bowl[j] = first[j] = second[j] = third[j] = 0.0
    for d in range(settings):
        summit, width = (
            prior.middle[d] + _SPREAD * _stretched(shape[d]),
            prior.widths[d] * math.exp(0.3 * shape[settings + d]),
        )
        a, b, c = shape[2 * settings + d], shape[3 * settings + d], shape[4 * settings + d]
        column = columns[d]
        for j in range(n):
            offset = width * (column[j] - summit)
            bowl[j] += offset * offset
            first[j] += a * offset
            second[j] += b * offset
            third[j] += c * offset
    ridge, sharp = (0.5 * math.exp(shape[-1])) ** 2, 0.7 * math.exp(1.3 * shape[-2])
    flat, gentle = 1.5 * math.exp(1.4 * shape[-3]), 0.1 * math.exp(1.2 * shape[-4]) / _mean(bowl)
    for j in range(n):
        out[j] = bowl[j] + ridge * first[j] ** 2 + min(ridge, 0.3) * (0.6 * second[j] ** 2 + 0.4 * third[j] ** 2)
    unit, depth = 1 / _mean(out), (1 + sharp + flat / 2) ** 2 / (1 + sharp + flat / 4)
    for j in range(n):
        t = out[j] * unit
        over, knee = 1 + sharp * math.sqrt(t), flat * t / 4
        out[j] = -depth * t * (over + knee) / (over + 2 * knee) ** 2 - gentle * bowl[j]
    level = _mean(out)
    for j in range(REFERENCE):
        first[j] = (out[j] - level) ** 2
    scale = prior.height * math.exp(0.2 * shape[-5]) / math.sqrt(_mean(first))
    for j in range(n):
        out[j] = (out[j] - level) * scale


@compiled
def _heights(shapes: Floats, prior: PeakPrior, columns: Floats) -> Floats:
    out, scratch = np.empty((len(shapes), columns.shape[1])), np.empty((4, columns.shape[1]))
    for s in range(len(shapes)):
        rise(shapes[s], prior, columns, out[s], scratch)
    return out


@dataclass(frozen=True)
class Peaks:
    prior: PeakPrior
    shapes: Floats  # (draws, shape)

    def heights(self, x: Floats) -> Floats:
        """(draws, n)"""
        return _heights(np.ascontiguousarray(self.shapes), self.prior, with_reference(x))[:, REFERENCE:]

    @property
    def summits(self) -> Floats:
        """(draws, settings), which may be outside the bounds."""
        z = self.shapes[:, : len(self.prior.widths)]
        return self.prior.middle + _SPREAD * z * (1 + _TAIL * z * z)
