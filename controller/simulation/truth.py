"""How good recipes really are on a simulated machine, by the goal that its profile sets.

Utilities are in standard deviations over the allowed recipes, and regret is what a recommendation falls short of
the best that could be had.

- `choice` questions look for trade-offs. Each of a fixed set of tastes weighs the criteria its own way (Chebyshev)
  and takes its favourite of the recipes on offer; regret is the average over the tastes.
- `pass` questions ask only whether the first criterion is about as good as with the starting recipe. Among recipes
  that pass, the computed outcomes that have a goal decide.
- Any other question looks for one winner, by the sum of the criteria. If outcomes have goals too, dialin offers
  trade-offs between them and the operator's taste, and the operator takes the best.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dialin.controller.campaigns.definition import Job
from dialin.drivers.simulators.base import Columns, Floats, Process
from dialin.models import Recipe

SURVEY = 2**15  # recipes
TASTES = 16
LENIENCE = 0.25  # how far below the starting recipe a part still passes
_REFINEMENTS = np.geomspace(0.2, 0.002, 16)  # how far around each taste's best to look, as a share of each range


class Truth:
    def __init__(self, process: Process, job: Job) -> None:
        self._process, self._job, self._space = process, job, job.space
        self._asking = job.campaign.asking
        points = self._space.snap(np.random.default_rng(0).random((SURVEY, len(self._space))))
        self._survey = np.vstack([points[self._space.satisfied(points)], self._space.survey])
        criteria = process.truth(self._columns(self._survey))
        self._mean, self._spread = criteria.mean(axis=0), np.maximum(criteria.std(axis=0), 1e-12)
        self._sum_spread = max(((criteria - self._mean) / self._spread).sum(axis=1).std(), 1e-12)
        today = process.columns([(job.start or {}) | job.conditions_of({})])
        self.pass_level = self.utilities(process.truth(today)).sum() - LENIENCE
        aims, sound = self._aims(self._survey)
        self._scale = np.maximum(aims[sound].std(axis=0), 1e-12) if self._asking == "pass" else 1
        self._ideal, self._worst = aims[sound].max(axis=0), aims[sound if self._asking == "pass" else ...].min(axis=0)
        count = aims.shape[1]
        self._tastes = np.random.default_rng(0).dirichlet(np.ones(count), TASTES if count > 1 else 1)

    def utilities(self, criteria: Floats) -> Floats:
        """(parts, criteria) as the operator sees them, from the process's own scale."""
        scaled: Floats = (criteria - self._mean) / self._spread
        if self._asking in ("choice", "pass"):
            return scaled[:, :1] if self._asking == "pass" else scaled
        summed: Floats = scaled.sum(axis=1, keepdims=True) / self._sum_spread
        return summed

    def regret(self, recipes: Sequence[Recipe]) -> float:
        """Only the first recipe counts, unless the profile asks for trade-offs to choose from."""
        goals = any(outcome.goal for outcome in self._job.outcomes.values())
        counted = recipes if len(self._tastes) > 1 or (goals and self._asking != "pass") else recipes[:1]
        offered = self._worth(self._space.encode(counted)).max(axis=0)
        return float(np.maximum(self._attainable - offered, 0).mean())

    def _columns(self, points: Floats) -> Columns:
        usual = {**self._process.nominal, **self._job.conditions_of({})}
        return {name: np.full(len(points), value) for name, value in usual.items()} | {**self._space.columns(points)}

    def _aims(self, points: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """What is to be raised, and which recipes are acceptable at all."""
        columns = self._columns(points)
        utilities = self.utilities(self._process.truth(columns))
        sound, goals = ~self._process.fails(columns) & self._space.satisfied(points), []
        for name, formula in self._job.formulas.items():
            outcome, values = self._job.outcomes[name].outcome, formula.values(columns)
            sound &= values >= (-np.inf if outcome.low is None else outcome.low)
            sound &= values <= (np.inf if outcome.high is None else outcome.high)
            goals += [outcome.direction * values] if outcome.goal else []
        if self._asking != "pass":
            return utilities, sound
        return np.column_stack(goals or [utilities]), sound & (utilities[:, 0] >= self.pass_level)

    def _worth(self, points: Floats) -> Floats:
        """(recipes, tastes). A recipe that is not acceptable is as bad as any can be."""
        aims, sound = self._aims(points)
        shortfall = (np.where(sound[:, None], aims, self._worst) - self._ideal) / self._scale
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
