"""All the functions of one campaign: hidden criteria, outcomes, and whether a part can be made."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, cast

import numpy as np

from dialin.models.answers import UNNAMED
from dialin.models.criteria import Score, held_out, psis_loo, select_forward
from dialin.models.engine.fit import Carried, Fit, fit, prior_posterior
from dialin.models.engine.scale import Scale
from dialin.models.evidence import Evidence, Looks
from dialin.models.job import Job
from dialin.models.kernel import Known, Process
from dialin.models.outcomes import Outcome
from dialin.models.posterior import Conditional, Posterior, Summary
from dialin.models.prior import Link, Prior
from dialin.models.settings import Floats

# For each setting. With less, a few draws of a peak stand for it worse than the dome, which is integrated exactly.
_BITS_FOR_A_PEAK = 20
_DRIFT = 0.08  # of each setting's range


@dataclass(frozen=True)
class Selection:
    """The number of criteria, and which looks it was chosen on."""

    fingerprint: bytes
    looks: int
    criteria: int
    scores: list[Score]

    def stands(self, looks: Looks) -> bool:
        """In a long campaign a few more answers hardly move the scores, so the rival numbers need not be fitted."""
        added = len(looks) - self.looks
        few = self.looks >= 200 and 0 <= added <= min(self.looks // 10, 150)
        return few and self.fingerprint == looks.fingerprint(self.looks)


Cache = dict[str, Carried | Selection]


class Scaled(NamedTuple):
    """An outcome's posterior in the model's units."""

    posterior: Posterior
    scale: Scale


class Precedent(NamedTuple):
    """An earlier campaign, and how to turn this one's points into its own."""

    model: "Model"
    convert: Callable[[Floats], Floats]


