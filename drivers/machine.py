"""The safety rules, written once in front of every driver.

    machine = Machine(config, allowed=space.check, ask=show_on_tablet, on_change=publish)
    await machine.open()                  # connects, and stops the machine
    production = await machine.arm()      # journal these, and give them to `arm` after a restart
    run = await machine.prepare(jobs)     # person steps, write, read back, heat up
    ...                                   # journal the intent
    await machine.start(run)              # at most once
    outcomes = await machine.finish(run)
    await machine.disarm()                # puts the production settings back
    await machine.close()

`stop` may be called at any moment. It disarms, as does a lost link, and nothing resumes by itself. An operation that
is cut short raises `Stopped` or `LinkError`. If one is cancelled, or fails in a way that may leave the machine
running, the machine is stopped and disarmed too. Only `Refused`, `NotApplied` and `NotStarted` leave it armed.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from dialin.drivers.config import DriverConfig, Recipe, Value
from dialin.drivers.connection import REPLIES, Connection, deadline
from dialin.drivers.errors import (
    LinkError,
    MachineError,
    MachineFault,
    NotApplied,
    NotStarted,
    Refused,
    StartUnknown,
    Stopped,
)
from dialin.drivers.interface import Job, Outcome, honour_cancellation
from dialin.drivers.registry import create_driver
from dialin.drivers.steps import Ask, Run, Step, StepKind, StopResult

T = TypeVar("T")


class Machine:
    """`allowed(recipe)` raises ValueError (or returns False) for a recipe that may not be made.

    `on_change()` is called whenever `armed` or `problem` has changed.
    """

    def __init__(
        self,
        config: DriverConfig,
        *,
        allowed: Callable[[Recipe], object],
        ask: Ask,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.config = config
        self.production: dict[str, Value] | None = None
        """The settings that are still to be put back. They outlive a stop, after which nothing may be written."""
        self._driver = create_driver(config)
        self.capabilities = self._driver.capabilities
        self._allowed, self._ask, self._on_change = allowed, ask, on_change
        self._connection = Connection(self._driver, lambda: self._armed, self._on_lost, on_change)
        self._armed = False
        self._busy = False  # arm, disarm, prepare, start or finish is under way
        self._wire = asyncio.Lock()
        self._ready: Run | None = None
        self._running: Run | None = None
        self._interruptions = 0
        self._cause: MachineError = Stopped()
        self._operations: set[asyncio.Task[Any]] = set()
        self._stopping: asyncio.Task[StopResult] | None = None

    @property
    def armed(self) -> bool:
        return self._armed

    @property
    def problem(self) -> str | None:
        """Why the machine cannot be reached, or None if it can."""
        return self._connection.problem

    async def open(self) -> None:
        """Connect and stop the machine. If that raises, it still keeps trying until `close`."""
        await self._connection.open()

    async def close(self) -> None:
        """Leave the machine safe: if armed, stop it and put the production settings back."""
        try:
            if self._stopping:
                await asyncio.wait([self._stopping])
            if self._armed:
                at_rest = not (self._busy or self._running)
                self._interrupt(Stopped("The service is shutting down."))
                stopped = await self._connection.stop() is StopResult.STOPPED
                if self.production and not self.problem and (stopped or at_rest):
                    with suppress(MachineError):  # `production` then stays set, for the caller to report
                        async with deadline(self._settings_timeout_s, "taking the settings"):
                            await self._apply(self.production)
                        self.production = None
        finally:
            await self._connection.close()

    async def arm(self, production: Recipe | None = None) -> dict[str, Value]:
        """Allow writing. Returns what `disarm` will put back: `production`, or else what the machine now holds."""
        with self._exclusively(armed=False):
            if (stopping := self._stopping) and not self.problem:
                await self._guard(lambda: asyncio.shield(stopping))
            if self.problem:
                raise LinkError(self.problem)
            await self._guard(self._connection.hold)
            if production is not None:
                self.production = self._pushed(production)
            elif self.production is None:
                names = [name for name in self.config.settings if name in self.capabilities.readable]
                self.production = await self._on_wire(
                    lambda: self._driver.read(names), self._settings_timeout_s, "reporting its settings"
                )
            self._armed = True
            self._on_change()
            return dict(self.production)

    async def disarm(self, adopt: Recipe | None = None) -> dict[str, Value]:
        """Put the production settings back, or leave the recipe `adopt` instead, and disarm. Returns what was written.

        Settings that cannot be read are not known, so only `adopt` writes them. During a run, use `stop`.
        """
        if not self._armed and adopt is None:
            return {}
        with self._exclusively():
            self._require_no_run()
            if adopt is not None:
                self._check(adopt)
            values = (self.production or {}) if adopt is None else self._pushed(adopt)
            try:
                await self._on_wire(lambda: self._apply(values), self._settings_timeout_s, "taking the settings")
                self.production = None
            finally:
                self._interrupt(Stopped("The machine was disarmed."))
        await self._connection.release()
        return values

    async def prepare(self, jobs: Sequence[Job]) -> Run:
        """Get ready for one start, which covers up to `capabilities.row` jobs."""
        jobs = tuple(replace(job, recipe=dict(job.recipe)) for job in jobs)  # what is checked cannot change later
        with self._exclusively():
            self._require_no_run()
            self._ready = None
            self._check_row(jobs)
            by_hand = await self._set_by_hand(jobs)
            for text in (*self.capabilities.confirm, *self.config.confirm):
                await self._person(Step(StepKind.CONFIRM, text, jobs))

            async def get_ready() -> dict[str, Value]:
                async with deadline(self._settings_timeout_s, "taking the settings"):
                    applied = await self._apply(self._pushed(jobs[0].recipe))
                await self._driver.prepare(jobs)
                return applied

            applied = await self._on_wire(get_ready, self.config.prepare_timeout_s, "getting ready")
            self._ready = Run(jobs, tuple({**job.recipe, **by_hand.get(job.code, {}), **applied} for job in jobs))
            return self._ready

    async def start(self, run: Run) -> None:
        """Start the run that was prepared last, or ask a person to. A second call is refused.

        After `Refused` or `NotStarted` nothing was made. After `StartUnknown` or `Stopped`, a person must say.
        """
        with self._exclusively():
            if run is not self._ready:
                raise Refused("This run was already started, or is no longer the one prepared.")
            self._ready, self._running = None, run
            try:
                if self.capabilities.start:
                    await self._on_wire(lambda: self._driver.start(run.jobs), self._settings_timeout_s, "starting")
                elif self.capabilities.sees_end:
                    await self._person(Step(StepKind.START, "Start the machine.", run.jobs))
                else:
                    await self._person(Step(StepKind.MAKE, "Start the machine, and confirm when it is done.", run.jobs))
            except (NotStarted, Refused):
                self._running = None
                raise
            except Stopped:
                raise
            except MachineError as error:
                if self._armed:
                    self._begin_stop()
                raise StartUnknown(f"It is not known whether the machine started. {error}") from error

    async def finish(self, run: Run) -> list[Outcome]:
        """Wait for the end of a started run. Returns an outcome for each job."""
        if run is not self._running and not self._armed:
            raise type(self._cause)(*self._cause.args)
        with self._exclusively():
            if run is not self._running:
                raise Refused("This run is not under way.")
            if self.capabilities.start and not self.capabilities.sees_end:
                await self._person(Step(StepKind.FINISH, "Confirm when the machine is done.", run.jobs))
            try:
                return await self._on_wire(lambda: self._driver.wait(run.jobs), self.config.run_timeout_s, "the run")
            except (NotApplied, NotStarted, Refused):
                self._begin_stop()
                raise
            finally:
                self._running = None

    async def act(self, action: str, jobs: Sequence[Job]) -> None:
        """One of `capabilities.actions`: while armed and not running, also while a step waits for a person."""
        self._require_armed()
        self._require_no_run()
        if action not in self.capabilities.actions:
            raise Refused(f"This machine has no action {action!r}.")
        if self._wire.locked():
            raise Refused("The machine is busy.")
        for job in jobs:
            self._check(job.recipe)
        await self._on_wire(lambda: self._driver.act(action, jobs), self.config.prepare_timeout_s, action)

    async def stop(self) -> StopResult:
        """Overtake whatever is in progress, stop the machine and disarm. Armed or not, it raises no MachineError."""
        return await asyncio.shield(self._begin_stop())

    def _begin_stop(self, cause: MachineError | None = None) -> asyncio.Task[StopResult]:
        async def stop() -> StopResult:
            result = await self._connection.stop()
            await self._connection.release()
            return result

        if self._stopping is None or self._stopping.done():
            self._stopping = asyncio.create_task(stop())
        self._interrupt(cause or Stopped("The machine was stopped."))
        return self._stopping

    def _on_lost(self, reason: str) -> None:
        if self._armed:
            self._begin_stop(LinkError(reason))  # the link may still work one way
        else:
            self._interrupt(LinkError(reason))

    def _interrupt(self, cause: MachineError) -> None:
        if self._armed or self._busy:
            self._cause = cause
        self._armed, self._ready, self._running = False, None, None
        self._interruptions += 1
        for operation in self._operations:
            operation.cancel()
        self._on_change()

    async def _guard(self, operation: Callable[[], Awaitable[T]]) -> T:
        """Run `operation` so that a stop or a lost link can cut it short, even just as it completes."""

        async def run() -> T:
            return await operation()

        before = self._interruptions
        task = asyncio.create_task(run())
        self._operations.add(task)
        try:
            result = await task
            honour_cancellation()
        except BaseException as error:
            caller = asyncio.current_task()
            if self._interruptions == before:
                if isinstance(error, LinkError) and self._connection.held:
                    self._connection.lose(str(error))
                if self._armed and not isinstance(error, Refused | NotApplied | NotStarted):
                    self._begin_stop()
                raise
            if caller and caller.cancelling():
                raise
        else:
            if self._interruptions == before:
                return result
        finally:
            self._operations.discard(task)
        raise type(self._cause)(*self._cause.args)

    async def _on_wire(self, operation: Callable[[], Awaitable[T]], seconds: float, doing: str) -> T:
        async def run() -> T:
            async with self._wire, deadline(seconds, doing):
                return await operation()

        return await self._guard(run)

    async def _person(self, step: Step) -> Mapping[str, Recipe]:
        return await self._guard(lambda: self._ask(step)) or {}

    async def _set_by_hand(self, jobs: tuple[Job, ...]) -> Mapping[str, Recipe]:
        wired = self.capabilities.written | self.capabilities.in_job
        planned = {job.code: {k: v for k, v in job.recipe.items() if k not in wired} for job in jobs}
        if not any(planned.values()):
            return {}
        actual = await self._person(Step(StepKind.SET, "Set these by hand.", jobs, planned))
        for code, values in actual.items():
            if unknown := values.keys() - planned.get(code, {}).keys():
                raise Refused(f"Part {code} has no hand-set setting {', '.join(sorted(unknown))}.")
        return actual

    async def _apply(self, values: Recipe) -> dict[str, Value]:
        if not values:
            return {}
        await self._driver.write(values)
        honour_cancellation()
        names = [name for name in values if name in self.capabilities.readable]
        actual = await self._driver.read(names)
        honour_cancellation()
        for name in names:
            if name not in actual:
                raise MachineFault(f"The machine did not report {name}.")
            if not self.config.settings[name].agrees(values[name], actual[name]):
                raise NotApplied(f"{name} was set to {values[name]}, but the machine reports {actual[name]}.")
        return actual

    @property
    def _settings_timeout_s(self) -> float:
        return self.config.timeout_s * (REPLIES + 2 * len(self.config.settings))

    def _pushed(self, recipe: Recipe) -> dict[str, Value]:
        return {name: value for name, value in recipe.items() if name in self.capabilities.written}

    def _check(self, recipe: Recipe) -> None:
        try:
            if self._allowed(recipe) is False:
                raise ValueError(dict(recipe))
        except ValueError as error:
            raise Refused(f"This recipe is not allowed: {error}") from None

    def _check_row(self, jobs: tuple[Job, ...]) -> None:
        if not 1 <= len(jobs) <= self.capabilities.row:
            raise Refused(f"One start makes 1 to {self.capabilities.row} parts, not {len(jobs)}.")
        if not len(jobs) == len({job.slot for job in jobs}) == len({job.code for job in jobs}):
            raise Refused("Each part of a run needs its own code and place.")
        for job in jobs:
            self._check(job.recipe)
            if self._pushed(job.recipe) != self._pushed(jobs[0].recipe):
                raise Refused("The parts of one run must agree on the settings that are pushed before it.")

    def _require_armed(self) -> None:
        if not self._armed:
            raise Refused("The machine is not armed.")

    def _require_no_run(self) -> None:
        if self._running:
            raise Refused("A run is under way.")

    @contextmanager
    def _exclusively(self, armed: bool = True) -> Iterator[None]:
        if armed:
            self._require_armed()
        if self._busy:
            raise Refused("The machine is busy.")
        self._busy = True
        try:
            yield
        finally:
            self._busy = False
