"""All the functions of one campaign: hidden criteria, measured outcomes, and whether a part can be made."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from dialin.models.answers import UNNAMED, Kind
from dialin.models.beliefs import Beliefs
from dialin.models.criteria import Score, psis_loo, select_forward
from dialin.models.engine.fit import Carried, Fit, fit
from dialin.models.evidence import Evidence, Looks
from dialin.models.posterior import Posterior
from dialin.models.prior import Link, Prior
from dialin.models.tune import T

Cache = dict[str, Carried]


class Model:
    """The posterior for the evidence as it stands. Each fit is made when first needed, and left in `cache`."""

    def __init__(
        self, evidence: Evidence, directions: Mapping[str, int], criteria: int | None, seed: int, cache: Cache
    ) -> None:
        self.evidence, self.fixed, self.seed, self.cache = evidence, criteria, seed, cache
        self.directions = {name: directions.get(name, 1) for name in evidence.outcomes}
        self.judgements = evidence.judgements()
        self._fits: dict[str, Fit] = {}

    def _fit(self, name: str, looks: Looks, priors: Sequence[Prior], scored: bool = False) -> Fit:
        if name not in self._fits:
            rng = np.random.default_rng([self.seed, len(self.evidence.answers), zlib.crc32(name.encode())])
            self._fits[name] = fit(looks, priors, self.cache.get(name), rng, scored)
            self.cache[name] = self._fits[name].carried
        return self._fits[name]

    @cached_property
    def outcomes(self) -> dict[str, Posterior]:
        """Each measured outcome in standard deviations, and turned so that higher is better."""
        posteriors = {}
        for name, direction in self.directions.items():
            looks = self.evidence.measurements(name)
            assert looks.numbers is not None
            standard = (looks.numbers - looks.numbers.mean()) / (looks.numbers.std() or 1.0) * (direction or 1)
            prior = Prior(self.evidence.space.categorical, scale_spread=0.5, noise_spread=1.2, dome=abs(direction))
            posteriors[name] = self._fit(f"outcome {name}", replace(looks, numbers=standard), [prior]).posterior
        return posteriors

    def _criteria_fit(self, count: int) -> Fit:
        assert self.judgements is not None
        priors = [self._criterion_prior(e, count) for e in range(count)]
        return self._fit(f"criteria {count}", self.judgements, priors, scored=self._may_be_several)

    def _criterion_prior(self, e: int, count: int) -> Prior:
        categorical = self.evidence.space.categorical
        if not self.outcomes:
            return Prior(categorical, dome=1.0 if count == 1 else T("mdome", 1.0))
        links = []
        for k, (name, posterior) in enumerate(self.outcomes.items()):
            follows = abs(self.directions[name]) * (k % count == e) * (1.0 if name == UNNAMED else 0.6)
            links.append(Link(posterior.components[-1][0], follows, 0.3 if name == UNNAMED else 0.6))
        own = 0.3 if UNNAMED in self.outcomes and count == 1 else 0.7
        return Prior(categorical, scale=own, scale_spread=0.8, links=links)

    @property
    def _may_be_several(self) -> bool:
        """Only an operator who may keep several parts can reveal a second criterion."""
        if self.fixed or self.judgements is None:
            return False
        return bool(np.isin(self.judgements.blocks.kinds, (Kind.CHOICE, Kind.TRADE_OFF)).any())

    @cached_property
    def selection(self) -> tuple[int, list[Score]]:
        return select_forward(lambda count: psis_loo(count, self._criteria_fit(count).left_out))

    @property
    def criteria(self) -> int:
        if self.judgements is None:
            return self.fixed or max(sum(map(abs, self.directions.values())), 1)
        return self.selection[0] if self._may_be_several else self.fixed or 1

    @cached_property
    def posterior(self) -> Posterior | None:
        """Over the criteria now in use; none while nothing tells good from bad."""
        if self.judgements is not None:
            return self._criteria_fit(self.criteria).posterior
        goals = [self.outcomes[name].components for name, direction in self.directions.items() if direction]
        return Posterior([[only for (only,) in each] for each in zip(*goals, strict=False)]) if goals else None

    @cached_property
    def beliefs(self) -> Beliefs | None:
        if self.posterior is None:
            return None
        hedge = [(1.0, self.posterior)]
        if self._may_be_several:
            chosen, scores = self.selection
            totals = np.array([score.total for score in scores])
            weights = np.exp((totals - totals.max()) / T("temper", 3.0)) * np.array([T("w1", 0.3), 1, T("w3", 1.0), 0.5])[: len(scores)]
            weights[weights < 0.1 * weights.sum()] = 0
            hedge = [(w / weights.sum(), self._criteria_fit(s.criteria).posterior) for w, s in zip(weights, scores) if w]
        makeable = None
        if (looks := self.evidence.makeability()) is not None:
            prior = Prior(self.evidence.space.categorical, dome=0.5, offset=0.5)
            makeable = self._fit("makeable", looks, [prior]).posterior
        return Beliefs(hedge, makeable)
