"""Gaussian posteriors in which a quadratic, or site, stands for each answer's log likelihood.

Laplace's method fits each site at one point, and the variational method over the posterior's own spread.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dialin.models.posterior import Conditional
from dialin.models.settings import Floats
from dialin.models.talk.features import Features, Problem
from dialin.models.talk.gaussian import whitener

_STEPS = 60
_SMALLEST_STEP = 0.02


class Sites(NamedTuple):
    """shift·u - u·curvature·u / 2 for each criterion and question."""

    shift: Floats  # (criteria, questions, width)
    curvature: Floats  # (criteria, questions, width, width)

    @classmethod
    def flat(cls, shape: tuple[int, ...]) -> "Sites":
        return cls(np.zeros(shape), np.zeros((*shape, shape[-1])))

    @classmethod
    def tangent(cls, u: Floats, slope: Floats, curvature: Floats) -> "Sites":
        return cls(slope + np.einsum("...ij,...j->...i", curvature, u), curvature)

    def slope(self, u: Floats) -> Floats:
        slope: Floats = self.shift - np.einsum("...ij,...j->...i", self.curvature, u)
        return slope

    def towards(self, other: "Sites", share: float) -> "Sites":
        return Sites(*(mine + share * (theirs - mine) for mine, theirs in zip(self, other, strict=True)))


class Gaussian:
    """The prior times the sites: for each criterion, weights with a mean and a covariance of root.T @ root."""

    def __init__(self, features: Features, sites: Sites) -> None:
        self.features, self.sites = features, sites
        loadings = features.loadings
        self.bent = (sites.curvature @ loadings.reshape(*features.shape, -1)).reshape(loadings.shape)
        roots, log_scales = zip(*map(whitener, loadings.mT @ self.bent + np.eye(loadings.shape[2])), strict=True)
        self.roots, self.log_volume = np.array(roots), -float(sum(log_scales))
        self.weights = self.times_covariance(features.gather(sites.slope(features.mean)))
        self.utilities = features.mean + features.spread(self.weights)

    def times_covariance(self, vectors: Floats) -> Floats:
        return np.asarray((self.roots.mT @ (self.roots @ vectors[:, :, None]))[:, :, 0])

    @cached_property
    def factors(self) -> Floats:
        """(criteria, questions, width, width) Cholesky factors of each question's covariance."""
        spread = (self.features.loadings @ self.roots.mT).reshape(*self.features.shape, -1)
        return np.linalg.cholesky(spread @ spread.mT + 1e-6 * np.eye(spread.shape[2]))

    def evidence_slopes(self) -> tuple[Floats, Floats]:
        """Of the log integral of the prior times the sites, in the features' mean and loadings."""
        pull = self.sites.slope(self.utilities).reshape(len(self.weights), -1)
        return pull, pull[:, :, None] * self.weights[:, None] - self.bent @ (self.roots.mT @ self.roots)

    @property
    def functions(self) -> list[Conditional]:
        return self.features.functions(self.weights[None], self.roots)


def averaged(problem: Problem, u: Floats, factors: Floats, nodes: Floats) -> tuple[float, Floats, Floats]:
    """The log likelihood, its slope and its curvature, averaged over u + factors @ node.

    The (count, criteria, width) nodes have no mean and unit covariance. The curvature comes from how the slope
    varies over them (Stein's lemma), less any part that bends upwards, as only a choice's can.
    """
    across = nodes.transpose(1, 2, 0)[:, None]
    values, slopes = problem.log_likelihoods(u + np.moveaxis(factors @ across, -1, 0))
    whitened = -factors.mT @ (np.moveaxis(slopes, 0, -1) @ across.mT) / len(nodes)
    # Reading only the lower triangle makes this the exact gradient of the average in the covariance.
    sizes, directions = np.linalg.eigh(whitened, UPLO="L")
    directions = np.linalg.solve(factors.mT, directions)
    curvature = (directions * np.maximum(sizes, 0)[..., None, :]) @ directions.mT
    return float(values.sum()) / len(nodes), slopes.mean(axis=0), curvature


def climb(
    gaussian: Gaussian, assess: Callable[[Gaussian], tuple[float, Sites]], tolerance: float, longest: float = 1.0
) -> tuple[Gaussian, float, Sites]:
    """Move the sites towards those that `assess` asks for while its score rises. Returns its last word too."""
    (score, wanted), step = assess(gaussian), longest
    for _ in range(_STEPS):
        trial = Gaussian(gaussian.features, gaussian.sites.towards(wanted, step))
        reached, next_wanted = assess(trial)
        settled = abs(reached - score) < tolerance * step
        if reached > score:
            gaussian, score, wanted, step = trial, reached, next_wanted, min(1.3 * step, longest)
        else:
            step /= 3
        if settled or step < _SMALLEST_STEP:
            break
    return gaussian, score, wanted
