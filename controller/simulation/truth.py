"""How good recipes really are on a simulated machine.

Utilities are in standard deviations over the allowed recipes. With several criteria, each of a fixed set of tastes
weighs them its own way (Chebyshev), and takes its favourite of the recipes on offer. Regret is what that falls short
of the best that the taste could have had, averaged over the tastes.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dialin.controller.campaigns.definition import Job
from dialin.drivers.simulators.base import Floats, Process
from dialin.models import Categorical, Recipe

SURVEY = 2**15  # recipes
TASTES = 16
_REFINEMENTS = np.geomspace(0.2, 0.002, 16)  # how far around each taste's best to look, as a share of each range


class Truth:
    def __init__(self, process: Process, job: Job) -> None:
        self._process, self._space = process, job.space
        # Only a choice can show several criteria. Any other question makes the operator add them up.
        self._summed = job.campaign.question != "choice"
        self._survey = self._space.snap(np.random.default_rng(0).random((SURVEY, len(self._space))))
        criteria, fails = self._evaluate(self._survey)
        self._mean, self._spread = criteria.mean(axis=0), np.maximum(criteria.std(axis=0), 1e-12)
        self._sum_spread = ((criteria - self._mean) / self._spread).sum(axis=1).std()
        surveyed = self.utilities(criteria)
        self._ideal, self._worst = surveyed[~fails].max(axis=0), surveyed.min(axis=0)
        count = surveyed.shape[1]
        self._tastes = np.random.default_rng(0).dirichlet(np.ones(count), TASTES if count > 1 else 1)

    def utilities(self, criteria: Floats) -> Floats:
        """(parts, criteria) as the operator sees them, from the process's own scale."""
        scaled: Floats = (criteria - self._mean) / self._spread
        return scaled.sum(axis=1, keepdims=True) / self._sum_spread if self._summed else scaled

    def regret(self, recipes: Sequence[Recipe]) -> float:
        offered = self._worth(self._space.encode(recipes)).max(axis=0)
        return float(np.maximum(self._attainable - offered, 0).mean())

    def _evaluate(self, points: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        columns = {name: np.full(len(points), usual) for name, usual in self._process.nominal.items()}
        for (name, setting), unit in zip(self._space.settings.items(), points.T, strict=True):
            numbers = setting.from_unit(unit)
            is_category = isinstance(setting, Categorical)
            columns[name] = np.array(setting.values())[numbers.astype(int)] if is_category else numbers
        return self._process.truth(columns), self._process.fails(columns)

    def _worth(self, points: Floats) -> Floats:
        """(recipes, tastes). A recipe that gives no part is as bad as any can be."""
        criteria, fails = self._evaluate(points)
        shortfall = np.where(fails[:, None], self._worst, self.utilities(criteria)) - self._ideal
        worth: Floats = (self._tastes * shortfall[:, None]).min(axis=2) * len(self._ideal)
        return worth

    @cached_property
    def _attainable(self) -> Floats:
        rng = np.random.default_rng(1)
        best = self._survey[self._worth(self._survey).argmax(axis=0)]
        for reach in _REFINEMENTS:
            nearby = best + reach * rng.standard_normal((200, *best.shape))
            points = np.vstack([best, self._space.snap(nearby.reshape(-1, len(self._space)))])
            best = points[self._worth(points).argmax(axis=0)]
        return self._worth(best).diagonal()
