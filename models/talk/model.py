"""The talk's methods by name: what each takes, and the posterior that each gives for a campaign's evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from dialin.models.answers import UNNAMED, Answer, Kind
from dialin.models.criteria import Score, psis_loo, select_forward
from dialin.models.engine.model import Scaled
from dialin.models.engine.scale import Scale
from dialin.models.evidence import Evidence, Looks
from dialin.models.posterior import Posterior
from dialin.models.prior import Hypothesis, Prior
from dialin.models.talk.elliptical import elliptical, refine
from dialin.models.talk.ep import expectation_propagation
from dialin.models.talk.features import Problem
from dialin.models.talk.hyperparameters import Family, Fixed
from dialin.models.talk.laplace import laplace
from dialin.models.talk.likelihoods import LARGEST_CHOICE
from dialin.models.talk.readings import Readings
from dialin.models.talk.regression import regression
from dialin.models.talk.skew import skew
from dialin.models.talk.variational import variational

_NUMBERS = "numbers with no name"
_OUTCOMES = "named outcomes"
_WINNER = "one chosen part"
_LABELS = "pass or fail"
_RANKING = "a ranking"
_SET = "several kept parts"

_TAKES = {
    "regression": (_NUMBERS, _OUTCOMES),
    "laplace": (_WINNER, _LABELS),
    "ep": (_WINNER, _LABELS, _RANKING, _NUMBERS),
    "variational": (_WINNER, _LABELS),
    "elliptical": (_WINNER, _LABELS),
    "skew": (_WINNER, _LABELS, _RANKING, _NUMBERS),
    "variational-elliptical": (_WINNER, _LABELS, _SET),
}
METHODS = tuple(_TAKES)


def _contents(answer: Answer) -> Iterator[str]:
    yield from (_NUMBERS if name == UNNAMED else _OUTCOMES for name in answer.numbers)
    if answer.failed:
        yield "parts that could not be made"
    if answer.remembered:
        yield "comparisons from memory"
    if answer.passes:
        yield _LABELS
    if verdict := answer.comparison:
        if verdict.kind in (Kind.TIE, Kind.ORDER):
            yield "a tie" if verdict.kind == Kind.TIE else _RANKING
        else:
            yield _WINNER if sum(verdict.marks) == 1 else _SET


def check_answer(name: str, answer: Answer) -> None:
    """Raise a ValueError that says why, if the method cannot take the answer."""
    for content in _contents(answer):
        if content not in _TAKES[name]:
            takes = ", ".join(_TAKES[name])
            raise ValueError(f"inference {name!r} cannot take {content}, as the default can. It takes: {takes}")
    verdict = answer.comparison
    if _SET in _TAKES[name] and verdict and verdict.kind != Kind.BEST and len(verdict.places) > LARGEST_CHOICE:
        raise ValueError(f"inference {name!r} cannot take a choice among more than {LARGEST_CHOICE} parts")


class TalkModel:
    """The posterior for the evidence as it stands. A `hypothesis` fixes the kernel and the noise."""

    def __init__(
        self,
        name: str,
        evidence: Evidence,
        directions: Mapping[str, int],
        criteria: int | None,
        seed: int,
        hypothesis: Hypothesis | None = None,
    ) -> None:
        if (criteria or 1) > 1 and name not in ("regression", "variational-elliptical"):
            raise ValueError(f"inference {name!r} has one criterion, not {criteria}")
        self.name, self.evidence, self.fixed, self.seed, self.hypothesis = name, evidence, criteria, seed, hypothesis
        self.directions = {outcome: directions.get(outcome, 1) for outcome in evidence.outcomes}
        self.judgements = evidence.judgements()
        self._choice_fits: dict[int, tuple[Posterior, Score]] = {}

    def _rng(self, criteria: int = 1) -> np.random.Generator:
        return np.random.default_rng([self.seed, len(self.evidence.answers), criteria])

    def _family(self, outcome: str | None = None) -> Family:
        if self.hypothesis:
            return Fixed(self.hypothesis)
        categorical = self.evidence.space.categorical
        if outcome is None:
            return Prior(categorical, dome=0.6)
        return Prior(categorical, scale_spread=0.5, noise_spread=1.2, dome=0.6 * abs(self.directions[outcome]))

    def _measured(self, outcome: str) -> tuple[Looks, Scale]:
        """In standard deviations, and turned so that higher is better."""
        looks = self.evidence.measurements(outcome)
        assert looks.numbers is not None
        scale = Scale.of(looks.numbers, self.directions[outcome], bent=False)
        return replace(looks, numbers=scale.to_model(looks.numbers)), scale

    @cached_property
    def outcomes(self) -> dict[str, Scaled]:
        """Each from its numbers alone."""
        outcomes = {}
        for outcome in self.directions:
            looks, scale = self._measured(outcome)
            fit = regression(Readings.of(self._family(outcome), None, looks))
            outcomes[outcome] = Scaled(Posterior([[fit.function]]), scale)
        return outcomes

    def _choice_fit(self, criteria: int) -> tuple[Posterior, Score]:
        if criteria not in self._choice_fits:
            assert self.judgements is not None
            problem, rng = Problem(self.judgements, self._family(), as_choices=True), self._rng(criteria)
            fit = variational(problem, criteria, rng).gaussian
            features, weights = fit.features, refine(fit, rng)
            each = np.array(
                [problem.log_likelihoods((features.mean + features.spread(w))[None])[0][0] for w in weights]
            )
            by_answer = np.add.reduceat(each, np.unique(problem.answer, return_index=True)[1], axis=1)
            self._choice_fits[criteria] = Posterior([features.functions(weights)]), psis_loo(criteria, by_answer)
        return self._choice_fits[criteria]

    @cached_property
    def _selection(self) -> tuple[int, list[Score]]:
        if self.judgements is None:
            return self.fixed or max(sum(map(abs, self.directions.values())), 1), []
        if self.name != "variational-elliptical":
            return 1, []
        if self.fixed or not np.isin(self.judgements.blocks.kinds, (Kind.CHOICE, Kind.TRADE_OFF)).any():
            return self.fixed or 1, [self._choice_fit(self.fixed or 1)[1]]
        return select_forward(lambda criteria: self._choice_fit(criteria)[1])

    @property
    def criteria(self) -> int:
        return self._selection[0]

    @property
    def scores(self) -> list[Score]:
        """For each number of criteria that was tried; none from a method that knows only one."""
        return self._selection[1]

    @cached_property
    def posterior(self) -> Posterior | None:
        """Over the criteria; none while nothing tells good from bad."""
        goals = [outcome for outcome, direction in self.directions.items() if direction]
        if (judged := self.judgements) is None:
            return Posterior([[self.outcomes[goal].posterior.components[0][0] for goal in goals]]) if goals else None
        if self.name == "variational-elliptical":
            return self._choice_fit(self.criteria)[0]
        if self.name in ("ep", "skew"):
            goal = goals[0] if goals else None
            readings = Readings.of(self._family(goal), judged, self._measured(goal)[0] if goal else None)
            function = (
                skew(readings, self._rng()) if self.name == "skew" else expectation_propagation(readings).function
            )
            return Posterior([[function]])
        problem = Problem(judged, self._family())
        if self.name == "elliptical":
            return Posterior(elliptical(problem, self._rng()))
        fit = laplace(problem) if self.name == "laplace" else variational(problem, 1, self._rng())
        return Posterior([fit.gaussian.functions])
