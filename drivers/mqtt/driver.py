"""Settings, start and stop over MQTT. Only the device's own live reports prove anything: the broker's word does not."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from time import monotonic

from dialin.drivers.config import Limits, Recipe, Value
from dialin.drivers.errors import LinkError, MachineFault, NotApplied, NotStarted
from dialin.drivers.interface import Capabilities, Driver, Finding, Job, Outcome
from dialin.drivers.mqtt.config import MqttConfig, Reading, Signal
from dialin.drivers.mqtt.payloads import decode
from dialin.drivers.mqtt.progress import Progress
from dialin.drivers.mqtt.session import Session
from dialin.drivers.mqtt.survey import Survey

_MISSED_REPORTS = 3
_REACTION = 2  # in timeouts: how long the device may take to show a start or a stop


class MqttDriver(Driver[MqttConfig]):
    config_model = MqttConfig

    def __init__(self, config: MqttConfig) -> None:
        super().__init__(config)
        self._readings = dict(config.readings())
        self._by_topic: dict[str, list[tuple[str, Reading]]] = defaultdict(list)
        for key, reading in self._readings.items():
            self._by_topic[reading.topic].append((key, reading))
        self._session: Session | None = None
        self._news = asyncio.Event()
        self._forget()

    def _forget(self) -> None:
        self._latest: dict[str, Value] = {}  # by the keys of `config.readings()`
        self._awaited: dict[str, Value] = {}  # settings that were written, and not yet reported with that value
        self._heard_at: float | None = None
        self._progress: Progress | None = None
        self._start_unanswered = False
        self._connected = False
        self._lost: str | None = None

    @property
    def capabilities(self) -> Capabilities:
        config = self.config
        return Capabilities(
            start=config.start is not None,
            stop=config.stop is not None,
            sees_end=config.busy is not None,
            written=frozenset(config.settings),
            readable=frozenset(name for name, setting in config.settings.items() if setting.state),
            measurements=tuple(config.measurements),
        )

    async def connect(self) -> None:
        config = self.config
        self._forget()
        self._session = Session(config, self._on_message, self._lose)
        await self._session.open(self._by_topic)
        # A stored "offline" is not believed at once: CleverCoffee leaves it standing while it is healthy.
        if not await self._until(self._is_online, config.timeout_s):
            topic = (config.availability or next(iter(self._readings.values()))).topic
            raise LinkError(
                f"The broker answers, but the machine is offline or silent on {config.prefix}{topic}. "
                "Check that it is on, and prefix and topics in the profile."
            )
        self._connected = True

    async def close(self) -> None:
        session, self._session, self._connected = self._session, None, False
        if session:
            await session.close()

    async def write(self, values: Recipe) -> None:
        self._progress = None
        try:
            payloads = {name: self.config.settings[name].payload(value) for name, value in values.items()}
        except ValueError as error:
            raise NotApplied(f"Nothing was written: {error}.") from None
        if self._is("busy"):
            raise NotApplied("The machine is busy, so its settings were left alone.")
        for name, payload in payloads.items():
            self._latest.pop(f"settings.{name}", None)
            self._awaited[name] = values[name]
            await self._publish(self.config.settings[name].command, payload)

    async def read(self, names: Collection[str]) -> dict[str, Value]:
        def silent() -> list[str]:
            return [name for name in names if f"settings.{name}" not in self._latest]

        # An old value may be republished just after the write, so wait for the matching one, not for the next.
        try:
            await self._until(lambda: not silent() and self._awaited.keys().isdisjoint(names), self.config.timeout_s)
        finally:
            self._awaited.clear()
        if silent():
            raise LinkError(
                f"The machine did not report {', '.join(silent())} within {self.config.timeout_s:g} s. "
                "It may be away, or ignore a value that is out of its range."
            )
        return {name: self._latest[f"settings.{name}"] for name in names}

    async def prepare(self, jobs: Sequence[Job]) -> None:
        recipe = jobs[0].recipe

        def reached() -> bool:
            return all(
                isinstance(now := self._latest.get(f"reached.{name}"), float)
                and abs(now - float(recipe[name])) <= setting.reached.within
                for name, setting in self.config.settings.items()
                if setting.reached and name in recipe
            )

        await self._until(self._state_is_known, self.config.timeout_s)
        await self._until(lambda: bool(self._hindrance()) or reached(), None)
        if hindrance := self._hindrance():
            raise NotStarted(hindrance)
        self._progress = Progress(self.config, recipe)

    async def start(self, jobs: Sequence[Job]) -> None:
        command, progress = self.config.start, self._progress
        assert command and progress
        if progress.runs or progress.changed or self._hindrance():
            raise NotStarted(self._hindrance() or "Someone else has used the machine since it was set.")
        self._start_unanswered = True
        await self._publish(command.topic, command.payload)
        if self.config.busy and not await self._until(lambda: progress.runs > 0, _REACTION * self.config.timeout_s):
            raise LinkError("It did not report that it is busy.")

    async def wait(self, jobs: Sequence[Job]) -> list[Outcome]:
        progress = self._progress
        assert progress
        if self.config.busy:
            await self._until(lambda: progress.ended or progress.fault is not None, None)
        if progress.fault is not None:
            raise MachineFault(f"The machine reports fault {_shown(progress.fault)}.")
        if self.config.measurements:
            overdue = 0 if self.config.busy else self.config.report_every_s or 0  # the last report may predate the end
            await asyncio.sleep(self.config.settle_s + overdue)
        self._progress = None
        return [progress.outcome()]

    async def stop(self) -> None:
        assert self.config.stop
        self._progress = None
        await self._publish(self.config.stop.topic, self.config.stop.payload, qos=1)  # a repeat does no harm

        def idle() -> bool:
            return "busy" in self._latest and not self._is("busy") and not self._start_unanswered

        if not await self._until(idle, _REACTION * self.config.timeout_s):
            raise LinkError("The stop was published, but the machine has not reported that it is idle.")

    async def heartbeat(self, armed: bool) -> None:
        if self._lost:
            raise LinkError(self._lost)
        if (every := self.config.report_every_s) and self._heard_at:
            silence = monotonic() - self._heard_at
            if silence > max(_MISSED_REPORTS * every, self.config.timeout_s):
                raise LinkError(f"The machine has been silent for {silence:.0f} s.")

    async def diagnose(self, limits: Mapping[str, Limits]) -> list[Finding]:
        await self._until(lambda: self._latest.keys() >= self._readings.keys(), self.config.timeout_s)
        findings = []
        for key, reading in self._readings.items():
            name, value = key.removeprefix("settings."), self._latest.get(key)
            if value is None:
                text = f"nothing readable came on {self.config.prefix}{reading.topic}. Check topic, and key if JSON."
                findings.append(Finding("warning" if key.startswith("measurements.") else "error", name, text))
            elif key.startswith("settings."):
                findings.append(Finding.reading(name, value, limits[name]))
            elif isinstance(reading, Signal):
                text = f"{'yes' if self._is(key) else 'no'} (it reads {_shown(value)})"
                findings.append(Finding("ok" if self._is(key) == (key == "ready") else "warning", key, text))
            else:
                findings.append(Finding("ok", key, f"reads {_shown(value)}"))
        return findings

    async def survey(self, limits: Mapping[str, Limits]) -> list[Finding]:
        survey = Survey(self.config)
        await survey.listen()
        return list(survey.findings(limits))

    def _on_message(self, topic: str, payload: bytes, retained: bool) -> None:
        if self.config.log_traffic:
            self.trace("received", f"{self.config.prefix}{topic} {payload[:200]!r}{' (retained)' * retained}")
        if retained and self.config.report_every_s:
            return  # a live report will follow
        for key, reading in self._by_topic.get(topic, ()):
            if (value := decode(payload, reading.key)) is None:
                continue
            if not retained:
                self._on_report(key, value)
            elif key.removeprefix("settings.") not in self._awaited:  # stored state is never a read-back
                self._latest.setdefault(key, self._translated(key, value))
        self._news.set()

    def _on_report(self, key: str, value: Value) -> None:
        config = self.config
        kind, _, name = key.partition(".")
        value = self._latest[key] = self._translated(key, value)
        if kind == "availability":
            assert config.availability
            if value == decode(config.availability.offline.encode(), None):
                if self._connected:
                    self._lose("The machine went offline.")
                return
            if self._connected and not config.report_every_s:  # such a device says "online" only as it connects
                self._lose("The machine restarted or reconnected.")
        self._heard_at = monotonic()
        if kind == "settings" and name in self._awaited and config.settings[name].agrees(self._awaited[name], value):
            del self._awaited[name]
        if kind == "busy" and self._is("busy"):
            self._start_unanswered = False
        if self._progress:
            self._progress.note(key, value)

    def _translated(self, key: str, value: Value) -> Value:
        kind, _, name = key.partition(".")
        return self.config.settings[name].from_wire(value) if kind == "settings" else value

    def _is(self, key: str) -> bool:
        signal = self._readings.get(key)
        return isinstance(signal, Signal) and signal.is_on(self._latest.get(key))

    def _is_online(self) -> bool:
        if self.config.report_every_s and self._readings:
            return self._heard_at is not None
        availability = self.config.availability
        return not availability or self._latest.get("availability") == decode(availability.online.encode(), None)

    def _state_is_known(self) -> bool:
        return all(key in self._latest for key in ("busy", "ready") if key in self._readings)

    def _hindrance(self) -> str:
        if not self._state_is_known():
            return "The machine has not reported whether it is ready."
        if self._is("fault"):
            return f"The machine reports fault {_shown(self._latest['fault'])}. Clear it at the machine."
        if self._is("busy"):
            return "The machine is already running."
        if self.config.ready and not self._is("ready"):
            return f"The machine is not ready: it reports {_shown(self._latest['ready'])}."
        return ""

    def _lose(self, reason: str) -> None:
        self._lost = reason
        self._news.set()
        self.on_lost(reason)

    async def _publish(self, topic: str, payload: str, qos: int = 0) -> None:
        """Never retained. QoS 0 is never delivered twice, nor kept for a device that is away."""
        if self._session is None:
            raise LinkError("There is no connection to the broker.")
        self.trace("sent", f"{self.config.prefix}{topic} {payload}")
        await self._session.publish(topic, payload, qos=qos)

    async def _until(self, condition: Callable[[], bool], seconds: float | None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self._lost and not condition():
                    self._news.clear()
                    await self._news.wait()
        if self._lost:
            raise LinkError(self._lost)
        return condition()


def _shown(value: Value) -> str:
    return repr(value[:80]) if isinstance(value, str) else f"{value:g}"


DRIVER = MqttDriver
