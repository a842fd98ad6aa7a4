"""A campaign inside the library, and where it stands after its latest answer."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dialin.models import aims, insight, recommending
from dialin.models.answers import Answer
from dialin.models.arguments import as_list, as_mapping, one_of
from dialin.models.beliefs import Beliefs
from dialin.models.criteria import Score
from dialin.models.engine.model import Cache, Model, Precedent
from dialin.models.evidence import Evidence
from dialin.models.job import Job
from dialin.models.posterior import Posterior
from dialin.models.precedents import Conversion
from dialin.models.prior import Hypothesis
from dialin.models.region import Region, distinct
from dialin.models.settings import Floats

if TYPE_CHECKING:
    from dialin.models.talk.model import TalkModel

STOP_BELOW = 0.2  # chance of a worthwhile gain
TRADE_OFFS = 5  # recipes that stand for a whole Pareto set


class Diagnostics(NamedTuple):
    r_hat: float  # 1 where the chains agree
    rounds: int  # of sampling; more than 1 if they did not at first


def check_inference(campaign: "Campaign") -> None:
    inference, job = campaign.inference, campaign.job
    if inference is None and campaign.hyperparameters:
        raise ValueError("the default engine samples its hyperparameters; to fix them, also choose an inference")
    if inference is not None:
        from dialin.models.talk.model import METHODS

        one_of(inference, "inference", list(METHODS))
        if (campaign.criteria or 1) > 1 and inference not in ("regression", "variational-elliptical"):
            raise ValueError(f"inference={inference!r} takes one criterion only")
        if campaign.earlier or any(want.limited or want.formula for want in job.outcomes.values()):
            raise ValueError(f"inference={inference!r} takes no limits, computed outcomes or earlier campaigns")


@dataclass
class Campaign:
    job: Job
    evidence: Evidence
    criteria: int | None
    seed: int
    asks_pass: bool
    inference: str | None
    hyperparameters: Hypothesis | None
    earlier: Sequence["Campaign"]
    cache: Cache
    _standing: "Standing | None" = field(default=None, init=False)

    @property
    def standing(self) -> "Standing":
        self._standing = self._standing or Standing(self)
        return self._standing

    def add(self, options: list[Any], ids: list[Hashable] | None, conditions: Any, answer: Answer) -> None:
        """Record the answer whole, or raise a ValueError and record nothing."""
        if self.inference:
            from dialin.models.talk.model import check_answer

            check_answer(self.inference, answer)
        if computed := answer.numbers.keys() & self.job.formulas.keys():
            raise ValueError(f"{min(computed)} is computed from the settings, so it takes no values")
        if self.job.conditions or conditions:
            options = self._under(options, ids, conditions)
        self.evidence.add(options, ids, answer)
        self._standing = None

    def _under(self, options: list[Any], ids: list[Hashable] | None, conditions: Any) -> list[Mapping[str, Any]]:
        """Each option with its conditions: as given, or as told before for that part, or today's."""
        same = conditions is None or isinstance(conditions, Mapping)
        each = [conditions] * len(options) if same else as_list(conditions, "conditions")
        if len(each) != len(options):
            raise ValueError(f"there are {len(options)} options but {len(each)} sets of conditions")
        merged: list[Mapping[str, Any]] = []
        for n, (option, given) in enumerate(zip(options, each, strict=True)):
            self.job.space.encode([option])
            if unknown := as_mapping(given, "conditions").keys() - self.job.conditions.keys():
                raise ValueError(f"unknown condition {min(unknown, key=str)!r}")
            part = ids[n] if ids and n < len(ids) and isinstance(ids[n], Hashable) else None
            before = self.evidence.recipes[self.evidence.row_of[part]] if part in self.evidence.row_of else {}
            merged.append({**self.job.today, **before, **option, **(given or {})})
        return merged


