"""The talk's examples: random questions about 200 inputs on [-4.5, 4.5], answered by a simulated operator."""

import numpy as np

from dialin.models import Optimiser, Real

SETTINGS = {"x": Real(-4.5, 4.5)}


def cos(x):
    return np.array([np.cos(2 * x)])


def cos_and_sin(x):
    return np.array([np.cos(2 * x), -np.sin(2 * x)])


def three_waves(x):
    """No two criteria give the same order of dominance."""
    return np.array([np.cos(2 * x), -np.sin(2 * x), np.cos(x + 1)])


def kept(looks, threshold=0.0):
    """For (criteria, parts) looks, whether no other part is ahead by more than the threshold on every criterion."""
    return ~(looks[:, :, None] > looks[:, None, :] + threshold).all(axis=0).any(axis=0)


def recipes(x):
    return [{"x": float(each)} for each in x]


def questions(inputs, count, size, rng):
    return [rng.choice(inputs, size, replace=False) for _ in range(count)]


def answer(utility, x, noise, rng, threshold=0.0):
    return kept(rng.normal(utility(x), noise), threshold)


def taught(utility, count, size, seed, noise=0.1, threshold=0.0, **options):
    """An optimiser that was told `count` choices, and the inputs that they were drawn from."""
    rng = np.random.default_rng([seed, count, size])
    inputs = rng.uniform(-4.5, 4.5, 200)
    optimiser = Optimiser(SETTINGS, "choice", size, seed, **options)
    for x in questions(inputs, count, size, rng):
        optimiser.tell(recipes(x), chosen=np.flatnonzero(answer(utility, x, noise, rng, threshold)))
    return optimiser, inputs
