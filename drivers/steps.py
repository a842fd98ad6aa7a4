"""What a person is asked to do at the machine, and what the safety front hands back."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from dialin.drivers.config import Recipe
from dialin.drivers.interface import Job


class StepKind(StrEnum):
    SET = "set"  # set `values` by hand, and say what was really set
    CONFIRM = "confirm"  # the bed is clear, the origin is set
    START = "start"  # start it yourself; the machine will report the end
    MAKE = "make"  # start it yourself, and say when it has finished
    FINISH = "finish"  # say when it has finished


@dataclass(frozen=True)
class Step:
    kind: StepKind
    text: str
    jobs: tuple[Job, ...]
    values: Mapping[str, Recipe] = field(default_factory=dict)  # for SET: part code -> the hand-set settings


Ask = Callable[[Step], Awaitable[Mapping[str, Recipe] | None]]
"""Shows a step and returns once a person has done it. It is cancelled by a stop or a lost link.

For SET it may return what was really set, shaped like `Step.values`; what it leaves out was set as planned.
"""


@dataclass(frozen=True, eq=False)
class Run:
    """Parts that are ready for their one start. `actual` has each job's recipe as read back or as set by hand."""

    jobs: tuple[Job, ...]
    actual: tuple[Recipe, ...]


class StopResult(StrEnum):
    """Unless it is STOPPED, a person must be told to stop the machine."""

    STOPPED = "stopped"
    BY_HAND = "by_hand"  # the machine has no stop command
    UNREACHED = "unreached"  # the stop was not acknowledged, and is sent again as soon as the machine answers
