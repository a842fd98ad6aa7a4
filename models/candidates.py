"""Allowed recipes to choose among: spread over the space, or close to promising ones."""

import numpy as np

from dialin.models.settings import Floats
from dialin.models.space import Space


def distinct(points: Floats, excluding: Floats | None = None) -> Floats:
    """The points in their order, without repeats and without any of `excluding`."""
    seen = set() if excluding is None else {row.tobytes() for row in excluding}
    first = {key: n for n, row in reversed(list(enumerate(points))) if (key := row.tobytes()) not in seen}
    return points[sorted(first.values())]


def _allowed(space: Space, points: Floats) -> Floats:
    return space.snap(points) + 0.0


def scattered(space: Space, count: int, rng: np.random.Generator) -> Floats:
    return _allowed(space, rng.random((count, len(space))))


def around(space: Space, centres: Floats, count: int, widths: tuple[float, float], rng: np.random.Generator) -> Floats:
    """Steps from the centres of every size between `widths`, in a few settings or in all."""
    points = centres[rng.integers(len(centres), size=count)]
    width = np.exp(rng.uniform(*np.log(widths), (count, 1)))
    order = rng.random(points.shape)
    moved = order <= np.maximum(rng.uniform(0, 2, (count, 1)), order.min(axis=1, keepdims=True))
    points = points + moved * np.where(space.categorical, 0, width * rng.standard_normal(points.shape))
    redrawn = space.categorical & (rng.random(points.shape) < np.minimum(1, 3 / len(space)) * 0.3)
    return _allowed(space, np.where(redrawn, rng.random(points.shape), points))


def space_filling(space: Space, count: int, taken: Floats, rng: np.random.Generator) -> Floats:
    """`count` points, or all that there are, well apart from each other and from `taken`."""
    from dialin.models.tune import T

    margin = np.where(space.categorical | (space.count < 1000), 0, T("margin", 0.15))
    pool = distinct(_allowed(space, margin + (1 - 2 * margin) * rng.random((32 * count + 200, len(space)))), taken)
    nearest = np.full(len(pool), np.inf)
    picked: list[int] = []
    for n in range(len(taken) + min(count, len(pool))):
        if n >= len(taken):
            nearest[picked] = -1
            picked.append(int(np.argsort(nearest)[-1 - (len(pool) - len(picked)) // 10]))
        point = taken[n] if n < len(taken) else pool[picked[-1]]
        nearest = np.minimum(nearest, (np.where(space.categorical, 0.5 * (pool != point), pool - point) ** 2).sum(1))
    return pool[picked]
