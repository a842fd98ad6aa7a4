"""What a recipe is worth to an operator whose taste is unknown, and the classical rules for choosing the next ones."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from dialin.models.beliefs import Beliefs
from dialin.models.compiled import compiled
from dialin.models.settings import Floats

Acquisition = Literal["learning", "eubo", "ei", "ucb", "thompson"]

LEAST_SPREAD = 0.05  # a function that is flatter than this is not stretched any further
_CONFIDENCE = 2.0  # standard deviations, in the upper confidence bound


def tastes(criteria: int, count: int, rng: np.random.Generator) -> Floats:
    """(count, criteria, 1) random weights with a mean of 1."""
    return criteria * rng.dirichlet(np.ones(criteria), count)[:, :, None]


def standardised(typical: Floats, f: Floats) -> Floats:
    """Comparisons fix neither a zero nor a unit, so each draw gets those of its own values at typical recipes."""
    centred: Floats = f - typical.mean(axis=2, keepdims=True)
    centred /= np.maximum(typical.std(axis=2, keepdims=True), LEAST_SPREAD)
    return centred


def standard_utilities(
    beliefs: Beliefs, typical: Floats, x: Floats, count: int, rng: np.random.Generator
) -> list[Floats]:
    draws = beliefs.draw(np.concatenate([typical, x]), count, rng)
    return [standardised(*np.split(f, [len(typical)], axis=2)) for f in draws]


def worth(utilities: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """(draws, n) from (draws, criteria, n) arrays: each draw seen through a random Chebyshev weighting.

    Unlike a weighted sum, this can prefer any point of the Pareto front (Paria, Kandasamy and Póczos 2019).
    """
    each = []
    for f in utilities:
        ideal = f.max(axis=2) if f.shape[1] > 1 else np.zeros(f.shape[:2])
        each.append(_weakest(np.ascontiguousarray(f), ideal, tastes(f.shape[1], len(f), rng)))
    return np.concatenate(each)


@compiled
def _weakest(f: Floats, ideal: Floats, weights: Floats) -> Floats:
    draws, criteria, n = f.shape
    out = np.full((draws, n), np.inf)
    for s in range(draws):
        for e in range(criteria):
            weight, best, values, least = weights[s, e, 0], ideal[s, e], f[s, e], out[s]
            for j in range(n):
                short = weight * (values[j] - best)
                least[j] = short if short < least[j] else least[j]
    return out


def gated(worths: Floats, beliefs: Beliefs, x: Floats, rng: np.random.Generator, joint: bool = True) -> Floats:
    """In each draw, a recipe that is not acceptable is worth less than any that is."""
    if not beliefs.gates:
        return worths
    acceptable = beliefs.draw_acceptable(x, len(worths), rng, joint)
    return np.where(acceptable, worths, worths.min(axis=1, keepdims=True) - 0.5)


@compiled
def improvement(draws: Floats, baseline: Floats) -> Floats:
    """(n,) the mean amount by which each column of (draws, n) exceeds the (draws,) baseline."""
    total = np.zeros(draws.shape[1])
    for s in range(len(draws)):
        for j in range(len(total)):
            total[j] += max(draws[s, j] - baseline[s], 0.0)
    return total / len(draws)


def pick(
    rule: Acquisition, draws: Floats, known: int, count: int, weight: Floats, rng: np.random.Generator
) -> list[int]:
    """A batch from the columns of (draws, n) worths after the first `known`, whose merit `weight` scales.

    Each part is chosen for what it adds, draw by draw, to the best of those before it (Wilson et al. 2018).
    """
    if known and rule in ("ei", "ucb"):  # comparisons leave the common level open, which would pass for promise
        draws = draws - draws[:, :known].mean(axis=1, keepdims=True)
    means, fresh = draws.mean(axis=0), np.ascontiguousarray(draws[:, known:])
    baseline = draws.min(axis=1)
    if rule == "eubo" and known:
        baseline = draws[:, :known].max(axis=1)
    elif rule == "ei":
        baseline = np.full(len(draws), means[: known or None].max())
    elif rule == "ucb":
        fresh = means[known:] + _CONFIDENCE * np.sqrt(np.pi / 2) * np.abs(fresh - means[known:])
    tie_break = 1e-12 * np.exp(np.tanh(means[known:] - means.max()))
    picked: list[int] = []
    for _ in range(min(count, fresh.shape[1])):
        if rule == "thompson":
            value = fresh[rng.integers(len(fresh))] + np.log(weight + 1e-300)
        else:
            value = weight * (improvement(fresh, baseline) + tie_break)
        value[picked] = -np.inf
        picked.append(int(value.argmax()))
        baseline = np.maximum(baseline, fresh[:, picked[-1]])
    return [known + column for column in picked]
