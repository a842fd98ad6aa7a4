"""Choosing the next question: which recipes to make, and which earlier parts to show beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dialin.models import search
from dialin.models.acquisition import Acquisition, gated, pick, worth
from dialin.models.answers import Kind, Question
from dialin.models.beliefs import Beliefs
from dialin.models.learning import MOST_FORESEEN, Forecast
from dialin.models.region import Region
from dialin.models.settings import Floats

KINDS = {"best": Kind.BEST, "choice": Kind.CHOICE, "ranking": Kind.ORDER, "pass": Kind.PASS, "measure": Kind.NUMBER}

MOST_EARLIER = 48
_SHORTLIST = 100
_DRAWS = 640
_CAUTION = 4  # a recipe's merit is scaled by its chance of giving a part, to this power, and by that of passing
_EFFORT = 0.04  # what one more part in a ranking costs the operator, as a share of the lesson


class Plan(NamedTuple):
    earlier: list[int]  # rows of the parts made
    new: Floats
    lesson: float = 0.0  # the share of what is at stake that the answer should explain, where that was worked out


@dataclass(frozen=True)
class Planner:
    region: Region
    beliefs: Beliefs
    made: Floats
    rule: Acquisition
    rng: np.random.Generator

    def table(self, at_hand: Sequence[int], pending: Floats, spent: Floats, count: int, fewest: int = 1) -> "Table":
        """The choice of parts for a question with up to `count` new ones.

        None of those is in `spent`, unless that would leave under `fewest` parts: then recipes are made again.
        """
        region, beliefs, rng = self.region, self.beliefs, self.rng
        rows = np.array(at_hand, np.int64)
        earlier = rows[search.leaders(beliefs, self.made[rows], max(MOST_EARLIER, count), rng)]
        size = _SHORTLIST + 3 * count
        fresh = search.shortlist(region, beliefs, self.made, spent, size, rng)
        if len(earlier) + len(fresh) < fewest:
            return self.table([], pending, spent[:0], max(count, fewest), 0)
        if region.job.space.shared and count and len(fresh):
            # Beside the best parts made, at hand or not. Otherwise the value that is known would always win.
            best = search.leaders(beliefs, self.made, MOST_EARLIER, rng)
            (first,) = Table(self, best, pending, fresh).by_rule("eubo", 1)
            region = region.sharing(fresh[first - len(best) - len(pending)])
            fresh = search.shortlist(region, beliefs, self.made, spent, size, rng)
        return Table(self, earlier, pending, fresh)


class Table:
    """Joint draws at earlier parts (the likeliest best first), pending recipes and fresh ones, in that order."""

    def __init__(self, planner: Planner, earlier: Sequence[int] | np.ndarray, pending: Floats, fresh: Floats) -> None:
        self._beliefs, self._rule, self._rng, self._rows = planner.beliefs, planner.rule, planner.rng, earlier
        self._x = np.concatenate([planner.made[earlier], pending, fresh])
        self._earlier, self._pending, self._fresh = np.split(
            np.arange(len(self._x)), np.cumsum([len(earlier), len(pending)])
        )
        self._utilities = self._beliefs.draw(self._x, _DRAWS, self._rng)
        self._forecast = Forecast(self._beliefs, self._utilities, self._rng)
        self._weight = np.ones(len(self._x))
        self._weight[self._fresh] = self._beliefs.chance_made(fresh) ** _CAUTION * self._beliefs.chance_passes(fresh)

    def by_rule(self, rule: Acquisition, count: int) -> list[int]:
        worths = gated(worth(self._utilities, self._rng), self._beliefs, self._x, self._rng)
        return pick(rule, worths, len(self._x) - len(self._fresh), count, self._weight[self._fresh], self._rng)

    def _new_parts(self, kind: Kind, count: int, size: int) -> list[int] | None:
        """None if they are best chosen together with the earlier ones."""
        beliefs, rule = self._beliefs, self._rule
        if rule != "learning" or beliefs.gates or beliefs.unseen or kind == Kind.PASS:
            return self.by_rule("eubo" if rule == "learning" else rule, count)
        if kind != Kind.NUMBER and count <= size <= MOST_FORESEEN and not len(self._pending):
            return None
        if not beliefs.single:
            return self.by_rule("eubo", count)
        return self._forecast.measurements(
            self._pending.tolist(), self._fresh, count, self._weight, kind != Kind.NUMBER
        )

    def plan(self, question: Question, size: int, new: int, required: int = 0) -> Plan:
        """A question of `size` parts, or all that there are, that includes the first `required` earlier ones."""
        kind, new = KINDS[question], min(max(new, size - len(self._earlier)) if new else 0, len(self._fresh))
        old = max(min(size - new, len(self._earlier)), 0)
        picked = self._new_parts(kind, new, size) if new else []
        shown, lesson = [*range(required), *(picked or ())], 0.0
        if self._rule == "learning" and kind != Kind.NUMBER and old + new <= MOST_FORESEEN:
            slots = [self._earlier] * (old - required)
            if picked is None:
                slots[1:1] = [self._fresh] * new
            shown, lesson = self._forecast.question(kind, shown, slots, self._weight)
        else:
            shown += range(required, old)
        earlier = [int(self._rows[n]) for n in shown if n < len(self._earlier)]
        return Plan(earlier, self._x[[n for n in shown if n >= len(self._earlier)]], lesson)

    def ranking(self, longest: int, new: int) -> Plan:
        """Shorter than `longest` for an operator who gets so much worse with more parts that they do not pay."""
        sizes = {longest, *([2, 3] if self._beliefs.main.crowding > 0.3 else [])}
        plans = {size: self.plan("ranking", size, new) for size in sizes if new <= size < longest or size == longest}
        return plans[max(plans, key=lambda size: plans[size].lesson / (1 + _EFFORT * size))]
