"""The one interface that every driver implements.

A driver only speaks its wire. Arming, the allowed-recipe check, overall deadlines, comparing read-backs, starting at
most once and reconnecting are `dialin.drivers.machine.Machine`'s, which is a driver's only caller:

    connect, stop, then for each run: write, read, prepare, start, wait; and at last close

`heartbeat` and `stop` may come at any moment, beside any other call. Any call may be cancelled.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

import structlog

from dialin.drivers.config import DriverConfig, Limits, Recipe, Value
from dialin.drivers.errors import Refused

ConfigT = TypeVar("ConfigT", bound=DriverConfig)


@dataclass(frozen=True)
class Job:
    """One part to make. `slot` is its place in the row or on the plate, from 0. `recipe` has every setting."""

    code: str
    slot: int
    recipe: Recipe


@dataclass(frozen=True)
class Outcome:
    """What the machine said of one part: its numbers, and why the part is void if it is."""

    measurements: Mapping[str, float] = field(default_factory=dict)
    problem: str | None = None


@dataclass(frozen=True)
class Capabilities:
    """What a driver can do with this profile. Whatever it cannot, a person is asked to."""

    start: bool = False
    stop: bool = False
    start_latches: bool = False  # a start stays raised until it is withdrawn
    sees_end: bool = False  # `wait` can tell when the run is over
    written: frozenset[str] = frozenset()  # settings that `write` pushes
    readable: frozenset[str] = frozenset()  # those of them that `read` returns
    in_job: frozenset[str] = frozenset()  # settings that travel inside the job, such as G-code's F and S
    row: int = 1  # the most parts that one start covers; they must agree on the `written` settings
    measurements: tuple[str, ...] = ()
    confirm: tuple[str, ...] = ()  # what a person confirms before each start, such as "The bed is clear."
    actions: Mapping[str, str] = field(default_factory=dict)  # for `act`: name -> the button's label
    releases_port: bool = False  # the link is held only while armed, so that other programs can use the machine


@dataclass(frozen=True)
class Finding:
    """One line of `dialin check --connect`."""

    level: Literal["ok", "warning", "error"]
    subject: str
    text: str

    @classmethod
    def reading(cls, name: str, value: Value, limits: Limits, hint: str = "") -> "Finding":
        """A setting's present value beside the profile's range. `hint` is shown only if it lies outside."""
        shown = f"{value if isinstance(value, str) else format(value, 'g')} {limits.unit}".rstrip()
        if limits.holds(value):
            return cls("ok", name, f"{shown} (profile: {limits})")
        return cls("warning", name, f"{shown} is outside the profile's {limits}. {hint}".rstrip())


def honour_cancellation() -> None:
    """Call after library code that may have swallowed a cancellation, as Python 3.11's `asyncio.wait_for` can.

    Otherwise an operation that a stop overtook would go on writing.
    """
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


class Driver(ABC, Generic[ConfigT]):
    """A machine's wire. Raise only `dialin.drivers.errors`, and bound each reply by `config.timeout_s`.

    After a `LinkError` or a call of `on_lost`, the driver is closed, connected afresh and told to stop.
    """

    config_model: ClassVar[type[DriverConfig]]

    def __init__(self, config: ConfigT) -> None:
        """No I/O here."""
        self.config = config
        self.on_lost: Callable[[str], None] = lambda reason: None
        """Call it, on the event loop, with a sentence, when the link drops or the machine restarts unasked."""

    @property
    @abstractmethod
    def capabilities(self) -> Capabilities:
        """Known from the profile alone, before connecting."""

    @abstractmethod
    async def connect(self) -> None:
        """Open the link, changing nothing on the machine. May be called again after `close`."""

    @abstractmethod
    async def write(self, values: Recipe) -> None:
        """Push some or all of the `written` settings."""

    @abstractmethod
    async def read(self, names: Collection[str]) -> dict[str, Value]:
        """The machine's present values of these `readable` settings: never a stored, late or echoed one."""

    async def prepare(self, jobs: Sequence[Job]) -> None:
        """All that comes between read-back and start: check that the machine is ready and the job fits, heat up."""

    @abstractmethod
    async def start(self, jobs: Sequence[Job]) -> None:
        """Send the start once, never retrying, and return when it is under way. Long streaming belongs in `wait`.

        Raise `NotStarted` only if that is certain. Not called unless `capabilities.start`.
        """

    @abstractmethod
    async def wait(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Wait for the end of the run, and return an outcome for each job.

        If a person starts the machine, the run may have ended at any time since `prepare`. Without `sees_end` this
        is called once a person has said that the run is over, and only collects the numbers.
        """

    @abstractmethod
    async def stop(self) -> None:
        """Put the stop on the wire at once, behind no lock or pending reply; it must be harmless on an idle machine.

        Whatever was in progress has just been cancelled, but may not have unwound yet. Not called unless
        `capabilities.stop`, or `start_latches`, in which case it also withdraws the start.
        """

    @abstractmethod
    async def close(self) -> None:
        """Release the link. Never raises, and is harmless when not connected."""

    async def heartbeat(self, armed: bool) -> None:
        """Called every `heartbeat_s`. Raise `LinkError` if the machine has gone. Write nothing unless `armed`."""

    async def act(self, action: str, jobs: Sequence[Job]) -> None:
        """Do one of `capabilities.actions`, such as framing the row of `jobs` with the beam off."""
        raise Refused(f"The {self.config.driver} driver has no action {action!r}.")

    async def diagnose(self, limits: Mapping[str, Limits]) -> list[Finding]:
        """For `dialin check --connect`, once connected: only read, and explain what looks wrong."""
        values = await self.read([name for name in limits if name in self.capabilities.readable])
        return [Finding.reading(name, value, limits[name]) for name, value in values.items()]

    async def survey(self, limits: Mapping[str, Limits]) -> list[Finding]:
        """For `dialin check --connect`, once closed: what can be learnt even if the machine did not answer."""
        return []

    def trace(self, direction: Literal["sent", "received"], data: str) -> None:
        """Log wire traffic, if the profile asks for it. Never pass a secret."""
        if self.config.log_traffic:
            structlog.get_logger().info("wire", driver=self.config.driver, direction=direction, data=data)
