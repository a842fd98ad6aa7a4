"""Laplace's approximation: a Gaussian at the posterior's mode (Chu and Ghahramani 2005)."""

import math

import numpy as np

from dialin.models.settings import Floats
from dialin.models.talk.features import Features, Problem
from dialin.models.talk.hyperparameters import most_probable, starting_points
from dialin.models.talk.sites import Gaussian, Sites, averaged, climb

_NEAR = 1e-3  # for differences of the likelihood's gradient


class Laplace:
    def __init__(self, problem: Problem, hypers: Floats, start: "Laplace | None" = None) -> None:
        self.problem, features = problem, Features(problem, hypers)
        width = problem.shape[1]
        self._nodes = math.sqrt(width) * np.concatenate([np.eye(width), -np.eye(width)])[:, None]
        sites = start.gaussian.sites if start else Sites.flat(features.shape)
        _, height, sites = climb(Gaussian(features, sites), self._newton, tolerance=1e-6)
        self.gaussian: Gaussian = Gaussian(features, sites)
        self.log_evidence = height + self.gaussian.log_volume

    def _newton(self, gaussian: Gaussian) -> tuple[float, Sites]:
        u = gaussian.utilities
        value, slope, curvature = averaged(self.problem, u, _NEAR * np.eye(u.shape[-1])[None, None], self._nodes)
        return value - float((gaussian.weights**2).sum()) / 2, Sites.tangent(u, slope, curvature)

    def slope(self) -> Floats:
        """The mode moves with the prior, and the curvature with the mode (Rasmussen and Williams 2006, 5.5.1)."""
        gaussian, near = self.gaussian, 10 * _NEAR
        u, features = gaussian.utilities, gaussian.features
        around = averaged(self.problem, u, near * gaussian.factors, self._nodes)[1]
        in_mode = (around - self.problem.log_likelihoods(u[None])[1][0]) / near**2
        moved = gaussian.times_covariance(features.gather(in_mode))
        extra = in_mode.reshape(1, -1) - (gaussian.bent @ moved[:, :, None])[:, :, 0]
        pull, in_loadings = gaussian.evidence_slopes()
        in_loadings += extra[:, :, None] * gaussian.weights[:, None] + pull[:, :, None] * moved[:, None]
        return features.slope(pull + extra, in_loadings)


def laplace(problem: Problem) -> Laplace:
    starts = [hyper[None] for hyper in starting_points(problem.family)]
    return most_probable(lambda hypers, start: Laplace(problem, hypers, start), starts)
