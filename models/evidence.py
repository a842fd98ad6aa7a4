"""A campaign's parts and answers, and the flat tables of looks that inference reads."""

import hashlib
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.models.answers import MAX_OUTCOMES, Answer, Kind, Verdict
from dialin.models.settings import Floats
from dialin.models.space import Recipe, Space

Ints = NDArray[np.int64]

SLIP = 0.03  # the share of answers taken to be random
MEMORY_BLUR = 2.5  # how much noisier a comparison from memory is
IMPLIED_SLIP = 0.3  # for what an answer only implies


class Blocks(NamedTuple):
    """Looks, in blocks that one verdict binds together. This is the form that compiled code takes."""

    starts: Ints  # (blocks + 1,) each block's first look
    kinds: Ints  # (blocks,)
    marks: Ints  # (looks,)
    slips: Floats  # (blocks,) the likelihood of looks that contradict the verdict, over that of looks that agree


@dataclass(frozen=True)
class Looks:
    """All the looks at one set of functions: the hidden criteria, one outcome, or whether a part can be made."""

    points: Floats  # (parts, settings)
    part: Ints  # (looks,) rows of `points`
    blocks: Blocks
    agreeing: Floats  # (blocks,) the likelihood of looks that agree with the verdict
    answer: Ints  # (blocks,) which answer each block came from
    numbers: Floats | None = None  # (looks,) where they are not hidden
    blur: Floats | float = 1.0  # (looks,) multiplies their noise

    def __len__(self) -> int:
        return len(self.part)

    @cached_property
    def block(self) -> Ints:
        """(looks,) the block of each look."""
        return np.repeat(np.arange(len(self.answer)), np.diff(self.blocks.starts))

    @cached_property
    def crowd(self) -> Floats:
        """(looks,) half the number of parts that were compared at once."""
        return np.where(self.blocks.kinds < Kind.PASS, np.diff(self.blocks.starts) / 2, 1.0)[self.block]

    @cached_property
    def bits(self) -> float:
        """The most that the verdicts could have told."""
        sizes = np.diff(self.blocks.starts).tolist()
        return sum(math.log2(_possible_answers(*block)) for block in zip(self.blocks.kinds, sizes, strict=True))

    def kept(self, *kinds: Kind) -> Floats:
        """How many parts each verdict of these kinds kept."""
        return np.bincount(self.block, self.blocks.marks)[np.isin(self.blocks.kinds, kinds)].astype(float)

    @cached_property
    def may_show_criteria(self) -> bool:
        """Only an operator who keeps several parts, or has hardly had the chance to, can have a second criterion."""
        kept = self.kept(Kind.CHOICE, Kind.TRADE_OFF)
        return bool((kept > 1).any() or 0 < len(kept) < 3)

    def fingerprint(self, count: int) -> bytes:
        """Of the first `count` looks, so that a cache can tell whether it still fits."""
        block = self.block[:count]
        columns = (self.points[self.part[:count]], self.blocks.marks[:count], block, self.blocks.kinds[block])
        return hashlib.blake2b(b"".join(column.tobytes() for column in columns), digest_size=16).digest()


def _possible_answers(kind: Kind, size: int) -> float:
    if kind == Kind.BEST:
        return size
    if kind == Kind.ORDER:
        return math.factorial(min(size, 100))
    if kind == Kind.ANY_PASS:
        return 2
    return 2.0 ** min(size, 500) - (kind != Kind.PASS)


