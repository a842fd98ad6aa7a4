"""Parts to make while there is nothing to go on."""

import itertools
import math
from typing import Literal

import numpy as np

from dialin.models.region import Region, distinct
from dialin.models.settings import Floats

Design = Literal["space-filling", "factorial"]

MOST_FACTORIAL = 100_000


def space_filling(region: Region, count: int, taken: Floats, rng: np.random.Generator) -> Floats:
    """`count` points, or all that there are, well apart from each other and from `taken`, but clear of the bounds."""
    categorical = region.job.inputs.categorical
    pool = region.scattered(32 * count + 200, rng)
    inside = region.admit(np.where(categorical, pool, 0.5 + (pool - 0.5) * 0.8))
    inside, pool = distinct(inside, taken), distinct(pool, taken)
    pool = inside if len(inside) > 4 * count else pool
    nearest = np.full(len(pool), np.inf)
    picked: list[int] = []
    taken = taken[-200:]
    for n in range(len(taken) + min(count, len(pool))):
        if n >= len(taken):
            nearest[picked] = -1
            # Not the very furthest, which would always be a corner.
            picked.append(int(np.argsort(nearest)[-1 - (len(pool) - len(picked)) // 10]))
        point = taken[n] if n < len(taken) else pool[picked[-1]]
        nearest = np.minimum(nearest, (np.where(categorical, 0.5 * (pool != point), pool - point) ** 2).sum(axis=1))
    return pool[picked]


def factorial(region: Region, levels: int, rng: np.random.Generator) -> Floats:
    """Every allowed combination of all categories and `levels` even steps of each number, in random order."""
    space = region.job.space
    axes = []
    for setting, categorical in zip(space.settings.values(), space.categorical, strict=True):
        count = int(setting.count if categorical else min(setting.count, levels))
        if count == setting.count:
            axes.append(setting.to_unit(np.array([setting.read(value, "") for value in setting.values()])))
        else:
            axes.append(np.linspace(0, 1, count))
    if (total := math.prod(map(len, axes))) > MOST_FACTORIAL:
        raise ValueError(f"that factorial design has {total} recipes, and the limit is {MOST_FACTORIAL}")
    return distinct(region.admit(rng.permutation(np.array(list(itertools.product(*axes))))))
