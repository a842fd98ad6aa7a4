"""Families of test problems on the unit cube. Each seed draws a new member, with its optimum somewhere else.

A family takes a generator and the number of settings, and returns a function from (n, settings) points to
(n,) or (n, criteria) utilities.
"""

import numpy as np


def _centre(rng, dim, margin=0.12):
    return rng.uniform(margin, 1 - margin, dim)


def _metric(rng, dim, coupling=0.4, spread=0.6):
    """A matrix that couples the settings and makes some matter more."""
    return (np.eye(dim) + coupling * rng.standard_normal((dim, dim)) / dim**0.5) * np.exp(
        rng.normal(0, spread, (dim, 1))
    )


def _distance(rng, dim, margin=0.12, **shape):
    """Squared distance from a random centre, scaled to a mean of 1 over the cube."""
    centre, metric = _centre(rng, dim, margin), _metric(rng, dim, **shape)
    typical = (((rng.random((500, dim)) - centre) @ metric) ** 2).sum(1).mean()
    return lambda x: (((x - centre) @ metric) ** 2).sum(1) / typical


def hills(rng, dim):
    """Three rounded hills of different heights on flat ground."""
    distances = [_distance(rng, dim) for _ in range(3)]
    width = 0.12 + 0.025 * dim
    return lambda x: sum(h * np.exp(-d(x) / width) for h, d in zip((1, 0.7, 0.45), distances, strict=True))


def cone(rng, dim):
    distance = _distance(rng, dim, coupling=0.8)
    return lambda x: -np.sqrt(distance(x) + 0.003)


def ridge(rng, dim):
    """A bent, narrow crest that rises gently to one point."""
    centre, across, bend = _centre(rng, dim), rng.standard_normal(dim), rng.standard_normal(dim) / dim**0.5
    across /= np.linalg.norm(across)

    def utility(x):
        off = (x - centre) @ across + 0.8 * ((x - centre) @ bend) ** 2
        return np.exp(-(np.abs(off / 0.17) ** 1.5)) - 2.5 * ((x - centre) ** 2).mean(1)

    return utility


def cliff(rng, dim):
    """Better and better in one direction, until it suddenly is not."""
    centre, uphill = _centre(rng, dim, 0.25), rng.standard_normal(dim)
    uphill /= np.linalg.norm(uphill)

    def utility(x):
        along = (x - centre) @ uphill
        return 1.5 * along - 0.7 * (1 + np.tanh(along / 0.03)) - 2 * ((x - centre) ** 2).mean(1)

    return utility


def plateau(rng, dim):
    """A wide, nearly level top with steep sides."""
    edge, top = _distance(rng, dim, 0.25), _distance(rng, dim)
    return lambda x: 1 / (1 + (edge(x) / 0.7) ** 4) - 0.25 * np.sqrt(top(x))


def face(rng, dim):
    """The best recipe has about half of its settings on a bound."""
    centre = np.where(np.arange(dim) % 2, _centre(rng, dim), rng.choice([-0.25, 1.25], dim))
    metric = _metric(rng, dim, spread=0.3)
    return lambda x: -np.log(0.3 + (((x - centre) @ metric) ** 2).sum(1))


def few_matter(rng, dim):
    active, distance = rng.permutation(dim)[:4], _distance(rng, 4)
    return lambda x: 1 / (1 + 2 * distance(x[:, active]))


def ripples(rng, dim):
    centre, distance = _centre(rng, dim), _distance(rng, dim)
    return lambda x: 0.35 * np.cos(14 * (x - centre)).mean(1) - np.sqrt(distance(x) + 0.05)


def rolling(rng, dim):
    """A random smooth surface, with no tendency to peak inside."""
    waves, phases = rng.standard_normal((dim, 60)) * 6 / dim**0.5, rng.uniform(0, 2 * np.pi, 60)
    return lambda x: np.cos(x @ waves + phases).sum(1)


def tolerances(rng, dim):
    """The product of how close several responses are to their targets."""
    centre, responses = (
        _centre(rng, dim),
        rng.standard_normal((dim, dim)) * (rng.random((dim, dim)) < 0.5) + np.eye(dim),
    )
    responses /= np.linalg.norm(responses, axis=0)
    return lambda x: np.prod(1 / (1 + ((np.sqrt(x + 0.3) - np.sqrt(centre + 0.3)) @ responses / 0.25) ** 2), axis=1)


def weakest_link(rng, dim):
    """A part is as good as its worst defect."""
    centre, defects = _centre(rng, dim), rng.standard_normal((dim, 2 * dim))
    return lambda x: -np.log(np.exp(6 * (x - centre) @ defects).sum(1)) - 6 * ((x - centre) ** 2).mean(1)


def two_wells(rng, dim):
    """Each setting has a good value and a second, less good one."""
    good = np.where(rng.random(dim) < 0.5, rng.uniform(0.12, 0.35, dim), rng.uniform(0.65, 0.88, dim))
    other, weights = np.where(good < 0.5, good + 0.5, good - 0.5), rng.uniform(0.4, 1, dim)
    return lambda x: (np.exp(-(((x - good) / 0.2) ** 2)) + 0.6 * np.exp(-(((x - other) / 0.2) ** 2))) @ weights


def rivals(count):
    """Each criterion peaks somewhere else."""

    def family(rng, dim):
        distances, powers = [_distance(rng, dim) for _ in range(count)], rng.uniform(0.4, 1, count)
        return lambda x: -(np.column_stack([distance(x) + 0.01 for distance in distances]) ** powers)

    return family


def against_speed(quality):
    """Quality against a throughput that only rises with some settings."""

    def family(rng, dim):
        first, rising = quality(rng, dim), rng.random(dim) * (np.arange(dim) < 1 + dim // 2)
        flipped = rng.random(dim) < 0.5
        return lambda x: np.column_stack([first(x), np.log(0.5 + np.where(flipped, 1 - x, x)) @ rising])

    return family


def shares(count):
    """Some settings divide a budget among the criteria, and the others decide how large it is."""

    def family(rng, dim):
        waste, power = _distance(rng, dim - count + 1), rng.uniform(0.6, 1.6)

        def utility(x):
            split = np.exp(3 * np.column_stack([x[:, : count - 1] - 0.5, np.zeros(len(x))]))
            return (split / split.sum(1, keepdims=True)) ** power - 0.25 * waste(x[:, count - 1 :])[:, None]

        return utility

    return family
