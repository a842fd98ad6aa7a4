"""Metropolis moves of a peak's shape given the looks, with the rest of the function integrated out."""

import math

import numpy as np

from dialin.models.compiled import compiled, inner
from dialin.models.engine.moves import Law, add, dot
from dialin.models.evidence import Ints
from dialin.models.peak import DIRECTIONS, REFERENCE, SCALARS, PeakPrior, rise
from dialin.models.settings import Floats


@inner
def _energy(
    heights: Floats, y: Floats, part: Ints, starts: Ints, law: Law, e: int, loadings: Floats, explained: Floats
) -> float:
    """Twice the negative log density of the whitened looks `y` less the peak. `explained` is Wᵀy, and scratch."""
    energy, noise, level = 0.0, law.noise[e], law.level[e]
    for q in range(len(starts) - 1):
        common = 0.0
        for i in range(starts[q], starts[q + 1]):
            rest = y[i] - heights[REFERENCE + part[i]] / noise[i]
            energy += rest**2
            common += level[i] * rest
        energy -= common**2
    for k in range(len(loadings)):
        energy -= (explained[k] - dot(loadings[k], heights[REFERENCE:])) ** 2
    return energy


@inner
def _pick(settings: int) -> tuple[int, int]:
    """A run of the shape to move: most often the summit along one setting, sometimes a whole direction."""
    roll, d = np.random.random(), np.random.randint(settings)
    if roll < 0.4:
        return d, 1
    if roll < 0.45:
        return 0, settings
    if roll < 0.55:
        return settings + d, 1
    if roll < 0.7:
        return (2 + DIRECTIONS) * settings + np.random.randint(SCALARS), 1
    direction = (2 + int(DIRECTIONS * np.random.random() ** 2)) * settings
    return (direction + d, 1) if roll < 0.9 else (direction, settings)


@compiled
def reshape(
    shape: Floats,
    prior: PeakPrior,
    columns: Floats,
    part: Ints,
    starts: Ints,
    u: Floats,
    law: Law,
    e: int,
    proposals: int,
    seed: int,
) -> None:
    """Move criterion e's `shape` in place, and the law's mean with it. Steps keep the prior (Cotter et al. 2013)."""
    np.random.seed(seed)
    n, rank = columns.shape[1], law.loadings.shape[2]
    heights, trial, scratch, before = np.empty(n), np.empty(n), np.empty((4, n)), shape.copy()
    rise(shape, prior, columns, heights, scratch)
    y, by_part, explained = np.empty(len(part)), np.zeros((n - REFERENCE, rank)), np.zeros(rank)
    for i in range(len(part)):
        law.mean[e, i] -= heights[REFERENCE + part[i]]
        y[i] = (u[e, i] - law.mean[e, i]) / law.noise[e, i]
        add(by_part[part[i]], 1 / law.noise[e, i], law.loadings[e, i])
        add(explained, y[i], law.loadings[e, i])
    loadings = np.ascontiguousarray(by_part.T)
    energy = _energy(heights, y, part, starts, law, e, loadings, explained)
    decades = 0.6 + 0.4 * math.log10(len(part))
    for _ in range(proposals):
        first, count = _pick(len(columns))
        step = 10 ** (-decades * np.random.random())
        for k in range(first, first + count):
            before[k] = shape[k]
            shape[k] = math.sqrt(1 - step**2) * shape[k] + step * np.random.standard_normal()
        rise(shape, prior, columns, trial, scratch)
        proposed = _energy(trial, y, part, starts, law, e, loadings, explained)
        if proposed + 2 * math.log(1 - np.random.random()) < energy:
            heights, trial, energy = trial, heights, proposed
        else:
            for k in range(first, first + count):
                shape[k] = before[k]
    for i in range(len(part)):
        law.mean[e, i] += heights[REFERENCE + part[i]]
