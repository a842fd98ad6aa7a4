"""What an operator said about some parts, checked and in one form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from numbers import Integral
from typing import Literal, get_args

from dialin.models.arguments import as_list, one_of
from dialin.models.settings import finite

Question = Literal["best", "choice", "ranking", "pass", "measure"]
Values = Sequence[float | None] | Mapping[str, Sequence[float | None]]

UNNAMED = "value"  # the outcome that a bare list of numbers is filed under
MAX_OUTCOMES = 16
LARGEST_NUMBER = 1e100  # squares of larger ones overflow


class Kind(IntEnum):
    """What a verdict says about the looks behind it. From PASS on, looks are held against a level."""

    BEST = 0  # the marked part leads, on the sum of the criteria
    ORDER = 1  # marks are places, on the sum of the criteria
    CHOICE = 2  # the marked parts are those that no other noticeably beats
    TIE = 3  # the marked parts cannot be told apart, and beat the others
    TRADE_OFF = 4  # the marked parts are those that no other beats, however slightly
    PASS = 5  # the marked parts, and no others, reach the level on every criterion
    ANY_PASS = 6  # at least one part reaches the level
    NUMBER = 7  # the looks are not hidden


@dataclass(frozen=True)
class Verdict:
    """One judgement of the parts at `places` in a question."""

    kind: Kind
    places: tuple[int, ...]
    marks: tuple[int, ...]


@dataclass(frozen=True)
class Answer:
    """Everything said in one `tell`. Indices are places in the question."""

    comparison: Verdict | None = None
    passes: Verdict | None = None
    all_bad: bool = False
    failed: tuple[int, ...] = ()
    numbers: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    remembered: bool = False  # some parts were compared from memory


def _indices(items: Iterable[int], count: int, what: str, failed: Sequence[int] = ()) -> list[int]:
    indices = as_list(items, what)
    for index in indices:
        if isinstance(index, bool) or not isinstance(index, Integral) or not 0 <= int(index) < count:
            raise ValueError(f"{what} holds {index!r}, but the options are numbered 0 to {count - 1}")
    if len(set(indices)) < len(indices):
        raise ValueError(f"{what} names an option twice")
    if both := set(indices) & set(failed):
        raise ValueError(f"option {min(both)} is in both failed and {what}")
    return [int(index) for index in indices]


def _numbers(values: Values, count: int, failed: Sequence[int]) -> dict[str, dict[int, float]]:
    numbers = {}
    for name, given in (values if isinstance(values, Mapping) else {UNNAMED: values}).items():
        if not isinstance(name, str):
            raise ValueError(f"the name of an outcome must be text, not {name!r}")
        column = as_list(given, f"values of {name!r}")
        if len(column) != count:
            raise ValueError(f"there are {count} options but {len(column)} values of {name!r}; None marks a gap")
        known = {place: finite(v, f"each value of {name!r}") for place, v in enumerate(column) if v is not None}
        if any(abs(number) > LARGEST_NUMBER for number in known.values()):
            raise ValueError(f"values of {name!r} must be within ±{LARGEST_NUMBER:g}")
        if known := {place: number for place, number in known.items() if place not in failed}:
            numbers[name] = known
    return numbers


def read_answer(
    count: int,
    question: Question,
    *,
    chosen: Iterable[int] | None,
    order: Iterable[int] | None,
    passed: Iterable[int] | None,
    values: Values | None,
    failed: Iterable[int] | None,
    tied: bool,
    trade_off: bool,
    remembered: bool = False,
) -> Answer:
    """The answer about `count` options, or a ValueError that names what is wrong with it."""
    one_of(question, "question", get_args(Question))
    lost = [] if failed is None else _indices(failed, count, "failed")
    made = tuple(place for place in range(count) if place not in lost)
    if chosen is not None and order is not None:
        raise ValueError("give chosen or order, not both")
    kept = None if chosen is None else _indices(chosen, count, "chosen", lost)
    if tied and trade_off:
        raise ValueError("parts are tied or a trade-off, not both")
    if (tied or trade_off) and len(kept or ()) < 2:
        raise ValueError(f"{'tied' if tied else 'trade_off'} needs two or more chosen options")

    comparison = passes = None
    if order is not None:
        ranked = _indices(order, count, "order", lost)
        if len(ranked) != len(made):
            raise ValueError(f"order must list each of the {len(made)} options that were made, not {len(ranked)}")
        comparison = Verdict(Kind.ORDER, tuple(ranked), tuple(range(len(ranked))))
    elif kept:
        plain = Kind.CHOICE if question == "choice" or len(kept) > 1 else Kind.BEST
        kind = Kind.TIE if tied else Kind.TRADE_OFF if trade_off else plain
        comparison = Verdict(kind, made, tuple(int(place in kept) for place in made))

    acceptable = None if passed is None else _indices(passed, count, "passed", lost)
    if kept == [] and acceptable:
        raise ValueError("chosen=[] says that all are bad, but some passed")
    if made and (acceptable is not None or kept == []):
        passes = Verdict(Kind.PASS, made, tuple(int(place in (acceptable or ())) for place in made))

    return Answer(
        comparison=comparison if len(made) > 1 else None,
        passes=passes,
        all_bad=kept == [] and bool(made),
        failed=tuple(lost),
        numbers={} if values is None else _numbers(values, count, lost),
        remembered=bool(remembered),
    )
