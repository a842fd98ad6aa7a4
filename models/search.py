"""Finding, among all allowed recipes, the few that are worth a close look."""

from collections.abc import Callable

import numpy as np

from dialin.models.acquisition import gated, improvement, worth
from dialin.models.beliefs import Beliefs
from dialin.models.evidence import Ints
from dialin.models.region import Region, distinct
from dialin.models.settings import Floats

_ROUGH = 5  # components of a posterior that are enough to sift with
_MOST_SIFTED = 1000


def _rough_worth(beliefs: Beliefs, x: Floats, rng: np.random.Generator) -> Floats:
    return gated(worth(beliefs.thinned(_ROUGH).draw(x, 160, rng, joint=False), rng), beliefs, x, rng, joint=False)


def leaders(beliefs: Beliefs, points: Floats, count: int, rng: np.random.Generator) -> Ints:
    """The rows that are most likely best for some taste, the likeliest first."""
    if not len(points):
        return np.zeros(0, np.int64)
    if beliefs.single and not beliefs.gates:
        return np.argsort(-beliefs.main.thinned(_ROUGH).mean(points)[0])[:count]
    worths = _rough_worth(beliefs, points, rng)
    return np.lexsort((-worths.mean(axis=0), -np.bincount(worths.argmax(axis=1), minlength=len(points))))[:count]


def climb(
    region: Region, score: Callable[[Floats], Floats], pool: Floats, rounds: int, rng: np.random.Generator
) -> Floats:
    """Points near the highest score, the best first, by an evolution strategy from the pool."""
    for width in np.geomspace(0.15, 0.02, rounds):
        top = pool[np.argsort(-score(pool))[:5]]
        middle = region.admit(top.mean(axis=0, keepdims=True))
        pool = distinct(np.concatenate([top, middle, region.around(top, 120, (width / 3, width), rng)]))
    return pool[np.argsort(-score(pool))]


def seeds(region: Region, beliefs: Beliefs, made: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Places to search from: the best parts so far, the summits that the model expects, and some at random."""
    today = region.job.for_today(region.job.settings_of(made))
    summits = beliefs.summits()
    best = today[leaders(beliefs, today, count, rng)]
    if len(summits):
        summits = summits[rng.permutation(len(summits))[:100]]
        unordered = region.job.inputs.categorical
        like = best[rng.integers(len(best), size=len(summits))] if len(best) else rng.random(summits.shape)
        summits = np.where(unordered, like, summits)
    return distinct(np.concatenate([region.admit(np.concatenate([best, summits])), region.scattered(150, rng)]))


def shortlist(
    region: Region, beliefs: Beliefs, made: Floats, spent: Floats, size: int, rng: np.random.Generator
) -> Floats:
    """Up to `size` points, none of them in `spent`, that could well improve on the best. The likeliest is first."""
    pool = seeds(region, beliefs, made, 16, rng)
    if beliefs.single and not beliefs.gates:
        rough = beliefs.main.thinned(_ROUGH)
        best = climb(region, lambda x: rough.mean(x)[0] + 2 * np.log(beliefs.chance_made(x) + 1e-9), pool, 3, rng)[:1]
        centres = np.concatenate([best, best, best, best, pool[:8]])
    else:
        best = pool[leaders(beliefs, pool, 6, rng)]
        centres = np.concatenate([best, pool[:16]])
    near = region.around(centres, size // 5, (0.03, 0.2), rng)
    pool = np.concatenate([pool, region.around(centres, 250, (0.05, 0.4), rng)])
    for last in (False, True):
        pool = distinct(pool, spent)
        if len(pool) <= size:
            break
        worths = _rough_worth(beliefs, np.concatenate([best, pool]), rng)
        promise = improvement(worths, worths[:, : len(best)].max(axis=1))[len(best) :] * beliefs.chance_made(pool) ** 2
        # The noise keeps the list varied.
        pool = pool[np.argsort(-np.log(promise + 1e-9) - 0.4 * rng.gumbel(size=len(pool)))]
        if not last:
            pool = np.concatenate([pool[:size], region.around(pool[:24], 200, (0.03, 0.2), rng)])
    return distinct(np.concatenate([best, near, pool]), spent)[:size]