class Model:
    """The posterior for the evidence as it stands. Each fit is made when first needed, and left in `cache`."""

    def __init__(
        self,
        job: Job,
        evidence: Evidence,
        criteria: int | None,
        seed: int,
        cache: Cache,
        precedents: Sequence[Precedent] = (),
    ) -> None:
        self.job, self.evidence, self._fixed, self._seed, self._cache = job, evidence, criteria, seed, cache
        self.precedents = precedents
        self.judgements = evidence.judgements()
        self.fits: dict[str, Fit] = {}
        middle = (job.start[0] + 0.5) / 2 if len(job.start) else 0.5  # a recipe in production is no random guess
        self._prior = Prior(job.inputs.categorical, middle=middle, conditions=len(job.conditions))

    def _rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self._seed, len(self.evidence.answers), zlib.crc32(name.encode())])

    def _fit(self, name: str, looks: Looks, priors: Callable[[], Sequence[Prior]], scoring: bool = False) -> Fit:
        if name not in self.fits:
            carried = cast(Carried | None, self._cache.get(name))
            self.fits[name] = fit(looks, priors(), carried, self._rng(name), scoring)
            self._cache[name] = self.fits[name].carried
        return self.fits[name]

    def _recalled(self, posterior: Posterior, criterion: int, convert: Callable[[Floats], Floats]) -> Process:
        """A function from an earlier job. Another sheet or powder has probably moved it along the settings."""
        ordered = np.flatnonzero(~self.job.space.categorical)
        return Summary(posterior, criterion, convert, list(_DRIFT * np.eye(len(self.job.inputs))[ordered]))

    def want(self, name: str) -> Outcome:
        return self.job.outcomes.get(name, Outcome("higher"))

    @cached_property
    def outcomes(self) -> dict[str, Scaled]:
        """Those that are computed, and those that have been measured."""
        measured = {name: self._measured(name) for name in self.evidence.outcomes if name not in self.job.formulas}
        return measured | {name: self._computed(name) for name in self.job.formulas}

    def _computed(self, name: str) -> Scaled:
        job = self.job
        scale = Scale.of(job.computed(name, job.space.survey), self.want(name).direction, bent=False)
        known = Known(lambda x: np.clip(scale.to_model(job.computed(name, x)), -100, 100))
        return Scaled(Posterior([[Conditional.unseen(known, len(job.inputs))]]), scale)

    def _measured(self, name: str) -> Scaled:
        looks, direction = self.evidence.measurements(name), self.want(name).direction
        assert looks.numbers is not None
        scale = Scale.of(looks.numbers, direction)
        before = [(old.model.outcomes[name], old.convert) for old in self.precedents if name in old.model.outcomes]
        before = [(scaled, convert) for scaled, convert in before if scaled.scale.sign == scale.sign]
        precedents = [self._recalled(scaled.posterior, 0, convert) for scaled, convert in before]
        if before:  # a precedent can only be followed in its own units
            spread = max(scale.spread, before[0][0].scale.spread)
            scale = replace(
                scale, spread=spread, centre=scale.centre - spread * precedents[0].mean(looks.points).mean()
            )
        prior = replace(self._prior, peaked=True, scale_spread=0.5, noise_spread=1.0, precedents=precedents)
        prior = prior if direction else replace(prior, peaked=False, dome=0)
        standard = replace(looks, numbers=scale.to_model(looks.numbers))
        return Scaled(self._fit(f"outcome {name}", standard, lambda: [prior]).posterior, scale)

    def on_target(self, name: str) -> Posterior:
        """How close a measured outcome is to the middle of its limits."""
        looks, want = self.evidence.measurements(name), self.want(name)
        assert looks.numbers is not None and want.low is not None and want.high is not None
        misses = np.abs(looks.numbers - (want.low + want.high) / 2)
        standard = replace(looks, numbers=Scale.of(misses, -1).to_model(misses))
        return self._fit(
            f"target {name}", standard, lambda: [replace(self._prior, peaked=True, scale_spread=0.5)]
        ).posterior

    @cached_property
    def _summaries(self) -> dict[str, Process]:
        return {name: Summary(scaled.posterior) for name, scaled in self.outcomes.items()}

    @cached_property
    def _earlier_criteria(self) -> list[tuple[int, Process]]:
        earlier = [(old.model.posterior, old.convert) for old in self.precedents if old.model.posterior]
        return [
            (k, self._recalled(posterior, k, convert))
            for posterior, convert in earlier
            for k in range(posterior.criteria)
        ]

    def _criterion_prior(self, e: int, count: int) -> Prior:
        unlikely = [n for n, (k, _) in enumerate(self._earlier_criteria) if k % count != e]
        prior = replace(self._prior, precedents=[summary for _, summary in self._earlier_criteria], unlikely=unlikely)
        if count > 1:  # criteria that compete tend to be broad, and to keep rising towards a bound
            prior = replace(prior, dome=0.7, lengthscale=0.23, curve=0.3)
        elif self.judgements and self.judgements.bits > _BITS_FOR_A_PEAK * len(self.job.space):
            prior = replace(prior, peaked=True)
        links = []
        for k, (name, summary) in enumerate(self._summaries.items()):
            if name == UNNAMED:
                links.append(Link(summary, float(e == 0), 0.3))
            elif name in self.job.formulas:
                links.append(Link(summary, 0.0, 0.4))
            else:
                links.append(Link(summary, 0.5 * abs(self.want(name).direction) * (k % count == e), 0.6))
        if self.evidence.outcomes:
            prior = replace(prior, scale=0.3 if UNNAMED in self.outcomes and e == 0 else 0.7, scale_spread=0.8)
        return replace(prior, links=links)

    def _priors(self, count: int) -> list[Prior]:
        return [self._criterion_prior(e, count) for e in range(count)]

    def hidden(self, count: int) -> Posterior:
        """Over so many hidden criteria."""
        if self.judgements is None:
            return prior_posterior(self._priors(count), self._rng("prior"))
        return self._fit(f"criteria {count}", self.judgements, partial(self._priors, count)).posterior

    def _left_out(self, count: int) -> Score:
        assert self.judgements is not None
        fitted = self._fit(f"criteria {count}", self.judgements, partial(self._priors, count), scoring=True)
        return psis_loo(count, fitted.left_out)

    def leave_one_out(self) -> list[Score]:
        """Also where the number of criteria needs no scores. Those fits are apart, so asking changes no suggestion."""
        if self.scores or (looks := self.judgements) is None:
            return self.scores
        rng = self._rng("scores")
        return select_forward(lambda n: psis_loo(n, fit(looks, self._priors(n), None, rng, scoring=True).left_out))[1]

    def _cross_validated(self, folds: int, count: int) -> Score:
        assert self.judgements is not None
        rng, answers = self._rng("folds"), np.unique(self.judgements.answer)
        pointwise = np.zeros(len(self.judgements.answer))
        for fold in np.array_split(rng.permutation(answers), min(folds, len(answers))):
            rest, priors = self.evidence.judgements(without=fold.tolist()), self._priors(count)
            posterior = fit(rest, priors, None, rng).posterior if rest else prior_posterior(priors, rng)
            blocks = np.flatnonzero(np.isin(self.judgements.answer, fold))
            pointwise[blocks] = held_out(posterior, self.judgements, blocks, rng)
        return Score(count, pointwise)

    def cross_validation(self, folds: int) -> list[Score]:
        return select_forward(partial(self._cross_validated, folds))[1] if self.judgements else []

    @cached_property
    def _selection(self) -> tuple[int, list[Score]]:
        if self.judgements is None:
            olds = [old.model.criteria for old in self.precedents if old.model.judgements]
            return self._fixed or max(olds, default=1), []
        if self._fixed or not self.judgements.may_show_criteria:
            return self._fixed or 1, []
        looks, last = self.judgements, self._cache.get("selection")
        if not (isinstance(last, Selection) and last.stands(looks)):
            last = Selection(looks.fingerprint(len(looks)), len(looks), *select_forward(self._left_out))
            self._cache["selection"] = last
        return last.criteria, last.scores

    @property
    def scores(self) -> list[Score]:
        return self._selection[1]

    @property
    def criteria(self) -> int:
        return self._selection[0]

    @cached_property
    def posterior(self) -> Posterior | None:
        """Over the criteria now in use, or else the outcomes with a goal; none while nothing tells good from bad."""
        if self.judgements is not None:
            return self.hidden(self.criteria)
        goals = [self.outcomes[name].posterior for name in self.evidence.outcomes if self.want(name).goal]
        return goals[0].beside(goals[1:]) if goals else None

    @cached_property
    def hedge(self) -> list[tuple[float, Posterior]]:
        """Missing a criterion costs far more than supposing a spare one, so the weights lean towards more."""
        if not self.scores:
            return [(1.0, self.hidden(self.criteria))]
        totals = np.array([score.total for score in self.scores])
        weights = np.exp((totals - totals.max()) / 3.0) * np.array([0.2, 1, 0.7, 0.3])[: len(totals)]
        weights[weights < 0.15 * weights.sum()] = 0
        return [(w / weights.sum(), self.hidden(s.criteria)) for w, s in zip(weights, self.scores, strict=True) if w]

    @cached_property
    def makeable(self) -> Posterior | None:
        """Above 0 where a recipe gives a part; none until one has failed, here or in a precedent."""
        before = [self._recalled(old.model.makeable, 0, old.convert) for old in self.precedents if old.model.makeable]
        prior = replace(self._prior, dome=0.3, offset=0.5, precedents=before)
        if not before and not self.evidence.failed_rows():
            return None
        looks = self.evidence.makeability()
        return (
            self._fit("makeable", looks, lambda: [prior]).posterior
            if looks
            else prior_posterior([prior], self._rng("prior"))
        )