class Evidence:
    """Append-only, and all that a model is built from."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.recipes: list[Recipe] = []
        self.ids: list[Hashable] = []
        self.row_of: dict[Hashable, int] = {}
        self.answers: list[tuple[list[int], Answer]] = []
        self.outcomes: list[str] = []
        self._points: list[Floats] = []

    @property
    def points(self) -> Floats:
        """(parts, settings), a row for each of `ids`."""
        return np.array(self._points).reshape(-1, len(self.space))

    def add(self, options: Sequence[Mapping[str, Any]], ids: Sequence[Hashable] | None, answer: Answer) -> None:
        """Record the answer whole, or raise a ValueError and record nothing."""
        points = self.space.encode(options) + 0.0  # -0.0 and 0.0 are one recipe
        if ids is None:
            ids = [point.tobytes() for point in points]
        if len(ids) != len(options) or not all(isinstance(part, Hashable) for part in ids):
            raise ValueError(f"parts must give an id, such as a text or a number, for each of {len(options)} options")
        seen = {part: self._points[self.row_of[part]] for part in ids if part in self.row_of}
        for part, point in zip(ids, points, strict=True):
            if seen.setdefault(part, point).tobytes() != point.tobytes():
                raise ValueError(f"part {part!r} was told before with another recipe")
        outcomes = list(dict.fromkeys([*self.outcomes, *answer.numbers]))
        if len(outcomes) > MAX_OUTCOMES:
            raise ValueError(f"a campaign may have at most {MAX_OUTCOMES} named outcomes")

        for part, point, option in zip(ids, points, options, strict=True):
            if self.row_of.setdefault(part, len(self.ids)) == len(self.ids):
                self.ids.append(part)
                self._points.append(point)
                self.recipes.append({name: option[name] for name in self.space.settings})
        self.outcomes = outcomes
        self.answers.append(([self.row_of[part] for part in ids], answer))

    def failed_rows(self) -> set[int]:
        return {rows[place] for rows, answer in self.answers for place in answer.failed}

    def working_rows(self) -> list[int]:
        """Parts that were made, and never found wanting."""
        tests = [(rows, answer.passes) for rows, answer in self.answers if answer.passes]
        wanting = {
            rows[place] for rows, test in tests for place, mark in zip(test.places, test.marks, strict=True) if not mark
        }
        return sorted(set(range(len(self.ids))) - wanting - self.failed_rows())

    def judged(self) -> list[set[int]]:
        """The rows in each answer that was a judgement."""
        return [set(rows) for rows, answer in self.answers if answer.comparison or answer.passes]

    def judgements(self, without: Iterable[int] = ()) -> Looks | None:
        """Looks at the hidden criteria, leaving out the answers numbered in `without`."""
        verdicts: list[tuple[int, Verdict]] = []
        implied: list[tuple[int, Verdict]] = []
        says_all_bad, left_out = False, set(without)
        for number, (_, answer) in enumerate(self.answers):
            if number in left_out:
                continue
            if answer.comparison:
                verdicts.append((number, answer.comparison))
            if answer.passes and answer.all_bad:
                verdicts.append((number, answer.passes))
            elif answer.passes:
                verdicts += [(number, single) for single in _one_by_one(answer.passes)]
            elif (shown := answer.comparison) is not None:
                implied.append((number, Verdict(Kind.ANY_PASS, shown.places, (0,) * len(shown.places))))
            # From an operator who does say "all bad", any other answer means that not all were.
            says_all_bad |= answer.all_bad
            if says_all_bad:
                verdicts += implied
                implied.clear()
        return self._table(verdicts)

    def makeability(self) -> Looks | None:
        """Looks at whether a recipe gives a part at all."""
        verdicts, seen = [], set()
        for number, (rows, answer) in enumerate(self.answers):
            for place, row in enumerate(rows):
                if place in answer.failed or row not in seen:
                    verdicts.append((number, Verdict(Kind.PASS, (place,), (int(place not in answer.failed),))))
                seen.add(row)
        return self._table(verdicts)

    def measurements(self, outcome: str) -> Looks:
        told = [(number, answer.numbers.get(outcome, {})) for number, (_, answer) in enumerate(self.answers)]
        looks = self._table(
            [(number, Verdict(Kind.NUMBER, tuple(known), (0,) * len(known))) for number, known in told if known],
            np.array([value for _, known in told for value in known.values()]),
        )
        assert looks is not None
        return looks

    def _table(self, verdicts: Sequence[tuple[int, Verdict]], numbers: Floats | None = None) -> Looks | None:
        if not verdicts:
            return None
        rows = [self.answers[number][0][place] for number, verdict in verdicts for place in verdict.places]
        used, part = np.unique(rows, return_inverse=True)
        kinds = np.array([verdict.kind for _, verdict in verdicts], dtype=np.int64)
        slip = np.where(kinds == Kind.ANY_PASS, IMPLIED_SLIP, SLIP)
        by_chance = slip / np.array([_possible_answers(v.kind, len(v.places)) for _, v in verdicts], dtype=float)
        agreeing = 1 - slip + by_chance
        blocks = Blocks(
            starts=np.cumsum([0, *(len(verdict.places) for _, verdict in verdicts)], dtype=np.int64),
            kinds=kinds,
            marks=np.array([mark for _, verdict in verdicts for mark in verdict.marks], dtype=np.int64),
            slips=by_chance / agreeing,
        )
        answer = np.array([number for number, _ in verdicts], dtype=np.int64)
        remembered = np.array([self.answers[number][1].remembered for number, _ in verdicts]) & (kinds < Kind.PASS)
        blur = np.repeat(np.where(remembered, MEMORY_BLUR, 1.0), np.diff(blocks.starts))
        return Looks(self.points[used], part.astype(np.int64), blocks, agreeing, answer, numbers, blur)


def _one_by_one(verdict: Verdict) -> list[Verdict]:
    """Each part is passed or not by itself, so a slip on one says nothing of the rest."""
    return [Verdict(verdict.kind, (place,), (mark,)) for place, mark in zip(verdict.places, verdict.marks, strict=True)]
