"""Any device with text commands, as the profile describes them."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from dialin.drivers.config import Limits, Recipe, Value
from dialin.drivers.errors import LinkError, MachineFault, NotApplied, NotStarted
from dialin.drivers.interface import Capabilities, Driver, Finding, Job, Outcome
from dialin.drivers.serial.lines_config import Command, LinesConfig, Measurement, Pattern, number
from dialin.drivers.serial.port import Listener, Port, after, intact
from dialin.drivers.serial.template import fill, placeholders

T = TypeVar("T")

_POLL_S = 0.2


def _matches(pattern: Pattern | None, line: str) -> bool:
    return bool(pattern and pattern.search(line))


def _measured(measurement: Measurement, line: str) -> float | None:
    value = number(match[1]) if (match := measurement.reply.search(line)) else None
    return None if value is None else value / measurement.scale


@dataclass
class _Run:
    """What the device has said since `prepare`."""

    began: float | None = None
    ended: float | None = None
    reports: int = 0
    problem: str | None = None
    sums: dict[str, float] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)


class LinesDriver(Driver[LinesConfig]):
    config_model = LinesConfig

    def __init__(self, config: LinesConfig) -> None:
        super().__init__(config)
        line_end = config.line_end[-1].encode()
        self._port = Port(config, self.trace, self._watch, lambda reason: self.on_lost(reason), line_end)
        self._turn = asyncio.Lock()
        self._quiet_until = 0.0
        self._heard_at = 0.0
        self._unasked_at: float | None = None  # when a report last came by itself
        self._greeted = False
        self._fault: str | None = None
        self._run = _Run()

    @property
    def capabilities(self) -> Capabilities:
        config = self.config
        timed = (config.status.time,) if config.status and config.status.time else ()
        return Capabilities(
            start=config.start is not None,
            stop=config.stop is not None,
            sees_end=config.status is not None,
            written=frozenset(config.settings),
            readable=frozenset(name for name, setting in config.settings.items() if setting.query),
            measurements=(*timed, *config.measurements),
        )

    def _watch(self, line: str) -> None:
        config, run = self.config, self._run
        self._heard_at = after(0)
        if _matches(config.report_mark, line) and not self._turn.locked():
            self._unasked_at = self._heard_at
        if _matches(config.restarted, line):
            self._fault = None
            if self._greeted:
                self._port.lose("The machine restarted, and has lost its settings.")
        elif _matches(config.fault, line):
            self._fault = f"The machine reports {line[:120]!r}. Clear the fault and restart it."
            self._port.interrupt(MachineFault(self._fault))
        elif run.ended is not None or not intact(line):
            pass
        elif _matches(config.disturbed, line):
            run.problem = f"The run was disturbed: {line[:120]!r}."
        elif config.status and _matches(config.status.running, line):
            run.began, run.reports = run.began or self._heard_at, run.reports + 1
        elif config.status and run.began and (_matches(config.status.idle, line) or _matches(config.status.done, line)):
            run.ended = self._heard_at
        elif run.began or not config.status:
            for name, measurement in config.measurements.items():
                if not measurement.query and (value := _measured(measurement, line)) is not None:
                    run.sums[name] = run.sums.get(name, 0) + value
                    run.counts[name] += 1

    async def connect(self) -> None:
        self._greeted, self._fault, self._unasked_at = False, None, None
        await self._port.open()
        until = after(0.8 * self.config.connect_timeout_s - self.config.timeout_s)
        while not self._greeted:  # opening the port restarts some boards, which are deaf while they boot
            try:
                await self._probe()
                self._greeted = True
            except LinkError:
                if after(self.config.timeout_s) > until:
                    raise self._port.unanswered("the profile describes") from None
                await asyncio.sleep(_POLL_S)

    async def close(self) -> None:
        await self._port.close()

    async def heartbeat(self, armed: bool) -> None:
        every_s = self.config.status and self.config.status.every_s
        if not self._turn.locked() and after(0) - self._heard_at > (every_s or 0) + self.config.heartbeat_s / 2:
            await self._probe()

    async def stop(self) -> None:
        assert self.config.stop
        with self._port.listen() as lines:
            self._port.send(self.config.stop.send + self.config.line_end)
            if (expect := self.config.stop.expect) and not await lines.find(expect.search, self.config.timeout_s):
                raise LinkError("The machine did not acknowledge the stop.")

    async def write(self, values: Recipe) -> None:
        if problem := await self._unready():
            raise NotApplied(problem)
        settings, kept = self.config.settings, self.config.kept
        named = [(command, placeholders([command.send]) - kept.keys()) for command in self.config.write]
        commands = [command for command, names in named if not names or names & values.keys()]
        others = placeholders(command.send for command in commands) - values.keys() - kept.keys()
        if unknown := others - self.capabilities.readable:
            raise NotApplied(f"Nothing was sent: the same command sets {min(unknown)}, whose value is not known.")
        try:
            texts = {name: settings[name].text(value) for name, value in {**await self.read(others), **values}.items()}
        except ValueError as error:
            raise NotApplied(f"Nothing was sent: {error}.") from None
        for command in commands:
            for name in sorted(placeholders([command.send]) & kept.keys()):  # an earlier command may make it readable
                texts |= await self._query(kept[name].query, {name: kept[name].text})
            await self._command(command.model_copy(update={"send": fill(command.send, texts)}), NotApplied)

    async def read(self, names: Collection[str]) -> dict[str, Value]:
        settings = self.config.settings
        values: dict[str, Value] = {}
        for query in dict.fromkeys(settings[name].query for name in names):
            assert query
            values |= await self._query(query, {n: settings[n].value for n in names if settings[n].query == query})
        return values

    async def prepare(self, jobs: Sequence[Job]) -> None:
        for command in self.config.prepare:
            await self._command(command, NotStarted)
        if problem := await self._unready() or await self._silenced():
            raise NotStarted(problem)
        if not self.config.status:
            await self._probe()  # a refusal that is still on its way must not be taken for the start's
        self._run = _Run()

    async def start(self, jobs: Sequence[Job]) -> None:
        assert self.config.start
        await self._command(self.config.start, NotStarted)
        if self.config.start.expect:  # an `idle` from now on is the end, even of a run too short to be seen
            self._run.began = self._run.began or after(0)

    async def wait(self, jobs: Sequence[Job]) -> list[Outcome]:
        run, status = self._run, self.config.status
        while status and run.ended is None:
            if self._fault:
                raise MachineFault(self._fault)
            if status.every_s:
                with self._port.listen() as lines:
                    patience = 2 * status.every_s + self.config.timeout_s
                    if not await lines.find(
                        lambda line: run.ended or _matches(status.running, line) or _matches(status.idle, line),
                        patience,
                    ):
                        raise LinkError(f"The machine sent no report for {patience:g} s.")
            elif await self._probe() and run.ended is None:
                await asyncio.sleep(_POLL_S)
        measured = {name: total / run.counts[name] for name, total in run.sums.items()}
        if status and status.time and run.began and run.ended:  # unasked reports tick on the device's own clock
            measured[status.time] = run.reports * status.every_s if status.every_s else run.ended - run.began
        for name, measurement in self.config.measurements.items():
            if measurement.query:
                measured |= await self._query(measurement.query, {name: partial(_measured, measurement)})
        return [Outcome(measured, self._fault or run.problem)]

    async def diagnose(self, limits: Mapping[str, Limits]) -> list[Finding]:
        findings = []
        for name in [*(name for name in limits if name in self.capabilities.readable), *self.config.kept]:
            try:
                if kept := self.config.kept.get(name):
                    text = (await self._query(kept.query, {name: kept.text}))[name]
                    findings.append(Finding("ok", name, f"reads {text}, and is left as it is"))
                else:
                    value = (await self.read([name]))[name]
                    findings.append(Finding.reading(name, value, limits[name], "Check `scale`."))
            except (LinkError, MachineFault) as error:
                findings.append(
                    Finding("error", name, f"{error} Check `query` and `reply`; log_traffic shows the lines.")
                )
        if problem := await self._unready() or await self._silenced():
            findings.append(Finding("warning", "state", problem))
        return findings

    async def _unready(self) -> str | None:
        status = self.config.status
        if status and not self._fault and status.running.search(await self._probe()):
            return "The machine is working, and new settings would apply at once. Stop it first."
        return self._fault

    async def _silenced(self) -> str | None:
        """A device may answer every command although a fault, which we never heard of, has ended its reports."""
        if not (status := self.config.status) or not status.every_s:
            return None
        if self._unasked_at and after(0) - self._unasked_at < 1.5 * status.every_s:
            return None
        with self._port.listen() as lines:
            if await lines.find(partial(_matches, self.config.report_mark), 2 * status.every_s + self.config.timeout_s):
                return None
        return "The machine has stopped reporting by itself, as it does after a fault. Check it and restart it."

    async def _probe(self) -> str:
        assert self.config.probe
        query, answers = self.config.probe

        def state(line: str) -> str | None:
            return line if any(answer.search(line) for answer in answers) else None

        return (await self._query(query, {"its state": state}))["its state"]

    async def _command(self, command: Command, refusal: type[MachineFault]) -> None:
        expect = command.expect
        await self._exchange(command.send, {"an acknowledgement": expect.search} if expect else {}, None, refusal)

    async def _query(self, query: str, readers: Mapping[str, Callable[[str], T | None]]) -> dict[str, T]:
        return await self._exchange(query, readers, self.config.report_begins, MachineFault)

    async def _exchange(
        self,
        text: str,
        readers: Mapping[str, Callable[[str], T | None]],
        begins: Pattern | None,
        refusal: type[MachineFault],
    ) -> dict[str, T]:
        """Send one line, once, and collect what each reader finds in the answer."""
        async with self._turn:
            if (quiet := self._quiet_until - after(0)) > 0:
                await asyncio.sleep(quiet)
            with self._port.listen() as lines:
                # Replies name no request. So one that is overdue, or whose reader is cancelled, gets time to pass.
                self._quiet_until = after(2 * self.config.timeout_s)
                self._port.send(text + self.config.line_end)
                found = await self._collect(lines, text, readers, begins, refusal)
                self._quiet_until = 0
                return found

    async def _collect(
        self,
        lines: Listener,
        text: str,
        readers: Mapping[str, Callable[[str], T | None]],
        begins: Pattern | None,
        refusal: type[MachineFault],
    ) -> dict[str, T]:
        found: dict[str, T] = {}
        until = after(self.config.timeout_s)
        while len(found) < len(readers):
            if (line := await lines.next(until)) is None:
                missing = ", ".join(name for name in readers if name not in found)
                raise LinkError(f"The machine did not answer {text} with {missing} in {self.config.timeout_s:g} s.")
            if _matches(self.config.refused, line):
                self._quiet_until = 0
                raise refusal(f"The machine refused {text}: {line[:120]!r}.")
            if begins is None or begins.search(line):  # the rest of a report that was under way is stale
                begins = None
                found |= {name: value for name, reader in readers.items() if (value := reader(line)) is not None}
        return found


DRIVER = LinesDriver
