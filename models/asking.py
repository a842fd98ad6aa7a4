"""The next question of a campaign, from its evidence and beliefs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dialin.models import designs, search
from dialin.models.acquisition import Acquisition
from dialin.models.answers import Kind, Question
from dialin.models.beliefs import Beliefs
from dialin.models.evidence import Evidence
from dialin.models.planning import MOST_EARLIER, Plan, Planner, Table
from dialin.models.region import Region, distinct
from dialin.models.settings import Floats
from dialin.models.space import Recipe

_WORTH_ASKING = 0.02  # the least lesson for which the operator is asked again with nothing new to see
_ONE_CRITERION = 0.15  # the least weight on a single criterion at which rankings are asked for
_PROBE_EVERY = 8  # an operator who seems to have one criterion is still offered a choice this often


@dataclass(frozen=True)
class Proposal:
    """The next question: its kind, the ids of earlier parts to show, and the recipes to make."""

    question: Question
    earlier: list[Any]
    new: list[Recipe]


@dataclass(frozen=True)
class Style:
    """How a campaign asks."""

    question: Question | Literal["auto"]
    size: int
    new: int
    acquisition: Acquisition
    levels: int | None  # of a factorial design that comes before any model

    @property
    def compares(self) -> bool:
        return self.question not in ("pass", "measure")


@dataclass(frozen=True)
class Asker:
    style: Style
    evidence: Evidence
    region: Region
    beliefs: Beliefs | None  # none while there is nothing to go on
    seed: int
    rng: np.random.Generator

    def _rows(self, ids: Sequence[Hashable]) -> list[int]:
        row_of = self.evidence.row_of
        return sorted({row_of[part] for part in ids if part in row_of} - self.evidence.failed_rows())

    def _proposal(self, question: Question, plan: Plan) -> Proposal:
        job = self.region.job
        return Proposal(
            question, [self.evidence.ids[row] for row in plan.earlier], job.space.decode(job.settings_of(plan.new))
        )

    @property
    def _planner(self) -> Planner:
        assert self.beliefs
        return Planner(self.region, self.beliefs, self.evidence.points, self.style.acquisition, self.rng)

    @property
    def _question(self) -> Question:
        """A ranking teaches most about one criterion, but only a choice can reveal another."""
        if self.style.question != "auto":
            return self.style.question
        if self.beliefs is None:
            return "choice"
        kinds = [answer.comparison.kind for _, answer in self.evidence.answers if answer.comparison]
        one = sum(weight for weight, posterior in self.beliefs.hedge if posterior.criteria - self.beliefs.unseen <= 1)
        probed = Kind.CHOICE in kinds[-_PROBE_EVERY:]
        return "ranking" if one > _ONE_CRITERION and probed and kinds.count(Kind.CHOICE) >= 3 else "choice"

    def _questions_since_a_new_part(self) -> int:
        seen: set[int] = set()
        since = 0
        for rows in self.evidence.judged():
            since = since + 1 if rows <= seen else 0
            seen |= rows
        return since

    def _choose(self, table: Table, size: int, new: int) -> Plan:
        automatic = self.style.question == "auto" and self._question == "ranking"
        return table.ranking(size, new) if automatic else table.plan(self._question, size, new)

    def propose(self, at_hand: Sequence[Hashable], pending: Floats, count: int | None) -> Proposal:
        style, rows = self.style, self._rows(at_hand)
        made = self.region.job.for_today(self.region.job.settings_of(self.evidence.points))
        shown = rows if style.compares or style.new < style.size else []
        new = count or max(style.new, style.size - len(shown))
        if (plan := self._designed(shown, np.concatenate([made, pending]), new)) is not None:
            return self._proposal(self._question, plan)

        # A part that is gone is worth making again only as something to compare with.
        useless = [*rows, *self.evidence.failed_rows()] if style.compares else slice(None)
        spent = np.concatenate([made[useless], pending])
        if not (shown or style.compares):
            pending = np.concatenate([self._to_beat(made), pending])
        table = self._planner.table(shown, pending, spent, new, 1 + style.compares)
        if style.question == "auto" and count is None and len(rows) > style.size and self._may_ask_again():
            again = self._choose(table, style.size, 0)
            if again.lesson > _WORTH_ASKING:
                return self._proposal(self._question, again)
        return self._proposal(self._question, self._choose(table, min(style.size, new + len(shown)), new))

    def _to_beat(self, made: Floats) -> Floats:
        """The best parts so far. With gates or trade-offs, a new part is chosen for what it adds to them."""
        assert self.beliefs
        if self.beliefs.single and not self.beliefs.gates:
            return made[:0]
        working = made[self.evidence.working_rows()]
        return working[search.leaders(self.beliefs, working, MOST_EARLIER, self.rng)]

    def _may_ask_again(self) -> bool:
        _, last = self.evidence.answers[-1]
        return bool(last.comparison or last.numbers) and self._questions_since_a_new_part() == 0

    def _designed(self, rows: list[int], taken: Floats, new: int) -> Plan | None:
        """The start recipe and the design come first."""
        region, job, levels = self.region, self.region.job, self.style.levels
        first = job.start[:0] if self.beliefs and self.evidence.judged() else distinct(region.admit(job.start), taken)
        if levels:
            grid = designs.factorial(region, levels, np.random.default_rng(self.seed))
            first = distinct(np.concatenate([first, grid]), taken)
        if self.beliefs and not len(first):
            return None
        if job.space.shared:
            region = region.sharing(first[0] if len(first) else region.scattered(1, self.rng)[0])
            first = first[region.holds(first)]
        first, earlier = first[:new], rows[::-1][: max(self.style.size - new, 0)]
        taken = np.concatenate([taken, first])
        if self.beliefs and len(first) < new:
            planner = Planner(region, self.beliefs, self.evidence.points, "eubo", self.rng)
            rest = planner.table([], first, taken, new - len(first)).plan("measure", 0, new - len(first)).new
        else:
            rest = designs.space_filling(region, new - len(first), taken, self.rng)
        plan = Plan(earlier, np.concatenate([first, rest]))
        if len(earlier) + len(plan.new) < 1 + self.style.compares:  # every recipe has been made
            return Plan([], designs.space_filling(region, self.style.size, taken[:0], self.rng))
        return plan

    def review(self, at_hand: Sequence[Hashable]) -> Proposal | None:
        style, rows, judged = self.style, self._rows(at_hand), self.evidence.judged()
        # A part that was shown and skipped waits with the others, so the order is shuffled afresh each time.
        waiting = self.rng.permutation(sorted(set(rows).difference(*judged))).astype(int).tolist()
        seen = sorted(set(rows).difference(waiting))
        none = self.region.job.start[:0]
        if style.question == "measure":
            measured = {
                rows[place]
                for rows, answer in self.evidence.answers
                for known in answer.numbers.values()
                for place in known
            }
            waiting = [row for row in waiting if row not in measured]
        if not style.compares or self.beliefs is None or not seen:
            shown = (waiting + seen * style.compares)[: style.size]
            return (
                self._proposal(self._question, Plan(shown, none)) if waiting and len(shown) > style.compares else None
            )
        if len(rows) < 2 or (not waiting and self._questions_since_a_new_part() >= max(len(rows) // 12, 1)):
            return None
        planner, required = self._planner, waiting[: style.size - 1]
        best = np.array(seen)[search.leaders(self.beliefs, planner.made[seen], 48, self.rng)]
        contenders = search.shortlist(self.region, self.beliefs, planner.made, none, 60, self.rng)
        plan = Table(planner, [*required, *best], none, contenders).plan(self._question, style.size, 0, len(required))
        return self._proposal(self._question, plan) if waiting or plan.lesson > _WORTH_ASKING else None
