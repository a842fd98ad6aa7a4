"""The exact posterior for numbers, labels and preferences: a skew Gaussian process (Benavoli, Azzimonti and Piga 2021).

Given the numbers, the margins are a Gaussian truncated to be positive, and given the margins the function is Gaussian.
The margins are drawn without rejection by linear elliptical slice sampling (Gessner, Kanjilal and Hennig 2020).
"""

import math

import numpy as np

from dialin.models.compiled import compiled, inner
from dialin.models.posterior import Conditional
from dialin.models.settings import Floats
from dialin.models.talk.ep import expectation_propagation
from dialin.models.talk.gaussian import whitener
from dialin.models.talk.readings import Readings

_GROUP = 4
_SWEEPS = 16  # between two draws


@inner
def _slide(x: Floats, centre: Floats, nu: Floats, uniform: float, arcs: Floats) -> None:
    """Move x to a uniform angle among those where centre + (x - centre) cos θ + ν sin θ is positive throughout."""
    count = 0
    for i in range(len(x)):
        r = math.sqrt((x[i] - centre[i]) ** 2 + nu[i] ** 2)
        if r > centre[i]:
            middle, reach = math.atan2(nu[i], x[i] - centre[i]), math.acos(min(-centre[i] / r, 1.0))
            n = count  # the barred arcs, kept in order of their starts; none covers θ = 0
            while n and arcs[n - 1, 0] > middle + reach:
                arcs[n, 0], arcs[n, 1], n = arcs[n - 1, 0], arcs[n - 1, 1], n - 1
            arcs[n, 0], arcs[n, 1], count = middle + reach, middle - reach + math.tau, count + 1
    arcs[count, 0] = arcs[count, 1] = math.tau
    free, angle = 0.0, 0.0
    for n in range(count + 1):
        free, angle = free + max(arcs[n, 0] - angle, 0.0), max(angle, arcs[n, 1])
    left, angle = uniform * free, 0.0
    for n in range(count + 1):
        if left <= arcs[n, 0] - angle:
            break
        left, angle = left - max(arcs[n, 0] - angle, 0.0), max(angle, arcs[n, 1])
    cos, sin = math.cos(angle + left), math.sin(angle + left)
    for i in range(len(x)):
        x[i] = max(centre[i] + (x[i] - centre[i]) * cos + nu[i] * sin, 1e-12)


@compiled
def _sweep(
    x: Floats, mean: Floats, precision: Floats, spreads: Floats, whole: Floats, noise: Floats, uniforms: Floats
) -> None:
    """For each row of `whole`, one step on all the margins and one on each small group given the rest.

    Steps on all margins shrink as there are more of them; the groups keep the chain moving.
    """
    arcs, pull, centre = np.empty((len(x) + 1, 2)), np.empty(_GROUP), np.empty(_GROUP)
    for s in range(len(whole)):
        _slide(x, mean, whole[s], uniforms[s, -1], arcs)
        for g in range(len(spreads)):
            a, b = g * _GROUP, min((g + 1) * _GROUP, len(x))
            for i in range(b - a):
                total = 0.0
                for j in range(len(x)):
                    total += precision[a + i, j] * (x[j] - mean[j])
                pull[i] = total
            for i in range(b - a):
                centre[i] = x[a + i]
                for j in range(b - a):
                    centre[i] -= spreads[g, i, j] * pull[j]
            _slide(x[a:b], centre, noise[s, g], uniforms[s, g], arcs)


def positive_draws(mean: Floats, precision: Floats, start: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """(draws, n) states of a chain on a Gaussian that is truncated to be positive, after a quarter as many unused."""
    size, groups = len(mean), -(-len(mean) // _GROUP)
    padded = np.eye(groups * _GROUP)
    padded[:size, :size] = precision
    spreads = np.linalg.inv(np.einsum("gigj->gij", padded.reshape(groups, _GROUP, groups, _GROUP)))
    factors, (root, _) = np.linalg.cholesky(spreads), whitener(precision.copy())
    x, precision, states = np.maximum(start, 1e-9), np.ascontiguousarray(precision), []
    for _ in range(draws + draws // 4):
        whole = rng.standard_normal((_SWEEPS, size)) @ root
        noise = np.einsum("gij,sgj->sgi", factors, rng.standard_normal((_SWEEPS, groups, _GROUP)), order="C")
        _sweep(x, mean, precision, spreads, whole, noise, rng.random((_SWEEPS, groups + 1)))
        states.append(x.copy())
    return np.array(states[-draws:])


def skew(readings: Readings, rng: np.random.Generator, draws: int = 256) -> Conditional:
    """EP starts the chain, and learns hyperparameters by its estimate of the evidence, an orthant probability."""
    fit, known = expectation_propagation(readings), len(readings.numbers)
    mean, covariance = fit.law
    whiten, _ = whitener(covariance.copy())
    precision, surprise = whiten.T @ whiten, readings.numbers - mean[:known]
    among = precision[known:, known:]
    given_numbers = mean[known:] - np.linalg.solve(among, precision[known:, :known] @ surprise)
    margins = positive_draws(given_numbers, among, (mean + covariance @ fit.pull)[known:], draws, rng)
    return readings.conditional(fit.hyper, np.c_[np.tile(surprise, (draws, 1)), margins - mean[known:]], precision)
