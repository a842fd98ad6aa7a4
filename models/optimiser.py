"""The library's front: ask for parts, tell what the operator said, get a recommendation."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np

from dialin.models import insight
from dialin.models.acquisition import Acquisition
from dialin.models.answers import Question, Values, read_answer
from dialin.models.arguments import as_list, as_mapping, one_of, whole
from dialin.models.asking import Asker, Proposal, Style
from dialin.models.criteria import MOST_CRITERIA, Score
from dialin.models.designs import Design
from dialin.models.engine.state import pack, unpack
from dialin.models.evidence import Evidence
from dialin.models.job import Job
from dialin.models.outcomes import Goal, Outcome
from dialin.models.prior import Hypothesis
from dialin.models.settings import Floats, Setting, Value
from dialin.models.space import Recipe, Space
from dialin.models.standing import Campaign, Diagnostics, Standing, check_inference
from dialin.models.threads import on_one_thread
from dialin.models.verdicts import kept

MAX_SIZE = 48
MAX_BATCH = 400
MAX_EARLIER = 8

Recipes = Sequence[Mapping[str, Any]]


class Optimiser:
    """Bayesian optimisation from what an operator can tell. docs/library.md describes every argument.

    The same seed and the same calls give the same results. A bad argument raises ValueError and changes nothing.
    """

    def __init__(
        self,
        settings: Mapping[str, Setting] | Space,
        question: Question | Literal["auto"] = "choice",
        size: int = 5,
        seed: int = 0,
        *,
        new: int | None = None,
        criteria: int | None = None,
        start: Mapping[str, Any] | None = None,
        max_move: float | None = None,
        outcomes: Mapping[str, Outcome | Goal | None] | None = None,
        conditions: Mapping[str, Setting] | None = None,
        today: Mapping[str, Any] | None = None,
        earlier: Sequence["Optimiser"] = (),
        acquisition: Acquisition = "learning",
        design: Design = "space-filling",
        levels: int = 3,
        inference: str | None = None,
        hyperparameters: Hypothesis | None = None,
        state: bytes | None = None,
    ) -> None:
        self.space = settings if isinstance(settings, Space) else Space(settings)
        one_of(question, "question", [*get_args(Question), "auto"])
        one_of(acquisition, "acquisition", get_args(Acquisition))
        one_of(design, "design", get_args(Design))
        alone = question in ("pass", "measure")
        size = whole(size, "size", 1 if alone else 2, MAX_SIZE)
        usual = 1 if question == "auto" else size - (not alone)
        self._style = Style(
            question,
            size,
            usual if new is None else whole(new, "new", 1, size),
            acquisition,
            whole(levels, "levels", 2, 1000) if design == "factorial" else None,
        )
        earlier = as_list(earlier, "earlier")
        if len(earlier) > MAX_EARLIER or not all(isinstance(other, Optimiser) for other in earlier):
            raise ValueError(f"earlier must be a list of at most {MAX_EARLIER} other Optimisers")
        wishes = as_mapping(outcomes, "outcomes"), as_mapping(conditions, "conditions"), as_mapping(today, "today")
        self._job = job = Job(self.space, *wishes, start, max_move)
        self._campaign = Campaign(
            job,
            Evidence(job.inputs),
            None if criteria is None else whole(criteria, "criteria", 1, 2 * MOST_CRITERIA),
            whole(seed, "seed", 0, 2**128),
            question == "pass",
            inference,
            hyperparameters,
            [other._campaign for other in earlier],
            unpack(state),
        )
        check_inference(self._campaign)
        self._allowed: list[bool] = []  # for each part so far, whether `ask` may show it again
        self._asked: tuple[Standing, Proposal] | None = None

    @property
    def state(self) -> bytes:
        """The chains. Given to a new Optimiser with the same history, they save a cold start."""
        return pack(self._campaign.cache)

    @property
    def _now(self) -> Standing:
        return self._campaign.standing

    def _points(self, recipes: Recipes) -> Floats:
        if not (recipes := as_list(recipes, "recipes")):
            raise ValueError("there are no recipes")
        return self._job.encode(recipes)

    def _recipes(self, points: Floats) -> list[Recipe]:
        return self.space.decode(self._job.settings_of(points))

    def _settings(self, made: Recipe) -> Recipe:
        """Without its conditions."""
        return {name: made[name] for name in self.space.settings}

    # Telling

    def tell(
        self,
        options: Recipes,
        *,
        chosen: Iterable[int] | None = None,
        order: Iterable[int] | None = None,
        passed: Iterable[int] | None = None,
        values: Values | None = None,
        failed: Iterable[int] | None = None,
        tied: bool = False,
        trade_off: bool = False,
        skipped: bool = False,
        remembered: bool = False,
        parts: Sequence[Hashable] | None = None,
        question: Question | None = None,
        conditions: Mapping[str, Any] | Recipes | None = None,
    ) -> None:
        """Record what was said of parts made from these recipes. Nothing is computed until something is asked."""
        if not (options := as_list(options, "options")):
            raise ValueError("there are no options")
        if bool(skipped) == any(said is not None for said in (chosen, order, passed, values, failed)):
            raise ValueError("give chosen, order, passed, values or failed, or else skipped=True")
        answer = read_answer(
            len(options),
            question or ("choice" if self._style.question == "auto" else self._style.question),
            chosen=chosen,
            order=order,
            passed=passed,
            values=values,
            failed=failed,
            tied=tied,
            trade_off=trade_off,
            remembered=remembered,
        )
        self._campaign.add(options, None if parts is None else as_list(parts, "parts"), conditions, answer)

    # Asking

    @property
    def _asker(self) -> Asker:
        now = self._now
        return Asker(self._style, now.evidence, now.region, now.beliefs if now.informed else None, now.seed, now.rng())

    @property
    def _usual_proposal(self) -> Proposal:
        if self._asked is None or self._asked[0] is not self._now:
            evidence = self._now.evidence
            self._allowed += [
                self.space.allows(self._settings(made)) for made in evidence.recipes[len(self._allowed) :]
            ]
            self._asked = self._now, self.propose(itertools.compress(evidence.ids, self._allowed))
        return self._asked[1]

    def ask(self) -> list[Recipe]:
        """The parts of the next question: earlier ones, which need not be made again, and then new ones."""
        evidence, proposal = self._now.evidence, self._usual_proposal
        earlier = [evidence.recipes[evidence.row_of[part]] for part in proposal.earlier]
        return [self._settings(recipe) for recipe in earlier + proposal.new]

    @property
    def asking(self) -> Question:
        """The kind of question that `ask` has in mind, which varies only under "auto"."""
        return self._usual_proposal.question if self._style.question == "auto" else self._style.question

    @on_one_thread
    def propose(
        self, at_hand: Iterable[Hashable] | None = None, pending: Recipes = (), count: int | None = None
    ) -> Proposal:
        """The next question, given the ids of parts that still exist, and recipes whose results are not in yet."""
        ids = self._now.evidence.ids if at_hand is None else as_list(at_hand, "at_hand")
        count = None if count is None else whole(count, "count", 1, MAX_BATCH)
        return self._asker.propose(ids, self._job.encode(as_list(pending, "pending")), count)

    @on_one_thread
    def review(self, at_hand: Iterable[Hashable]) -> Proposal | None:
        """The next question about parts that exist, those never judged first; none if no more is worth asking."""
        return self._asker.review(as_list(at_hand, "at_hand"))

    # What the model believes

    @on_one_thread
    def recommend(self, count: int = 1) -> list[Recipe]:
        """The best recipes, best first; with several objectives, spread over the trade-offs."""
        return self._recipes(self._now.recommended(whole(count, "count", 1, MAX_BATCH)))

    @property
    @on_one_thread
    def criteria(self) -> int:
        """The number of hidden criteria now in use."""
        return self._now.posterior.criteria

    @property
    @on_one_thread
    def objectives(self) -> int:
        """How many things are probably traded off: hidden criteria, also those not yet proven, and outcomes' goals."""
        return self._now.traded_off.criteria

    @on_one_thread
    def scores(self, folds: int | None = None) -> list[Score]:
        """How well each number of criteria predicts answers left out, by PSIS-LOO or else by cross-validation."""
        return self._now.scores(None if folds is None else whole(folds, "folds", 2, 1000))

    @on_one_thread
    def choice_probabilities(self, options: Recipes) -> list[float]:
        """For each option, the probability that the operator keeps it."""
        x, posterior = self._points(options), self._now.posterior
        looks = posterior.draw(x, 4000, self._now.rng(), looks=True)
        question = self._style.question
        if question == "pass":
            chances: Floats = (looks.min(axis=1) > 0).astype(float)
        elif question in ("choice", "auto") or (posterior.criteria > 1 and question == "measure"):
            chances = kept(looks, posterior.threshold)
        else:
            chances = kept(looks.sum(axis=1, keepdims=True), 0.0)
        return list(chances.mean(axis=0).tolist())

    @on_one_thread
    def predict(self, recipes: Recipes, outcome: str | None = None) -> insight.Band:
        """Each criterion in standard deviations above the average recipe, or an outcome in its own units."""
        return self._now.band(self._points(recipes), outcome)

    @on_one_thread
    def chance_beats(self, a: Mapping[str, Any], b: Mapping[str, Any]) -> float:
        """The probability that recipe a is better than b on every objective."""
        x = self._points([a, b])
        f = self._now.reported.main.draw(x, 4000, self._now.rng())
        return float((f[:, :, 0] > f[:, :, 1]).all(axis=1).mean() * (x[0] != x[1]).any())

    @on_one_thread
    def chance_acceptable(self, recipes: Recipes) -> list[float]:
        """For each recipe, the probability that a part can be made, passes, and is within all limits."""
        return list(self._now.reported.chance_acceptable(self._points(recipes)).tolist())

    @on_one_thread
    def merit(self, recipes: Recipes) -> list[float]:
        """One number for each recipe: the mean of the objectives, in standard deviations above the average recipe."""
        return list(insight.merit(self._job, self._now.reported.main, self._points(recipes)).tolist())

    @on_one_thread
    def pareto_set(self, recipes: Recipes | None = None) -> list[Recipe]:
        """Of these recipes, or else of those made, the ones that no other is expected to beat on every objective."""
        evidence = self._now.evidence
        made = (self._settings(evidence.recipes[row]) for row in evidence.working_rows())
        if not (among := as_list(made if recipes is None else recipes, "recipes")):
            return []
        unbeaten = kept(self._now.traded_off.mean(self._points(among))[None], 0.0)[0]
        return [dict(among[n]) for n in np.flatnonzero(unbeaten)]

    @on_one_thread
    def importance(self) -> dict[str, float]:
        """Each setting's share in how much recipes differ."""
        return insight.importance(self._job, self._now.reported, self._now.rng())

    @on_one_thread
    def window(self, recipe: Mapping[str, Any]) -> dict[str, tuple[Value, Value]]:
        """The range over which each numeric setting can move by itself while parts still pass."""
        return insight.window(self._job, self._now.reported, self._points([recipe])[0])

    @on_one_thread
    def landscape(self, x: str, y: str, around: Mapping[str, Any], size: int = 25) -> insight.Landscape:
        """A map over two settings, with the others as in `around`."""
        point, size = self._points([around])[0], whole(size, "size", 2, 100)
        return insight.landscape(
            self._job, self._now.reported, self._now.evidence.points, point, (x, y), size, self._now.rng()
        )

    @on_one_thread
    def outlook(self) -> insight.Outlook:
        """Whether more parts are likely to help."""
        return self._now.outlook()

    @on_one_thread
    def diagnostics(self) -> dict[str, Diagnostics]:
        """How well the independent chains agree, for each function that was sampled."""
        return self._now.diagnostics()