class Standing:
    """Everything here is worked out when first needed, and kept until the next answer."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self.job, self.evidence, self.seed = campaign, campaign.job, campaign.evidence, campaign.seed
        self._recommended: dict[int, Floats] = {}

    def rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, len(self.evidence.answers)])

    @cached_property
    def model(self) -> Model:
        campaign = self._campaign
        precedents = [self._precedent(n, old) for n, old in enumerate(campaign.earlier) if old.evidence.answers]
        return Model(self.job, self.evidence, campaign.criteria, self.seed, campaign.cache, precedents)

    def _precedent(self, number: int, old: Campaign) -> Precedent:
        """Its chains are kept with ours, so that they too are warm wherever our state goes."""
        prefix, cache = f"earlier {number} ", self._campaign.cache
        for name, carried in cache.items():
            if name.startswith(prefix):
                old.cache.setdefault(name.removeprefix(prefix), carried)
        model = old.standing.model
        _ = model.posterior, model.outcomes, model.makeable
        cache.update({prefix + name: carried for name, carried in old.cache.items()})
        return Precedent(model, Conversion(self.job, old.job, old.evidence.points[-1]))

    @cached_property
    def _talk(self) -> "TalkModel | None":
        if (name := self._campaign.inference) is None:
            return None
        from dialin.models.talk.model import TalkModel

        directions = {outcome: self.model.want(outcome).direction for outcome in self.evidence.outcomes}
        return TalkModel(
            name, self.evidence, directions, self._campaign.criteria, self.seed, self._campaign.hyperparameters
        )

    @cached_property
    def informed(self) -> bool:
        """Whether anything tells good recipes from bad."""
        model = self.model
        wanted = any(model.want(name).goal or model.want(name).limited for name in self.evidence.outcomes)
        failures = bool(self.evidence.failed_rows()) and not self._talk
        return bool(model.judgements or wanted or failures or any(old.model.posterior for old in model.precedents))

    @cached_property
    def posterior(self) -> Posterior:
        """Over the hidden criteria, or else the measured outcomes with a goal, or else the prior."""
        return (self._talk or self.model).posterior or self.model.hidden(self.model.criteria)

    @cached_property
    def beliefs(self) -> Beliefs:
        if self._talk:
            return Beliefs([(1.0, self.posterior)])
        return aims.beliefs_of(self.model, self._campaign.asks_pass)

    @cached_property
    def reported(self) -> Beliefs:
        return self.beliefs if self._talk else aims.beliefs_of(self.model, self._campaign.asks_pass, reporting=True)

    @property
    def traded_off(self) -> Posterior:
        """While the scores cannot tell near-ties from a trade-off, it is safer to offer a choice of recipes."""
        return max(self.reported.main, self.beliefs.main, key=lambda posterior: posterior.criteria)

    @cached_property
    def region(self) -> Region:
        working = self.evidence.points[self.evidence.working_rows()] if self.job.max_move else self.job.start[:0]
        return Region(self.job, np.concatenate([self.job.start, working]))

    def recommended(self, count: int) -> Floats:
        if count not in self._recommended:
            points = recommending.recommend(self.region, self.beliefs, self.evidence.points, count, self.rng())
            if not self.informed:
                points = distinct(np.concatenate([self.region.admit(self.job.start), points]))[:count]
            self._recommended[count] = points
        return self._recommended[count]

    def outlook(self) -> insight.Outlook:
        recommended = self.recommended(1 if self.traded_off.criteria == 1 else TRADE_OFFS)
        chance = insight.chance_of_gain(self.region, self.beliefs, self.evidence.points, recommended, self.rng())
        return insight.Outlook(chance, chance < STOP_BELOW and len(self.evidence.ids) > 2 * len(self.job.space))

    def band(self, x: Floats, outcome: str | None) -> insight.Band:
        if outcome is None:
            return insight.band(insight.standard_draws(self.job, self.posterior, x, self.rng()))
        outcomes = (self._talk or self.model).outcomes
        if not isinstance(outcome, str) or outcome not in outcomes:
            raise ValueError(f"there are no values of {outcome!r}; there are of: {', '.join(outcomes) or 'none'}")
        posterior, scale = outcomes[outcome]
        return insight.band(scale.from_model(insight.plain_draws(posterior, x, self.rng())))

    def scores(self, folds: int | None) -> list[Score]:
        if folds and self._talk:
            raise ValueError(f"inference={self._campaign.inference!r} scores by PSIS-LOO only")
        if self._talk:
            return self._talk.scores
        return self.model.cross_validation(folds) if folds else self.model.leave_one_out()

    def diagnostics(self) -> dict[str, Diagnostics]:
        _ = self.beliefs
        return {name: Diagnostics(fit.r_hat, fit.rounds) for name, fit in self.model.fits.items()}
