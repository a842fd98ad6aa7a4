"""The one place where the sampler meets the prior: the Gaussian law of the looks, with the function integrated out.

The function is written as features times standard normal weights. Up to RANK parts this is exact. Beyond that the
features span RANK chosen parts, and what they miss of the others counts as noise (FITC; Snelson and Ghahramani
2006), so that cost grows linearly with the answers.

A comparison says nothing of the common level of its looks, so that level is integrated out too. With looks whitened
as y = (u - mean) / noise, their precision is then I - T Tᵀ - W Wᵀ: T has one unit column for each comparison,
and W one column for each feature.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from dialin.models.answers import Kind
from dialin.models.compiled import compiled
from dialin.models.evidence import Blocks, Ints, Looks
from dialin.models.peak import Peaks, with_reference
from dialin.models.posterior import Conditional, cholesky
from dialin.models.prior import Hypothesis
from dialin.models.settings import Floats

RANK = 128


@dataclass(frozen=True)
class Layout:
    """The looks, with their parts reordered so that those which span the features come first."""

    looks: Looks
    points: Floats
    part: Ints
    rank: int

    @cached_property
    def columns(self) -> Floats:
        return with_reference(self.points)

    @classmethod
    def of(cls, looks: Looks, rank: int = RANK) -> "Layout":
        if len(looks.points) <= rank:
            return cls(looks, looks.points, looks.part, len(looks.points))
        order = _spanning_first(looks.points, _importance(looks), rank)
        return cls(looks, looks.points[order], np.argsort(order)[looks.part], rank)


def _importance(looks: Looks) -> Floats:
    """Detail matters most around parts that did well, and that were shown often."""
    if looks.numbers is not None:
        merit = (np.argsort(np.argsort(looks.numbers)) / len(looks)) ** 4
    else:
        marks = looks.blocks.marks
        merit = np.where(looks.blocks.kinds[looks.block] == Kind.ORDER, 1 / (1 + marks), marks).astype(float)
    return np.bincount(looks.part, 0.25 + merit).astype(float)


@compiled
def _spanning_first(points: Floats, importance: Floats, rank: int) -> Ints:
    """Greedily, the part that is most important and furthest from those already taken."""
    nearest, taken = np.full(len(points), 1e6), np.zeros(len(points), np.bool_)
    for _ in range(rank):
        pick, most = 0, -1.0
        for i in range(len(points)):
            if not taken[i] and importance[i] * nearest[i] > most:
                pick, most = i, importance[i] * nearest[i]
        taken[pick] = True
        for i in range(len(points)):
            gap = 0.0
            for d in range(points.shape[1]):
                gap += (points[i, d] - points[pick, d]) ** 2
            nearest[i] = min(nearest[i], math.sqrt(gap))
    return np.concatenate((np.flatnonzero(taken), np.flatnonzero(~taken)))


@compiled
def _whiten(features: Floats, noise: Floats, part: Ints, blocks: Blocks) -> tuple[Floats, Floats, float]:
    """Each look's features over its noise, less their block's common level; T; and the noise's log determinant."""
    rank = features.shape[1]
    rows, level, common = np.empty((len(part), rank)), np.zeros(len(part)), np.empty(rank)
    log_determinant = 0.0
    for q in range(len(blocks.kinds)):
        a, b = blocks.starts[q], blocks.starts[q + 1]
        common[:] = 0.0
        if blocks.kinds[q] < Kind.PASS:
            total = 0.0
            for i in range(a, b):
                total += 1 / noise[i] ** 2
            log_determinant += math.log(total)
            for i in range(a, b):
                level[i] = 1 / (noise[i] * math.sqrt(total))
                p, weight = part[i], level[i] ** 2
                for k in range(rank):
                    common[k] += weight * features[p, k]
        for i in range(a, b):
            log_determinant += 2 * math.log(noise[i])
            p, weight = part[i], 1 / noise[i]
            for k in range(rank):
                rows[i, k] = weight * (features[p, k] - common[k])
    return rows, level, log_determinant


@compiled
def _log_density(y: Floats, rows: Floats, level: Floats, starts: Ints, factor: Floats) -> float:
    energy, solved = 0.0, np.zeros(len(factor))
    for q in range(len(starts) - 1):
        common = 0.0
        for i in range(starts[q], starts[q + 1]):
            common += level[i] * y[i]
            energy += y[i] ** 2
            for k in range(len(solved)):
                solved[k] += rows[i, k] * y[i]
        energy -= common**2
    for k in range(len(solved)):
        rest = solved[k]
        for j in range(k):
            rest -= factor[k, j] * solved[j]
        solved[k] = rest / factor[k, k]
        energy += 2 * math.log(factor[k, k]) - solved[k] ** 2
    return -energy / 2


def _over(matrix: Floats, factor: Floats) -> Floats:
    """matrix @ inv(factor).T, for a lower triangular factor."""
    solved: Floats = blas.dtrsm(1.0, factor.T, matrix.T, lower=0, trans_a=1).T
    return solved


class Solver:
    """The law of one function's looks under one hypothesis."""

    def __init__(self, layout: Layout, hypothesis: Hypothesis) -> None:
        self.layout, self.hypothesis = layout, hypothesis
        process, part_noise = hypothesis.process, hypothesis.part_noise
        points, rank = layout.points, layout.rank
        self.noise = hypothesis.look_noise * layout.looks.blur * layout.looks.crowd**hypothesis.crowding
        gram = process.covariance(points[:rank], points[:rank])
        gram.flat[:: rank + 1] += part_noise**2
        self._prior_factor = self.features = cholesky(gram, 1e-10)
        if rank < len(points):
            others = _over(process.covariance(points[rank:], points[:rank]), self._prior_factor)
            self.features = np.concatenate([self._prior_factor, others])
            missed = process.variance(points) + part_noise**2 - np.einsum("ij,ij->i", self.features, self.features)
            self.noise = np.sqrt(self.noise**2 + np.maximum(missed, 0)[layout.part])
        self.mean = process.mean(points)[layout.part]
        self._rows, self.level, self._log_noise = _whiten(self.features, self.noise, layout.part, layout.looks.blocks)
        precision = self._rows.T @ self._rows
        precision.flat[:: rank + 1] += 1
        self._factor = cholesky(precision)

    def log_density(self, u: Floats) -> float:
        """Of the looks, up to a constant that no hypothesis changes."""
        y, starts = (u - self.mean) / self.noise, self.layout.looks.blocks.starts
        return _log_density(y, self._rows, self.level, starts, self._factor) - self._log_noise / 2

    @cached_property
    def loadings(self) -> Floats:
        """W, (looks, rank)."""
        return _over(self._rows, self._factor)

    def conditional(self, draws: Floats, peaks: Peaks | None = None) -> Conditional:
        """The function given each of (draws, looks) looks, from which the peaks have been taken."""
        unmix = lapack.dtrtri(self._prior_factor.T, lower=0)[0].T
        spread = _over(unmix.T, self._factor)
        weights = ((draws - self.mean) / self.noise) @ self.loadings @ spread.T
        process, look_noise, part_noise, *_ = self.hypothesis
        basis = self.layout.points[: self.layout.rank]
        return Conditional(process, basis, weights, unmix.T @ unmix - spread @ spread.T, look_noise, part_noise, peaks)
