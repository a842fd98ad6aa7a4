"""The recipes to recommend: the best that are safely acceptable, spread over the trade-offs if there are any."""

import numpy as np

from dialin.models import search
from dialin.models.acquisition import improvement, pick, standard_utilities, worth
from dialin.models.beliefs import Beliefs
from dialin.models.region import Region, distinct
from dialin.models.settings import Floats

SAFE = 0.9  # the chance that a part from a recommended recipe is acceptable
_PENALTY = 30.0  # in standard deviations of utility, for each unit of chance below that
_BEATEN = 0.3  # standard deviations by which a recipe may trail another on every objective


def _risk(beliefs: Beliefs, x: Floats) -> Floats:
    return _PENALTY * np.maximum(SAFE - beliefs.chance_acceptable(x), 0)


def _gamble(draws: list[Floats], risk: Floats) -> Floats | float:
    """A recipe that is expected to be beaten all round can add to a set by its uncertainty, but it is no trade-off."""
    mean = max(draws, key=len).mean(axis=0)
    if len(mean) == 1:
        return 0.0
    leads = (mean[:, :, None] - mean[:, None]).min(axis=0) - risk[:, None]
    return np.asarray(3 * np.maximum(leads.max(axis=0) - _BEATEN, 0))


def recommend(region: Region, beliefs: Beliefs, made: Floats, count: int, rng: np.random.Generator) -> Floats:
    pool = search.seeds(region, beliefs, made, 32, rng)
    if beliefs.single:
        ranked = search.climb(region, lambda x: beliefs.main.mean(x)[0] - _risk(beliefs, x), pool, 8, rng)
        if count == 1:
            return ranked[:1]
        return _spread(region, beliefs, np.concatenate([ranked[:1], pool]), count, 1, rng)
    return _spread(region, beliefs, pool, count, 0, rng)


def _spread(region: Region, beliefs: Beliefs, pool: Floats, count: int, fixed: int, rng: np.random.Generator) -> Floats:
    """The set whose best member is expected to be worth most, among those that start with the pool's first `fixed`."""
    x = distinct(np.concatenate([pool[: 200 + count], region.around(pool[:32], 100 + count, (0.03, 0.3), rng)]))
    for width in np.geomspace(0.2, 0.06, 4):
        draws, risk = standard_utilities(beliefs, region.job.typical, x, 1500, rng), _risk(beliefs, x)
        worths = np.concatenate([worth(draws, rng) for _ in range(3)]) - risk - _gamble(draws, risk)
        picked = [*range(fixed), *pick("eubo", worths, fixed, count - fixed, np.ones(len(x) - fixed), rng)]
        for n in range(fixed, len(picked) if 1 < len(picked) <= 12 else 0):
            others = picked[:n] + picked[n + 1 :]
            gains = improvement(worths, worths[:, others].max(axis=1))
            gains[others] = -1
            picked[n] = int(gains.argmax())
        picked[fixed:] = sorted(picked[fixed:], key=lambda column: -worths[:, column].mean())
        best, winners = x[picked], x[np.argsort(-np.bincount(worths.argmax(axis=1), minlength=len(x)))[:60]]
        x = distinct(np.concatenate([best, winners, region.around(best, 180, (width / 4, width), rng)]))
    return best
