"""Expectation propagation (Minka 2001): each "this margin is positive" becomes a noisy measurement of the margin.

For pairs and labels this is the usual probit EP. The margins of a batch or a ranking keep their shared noise.
"""

import math

import numpy as np
from scipy.special import erfcx, log_ndtr

from dialin.models.settings import Floats
from dialin.models.talk.hyperparameters import most_probable, starting_points
from dialin.models.talk.readings import Readings
from dialin.models.talk.regression import Regression

_SWEEPS = 100
_TOLERANCE = 1e-3  # in posterior standard deviations
_FAINTEST = 1e-7  # share of a margin's variance that a site removes; fainter ones would drown in rounding


def propagate(readings: Readings, hyper: Floats, start: Regression | None = None) -> Regression:
    """Update all sites at once, with damping, until the moments match."""
    law, known = readings.law(hyper), len(readings.numbers)
    if start is None:
        spread = np.sqrt(law[1].diagonal()[known:])
        values, variances = spread, spread**2
    else:
        values, variances = start.values[known:], start.variances[known:]
    damping, last = 0.8, math.inf
    for _ in range(_SWEEPS):
        fit = Regression(readings, hyper, law, np.r_[readings.numbers, values], np.r_[np.zeros(known), variances])
        # A cavity is the leave-one-out prediction of its margin.
        total = 1 / fit.precision.diagonal()[known:]
        surprise = fit.pull[known:] * total
        mean, variance = values - surprise, total - variances
        spread = np.sqrt(variance)
        z = mean / spread
        fit.log_evidence += float((log_ndtr(z) + (np.log(math.tau * total) + surprise**2 / total) / 2).sum())

        rate = math.sqrt(2 / math.pi) / erfcx(-z / math.sqrt(2))
        removed = np.clip(rate * (rate + z), _FAINTEST, 1 - _FAINTEST)
        mismatch = np.abs([rate - surprise * spread / total, removed - variance / total]).max()
        if mismatch < _TOLERANCE:
            break
        damping, last = damping if mismatch < last else max(0.7 * damping, 0.1), mismatch
        wanted = damping * removed / (variance * (1 - removed))
        kept = (1 - damping) / variances
        values, variances = (
            (kept * values + wanted * (mean + spread * rate / removed)) / (kept + wanted),
            1 / (kept + wanted),
        )
    return fit


def expectation_propagation(readings: Readings) -> Regression:
    """With matched moments, the evidence has the gradient of the regression on the sites (Seeger 2005)."""
    starts = [np.pad(hyper, (0, int(readings.own_noise))) for hyper in starting_points(readings.family)]
    return most_probable(lambda hyper, start: propagate(readings, hyper, start), starts)
