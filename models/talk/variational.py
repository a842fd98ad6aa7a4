"""The Gaussian with the highest evidence lower bound, by natural gradients (Khan and Lin 2017).

Each criterion has a full covariance, and the criteria are independent of each other.
"""

import functools

import numpy as np
from scipy.optimize import minimize
from scipy.stats import qmc

from dialin.models.settings import Floats
from dialin.models.talk.features import Features, Problem
from dialin.models.talk.gaussian import whitener
from dialin.models.talk.hyperparameters import most_probable, starting_points
from dialin.models.talk.sites import Gaussian, Sites, averaged, climb

TOLERANCE = 1e-3  # of the bound, for each answer

_STARTS = 4  # for each roughness
_BLUR = 3.0  # how many times noisier the operator is taken to be while peaks are sought


@functools.cache
def _nodes(criteria: int, width: int) -> Floats:
    """Mirrored quasi-random normal points, with exact first and second moments."""
    size = criteria * width
    count = max(32 if criteria > 1 else 64, 1 << size.bit_length())
    half = qmc.MultivariateNormalQMC(np.zeros(size), rng=0).random(count)
    half = half @ whitener(half.T @ half / count)[0].T
    return np.concatenate([half, -half]).reshape(-1, criteria, width)


class Variational:
    def __init__(self, problem: Problem, hypers: Floats, sites: Sites) -> None:
        self.problem = problem
        start = Gaussian(Features(problem, hypers), sites)
        self.gaussian, self.log_evidence, _ = climb(start, self._bound, TOLERANCE * len(problem.answer), longest=0.7)

    def _bound(self, gaussian: Gaussian) -> tuple[float, Sites]:
        u, weights = gaussian.utilities, gaussian.weights
        value, slope, curvature = averaged(self.problem, u, gaussian.factors, _nodes(len(u), u.shape[-1]))
        divergence = float((gaussian.roots**2).sum() + (weights**2).sum() - weights.size) / 2 - gaussian.log_volume
        return value - divergence, Sites.tangent(u, slope, curvature)

    def slope(self) -> Floats:
        return self.gaussian.features.slope(*self.gaussian.evidence_slopes())


def _peak(features: Features, weights: Floats, steps: int) -> tuple[float, Floats]:
    """The height and the weights after a climb on the blurred posterior."""

    def depth(flat: Floats) -> tuple[float, Floats]:
        u = features.mean + features.spread(flat.reshape(weights.shape))
        values, slopes = features.problem.log_likelihoods(u[None] / _BLUR)
        return float(flat @ flat / 2 - values.sum()), flat - features.gather(slopes[0]).ravel() / _BLUR

    found = minimize(depth, weights.ravel(), jac=True, method="L-BFGS-B", options={"maxfun": steps, "ftol": 1e-5})
    return -float(found.fun), found.x.reshape(weights.shape)


def _start(problem: Problem, criteria: int, rng: np.random.Generator) -> tuple[Floats, Sites]:
    """Which part leads on which criterion is a many-peaked question, so quick climbs from random starts race."""
    race = []
    for hyper in starting_points(problem.family):
        features = Features(problem, np.tile(hyper, (criteria, 1)))
        for _ in range(_STARTS if criteria > 1 else 1):
            race.append((*_peak(features, rng.normal(0, 0.3, (criteria, len(problem.basis))), 30), features))
    race.sort(key=lambda entry: -entry[0])
    finals = [(*_peak(features, weights, 100), features) for _, weights, features in race[:3]]
    _, weights, features = max(finals, key=lambda entry: entry[0])
    u = (features.mean + features.spread(weights)) / _BLUR
    curvature = averaged(problem, u, np.eye(u.shape[-1])[None, None], _nodes(criteria, u.shape[-1]))[2]
    slope = problem.log_likelihoods(u[None])[1][0]
    return features.hypers, Sites.tangent(_BLUR * u, slope / _BLUR, curvature / _BLUR**2)


def variational(problem: Problem, criteria: int, rng: np.random.Generator) -> Variational:
    hypers, sites = _start(problem, criteria, rng)

    def fit(hypers: Floats, start: Variational | None) -> Variational:
        return Variational(problem, hypers, start.gaussian.sites if start else sites)

    return most_probable(fit, [hypers])
