"""The library's front: ask for parts, tell what the operator said, get a recommendation."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, ParamSpec, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from dialin.models import candidates, planning
from dialin.models.answers import Question, Values, as_list, check_question, read_answer
from dialin.models.criteria import MOST_CRITERIA
from dialin.models.engine.model import Cache, Model
from dialin.models.evidence import Evidence
from dialin.models.settings import Setting
from dialin.models.space import Recipe, Space
from dialin.models.verdicts import kept

MAX_SIZE = 48
_DIRECTIONS = {"higher": 1, "lower": -1, None: 0}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_thread_pools = functools.cache(ThreadpoolController)


def _on_one_thread(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The matrices are small, so BLAS threads only get in each other's way."""

    @functools.wraps(method)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return method(*args, **kwargs)

    return limited


def _whole(value: object, name: str, low: int, high: float) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


@dataclass(frozen=True)
class Proposal:
    """The next question: its kind, the ids of earlier parts to show, and the recipes to make."""

    question: Question
    earlier: list[Any]
    new: list[Recipe]


class Optimiser:
    def __init__(
        self,
        settings: Mapping[str, Setting] | Space,
        question: Question = "choice",
        size: int = 5,
        seed: int = 0,
        *,
        new: int | None = None,
        criteria: int | None = None,
        start: Mapping[str, Any] | None = None,
        outcomes: Mapping[str, Literal["higher", "lower"] | None] | None = None,
        state: Cache | None = None,
    ) -> None:
        self.space = settings if isinstance(settings, Space) else Space(settings)
        check_question(question)
        alone = question in ("pass", "measure")
        self.question, self.size = question, _whole(size, "size", 1 if alone else 2, MAX_SIZE)
        self.new = self.size - (not alone) if new is None else _whole(new, "new", 1, self.size)
        self._seed = _whole(seed, "seed", 0, 2**128)
        self._fixed = None if criteria is None else _whole(criteria, "criteria", 1, 2 * MOST_CRITERIA)
        if start is not None:
            self.space.check(start)
        self._start = self.space.encode([] if start is None else [start])
        if any(goal not in _DIRECTIONS for goal in (outcomes or {}).values()):
            raise ValueError(f"each outcome must be 'higher', 'lower' or None, not {outcomes!r}")
        self._directions = {name: _DIRECTIONS[goal] for name, goal in (outcomes or {}).items()}
        self._evidence = Evidence(self.space)
        self._cache: Cache = dict(state or {})
        self._current: Model | None = None

    @property
    def state(self) -> Cache:
        return dict(self._cache)

    @property
    def _model(self) -> Model:
        self._current = self._current or Model(self._evidence, self._directions, self._fixed, self._seed, self._cache)
        return self._current

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self._seed, len(self._evidence.answers)])

    def tell(
        self,
        options: Sequence[Mapping[str, Any]],
        *,
        chosen: Iterable[int] | None = None,
        order: Iterable[int] | None = None,
        passed: Iterable[int] | None = None,
        values: Values | None = None,
        failed: Iterable[int] | None = None,
        tied: bool = False,
        trade_off: bool = False,
        skipped: bool = False,
        parts: Sequence[Hashable] | None = None,
        question: Question | None = None,
    ) -> None:
        options = as_list(options, "options")
        if not options:
            raise ValueError("there are no options")
        if skipped == any(said is not None for said in (chosen, order, passed, values, failed)):
            raise ValueError("give chosen, order, passed, values or failed, or else skipped=True")
        answer = read_answer(
            len(options),
            question or self.question,
            chosen=chosen,
            order=order,
            passed=passed,
            values=values,
            failed=failed,
            tied=tied,
            trade_off=trade_off,
        )
        self._evidence.add(options, None if parts is None else as_list(parts, "parts"), answer)
        self._current = None

    def ask(self) -> list[Recipe]:
        evidence = self._evidence
        allowed = self.space.allows(evidence.points)
        proposal = self.propose([part for part, fine in zip(evidence.ids, allowed, strict=True) if fine])
        return [dict(evidence.recipes[evidence.row_of[part]]) for part in proposal.earlier] + proposal.new

    @_on_one_thread
    def propose(self, at_hand: Iterable[Hashable] | None = None, pending: Sequence[Mapping[str, Any]] = ()) -> Proposal:
        evidence, rng = self._evidence, self._rng()
        ids = evidence.ids if at_hand is None else at_hand
        rows = sorted({evidence.row_of[part] for part in ids if part in evidence.row_of} - evidence.failed_rows())
        if (beliefs := self._model.beliefs) is None:
            taken = np.concatenate([evidence.points, self.space.encode(pending)])
            first = candidates.distinct(self._start, taken)
            earlier = rows[: self.size - self.new]
            count = self.size - len(earlier) - len(first)
            new = np.concatenate([first, candidates.space_filling(self.space, count, np.concatenate([taken, first]), rng)])
        else:
            earlier, new = planning.plan(self.space, beliefs, evidence.points, rows, self.question, self.size, self.new, rng)
        return Proposal(self.question, [evidence.ids[row] for row in earlier], self.space.decode(new))

    @_on_one_thread
    def recommend(self, count: int = 1) -> list[Recipe]:
        if (beliefs := self._model.beliefs) is None:
            return self.space.decode(self._start)
        return self.space.decode(planning.recommend(self.space, beliefs, self._evidence.points, count, self._rng()))

    @property
    @_on_one_thread
    def criteria(self) -> int:
        return self._model.criteria

    @_on_one_thread
    def choice_probabilities(self, options: Sequence[Mapping[str, Any]]) -> list[float]:
        posterior = self._model.posterior
        assert posterior
        looks = posterior.draw(self.space.encode(options), 4000, self._rng(), looks=True)
        return list(kept(looks, posterior.threshold).mean(axis=0).tolist())
