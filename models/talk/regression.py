"""Exact Gaussian-process regression (Rasmussen and Williams 2006, chapters 2 and 5)."""

import math

import numpy as np

from dialin.models.posterior import Conditional
from dialin.models.settings import Floats
from dialin.models.talk.gaussian import whitener
from dialin.models.talk.hyperparameters import chain_rule, most_probable, starting_points
from dialin.models.talk.readings import Readings


class Regression:
    """The function given `values` of the readings, each seen with a further `variances` of noise."""

    def __init__(
        self, readings: Readings, hyper: Floats, law: tuple[Floats, Floats], values: Floats, variances: Floats
    ) -> None:
        self.readings, self.hyper, self.law, self.values, self.variances = readings, hyper, law, values, variances
        whiten, log_scale = whitener(law[1] + np.diag(variances))
        self.precision, self.surprise = whiten.T @ whiten, values - law[0]
        self.pull = self.precision @ self.surprise
        self.log_evidence = -float(self.surprise @ self.pull + len(values) * math.log(math.tau)) / 2 - log_scale

    def slope(self) -> Floats:
        slopes = self.pull, (np.outer(self.pull, self.pull) - self.precision) / 2
        return chain_rule(self.readings.law, self.hyper, slopes)

    @property
    def function(self) -> Conditional:
        return self.readings.conditional(self.hyper, self.surprise[None], self.precision)


def regression(readings: Readings) -> Regression:
    def fit(hyper: Floats, _: Regression | None) -> Regression:
        return Regression(readings, hyper, readings.law(hyper), readings.numbers, np.zeros(len(readings.numbers)))

    return most_probable(fit, starting_points(readings.family))
