"""Elliptical slice sampling (Murray, Adams and MacKay 2010)."""

import math
from collections.abc import Callable

import numpy as np

from dialin.models.posterior import Conditional
from dialin.models.settings import Floats
from dialin.models.talk.features import Features, Problem
from dialin.models.talk.laplace import laplace
from dialin.models.talk.sites import Gaussian, Sites

_SHRINKS = 60
_STRETCHES = 16
_TRUST = (1.0, 1.0, 0.4)  # in the variational sites


def slice_step(
    x: Floats, height: float, nu: Floats, log_likelihood: Callable[[Floats], float], rng: np.random.Generator
) -> tuple[Floats, float]:
    """The next state and its log likelihood, where `nu` is a draw from the zero-mean Gaussian prior of `x`."""
    level, angle = height - rng.standard_exponential(), math.tau * rng.random()
    low, high = angle - math.tau, angle
    for _ in range(_SHRINKS):
        proposed = x * math.cos(angle) + nu * math.sin(angle)
        if (reached := log_likelihood(proposed)) > level:
            return proposed, reached
        low, high = (angle, high) if angle < 0 else (low, angle)
        angle = low + (high - low) * rng.random()
    return x, height


def walk(around: Gaussian, weights: Floats, steps: int, rng: np.random.Generator) -> Floats:
    """The weights after some steps on ellipses drawn from `around`, which need not be the prior.

    The likelihood is divided by the sites, so the chain keeps the exact posterior (Nishihara, Murray and Adams 2014).
    """
    features, looks = around.features, around.utilities.size
    pull = around.sites.slope(around.utilities).ravel()

    def state(offsets: Floats) -> Floats:
        """For (criteria, n, rank) offsets, n rows of the offsets of the utilities, the sites' slope and the weights."""
        parts = offsets @ features.loadings.mT, offsets @ around.bent.mT, offsets
        return np.concatenate([np.hstack(list(part)) for part in parts], axis=1)

    def rest(x: Floats) -> float:
        u = x[:looks]
        values, _ = features.problem.log_likelihoods((around.utilities + u.reshape(features.shape))[None])
        return float(values.sum() - u @ (pull - x[looks : 2 * looks] / 2))

    x = state((weights - around.weights)[:, None])[0]
    height = rest(x)
    for nu in state(rng.standard_normal((len(weights), steps, weights.shape[1])) @ around.roots):
        x, height = slice_step(x, height, nu, rest, rng)
    return np.asarray(around.weights + x[2 * looks :].reshape(weights.shape))


def _move_hypers(problem: Problem, hypers: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """With the weights held, the hyperparameters are one more standard normal vector (Murray and Adams 2010)."""

    def log_likelihood(hypers: Floats) -> float:
        features = Features(problem, hypers)
        return float(problem.log_likelihoods((features.mean + features.spread(weights))[None])[0].sum())

    height = log_likelihood(hypers)
    for _ in range(4):
        hypers, height = slice_step(hypers, height, rng.standard_normal(hypers.shape), log_likelihood, rng)
    return hypers


def elliptical(problem: Problem, rng: np.random.Generator, draws: int = 256) -> list[list[Conditional]]:
    """One criterion and its hyperparameters, on the prior's ellipses, from Laplace's mode."""
    mode = laplace(problem).gaussian
    hypers, weights, components = mode.features.hypers, mode.weights, []
    for _ in range(_STRETCHES + _STRETCHES // 4):
        hypers = _move_hypers(problem, hypers, weights, rng)
        features, states = Features(problem, hypers), []
        prior = Gaussian(features, Sites.flat(features.shape))
        for _ in range(draws // _STRETCHES):
            states.append(weights := walk(prior, weights, 24, rng))
        components.append(features.functions(np.array(states)))
    return components[-_STRETCHES:]


def refine(fit: Gaussian, rng: np.random.Generator, draws: int = 400) -> Floats:
    """(draws, criteria, rank) weights from the exact posterior, on ellipses from a fit and from wider ones."""
    flat = Sites.flat(fit.features.shape)
    guides = [Gaussian(fit.features, flat.towards(fit.sites, trust)) for trust in _TRUST]
    weights, states = fit.weights, []
    for n in range(draws + draws // 8):
        states.append(weights := walk(guides[n % len(guides)], weights, 3, rng))
    return np.array(states[-draws:])
