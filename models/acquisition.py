"""What a recipe is worth to an operator whose taste is unknown, and which recipes are worth making."""

from collections.abc import Sequence

import numpy as np

from dialin.models.compiled import compiled
from dialin.models.settings import Floats
from dialin.models.tune import T


def worth(utilities: Sequence[Floats], rng: np.random.Generator, ideal: Sequence[Floats] | None = None) -> Floats:
    """(draws, n) from (draws, criteria, n) arrays: each draw seen through a random Chebyshev weighting.

    Unlike a weighted sum, this can prefer any point of the Pareto front (Paria, Kandasamy and Póczos 2019).
    """
    out = []
    for n, f in enumerate(utilities):
        criteria = f.shape[1]
        if criteria == 1:
            out.append(f[:, 0])
            continue
        tastes = criteria * rng.dirichlet(np.ones(criteria), len(f))[:, :, None]
        best = f.max(axis=2, keepdims=True) if ideal is None else ideal[n]
        out.append((tastes * (f - best)).min(axis=1))
    return np.concatenate(out)


@compiled
def improvement(draws: Floats, baseline: Floats) -> Floats:
    """(n,) the mean amount by which each column of (draws, n) exceeds the (draws,) baseline."""
    total = np.zeros(draws.shape[1])
    for s in range(len(draws)):
        for j in range(len(total)):
            total[j] += max(draws[s, j] - baseline[s], 0.0)
    return total / len(draws)


def best_option(draws: Floats, baseline: Floats | None, count: int, chance: Floats) -> list[int]:
    """Greedily, the columns that raise the expected worth of the best of them and the baseline."""
    picked: list[int] = []
    for _ in range(min(count, draws.shape[1])):
        if baseline is None:
            means = draws.mean(axis=0)
            value = chance * (means - means.min() + 1e-9)
        else:
            value = chance * (improvement(draws, baseline) + 1e-12 * np.exp(np.tanh(draws[:64].mean(axis=0))))
        value[picked] = -1
        picked.append(int(value.argmax()))
        baseline = draws[:, picked[-1]].copy() if baseline is None else np.maximum(baseline, draws[:, picked[-1]])
    return picked
