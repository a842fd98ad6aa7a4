"""A device that uses the profile's own topics, beside an embedded broker.

With `report_every_s` it behaves like CleverCoffee, and without like ESPHome.
"""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

import aiomqtt
from amqtt.broker import Broker  # type: ignore[import-untyped]

from dialin.drivers.config import DriverConfig, Limits, Value
from dialin.drivers.errors import LinkError, ProfileError
from dialin.drivers.mqtt.config import MqttConfig, Reading, Signal
from dialin.drivers.mqtt.payloads import decode
from dialin.drivers.mqtt.session import Session
from dialin.drivers.simulators.base import Fault, Simulator
from dialin.drivers.simulators.loopback import listen

for _library in ("amqtt", "transitions"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)  # they log each client that comes and goes

_NO_LOGIN = dict.fromkeys(("username", "password_env", "password_file", "ca_file", "cert_file", "key_file"))
_QUICKEST_REPORTS_S = 0.5  # a demo should not wait for a real machine's five seconds
_HEATING_S = 0.5
_TURNS_IN_TRANSIT = 80  # of the event loop, which the broker shares: far more than a burst of reports needs


def _shows(signal: Signal, on: bool) -> Value:
    value = signal.values[0]
    if isinstance(value, bool):
        return json.dumps(value == on)
    return value if on else "OFF" if isinstance(value, str) else float(not signal.is_on(0.0)) - 1


class MqttSimulator(Simulator):
    config: MqttConfig
    accepts: ClassVar[Mapping[str, Limits]] = {}  # it ignores any other value of these settings, with no reply

    def __init__(self, config: DriverConfig, *, seed: int = 0, speed: float = 1.0) -> None:
        if not isinstance(config, MqttConfig):
            raise ProfileError(f'this simulator speaks MQTT, so it needs driver = "mqtt", not "{config.driver}"')
        super().__init__(config, seed=seed, speed=speed)
        self._broker: Broker | None = None
        self._server: asyncio.Server | None = None
        self._clients: set[asyncio.StreamWriter] = set()
        self._device: asyncio.Task[None] | None = None
        self._run: asyncio.Task[None] | None = None
        self._outbox: asyncio.Queue[tuple[str, str, bool] | None] = asyncio.Queue()  # None: the link has gone
        self._online = asyncio.Event()
        self._numbers: Mapping[str, float]
        self._documents: dict[str, dict[str, Any]] = {}
        self._power_on()

    async def start(self, *, free_port: bool = False) -> dict[str, Any]:
        config = self.config
        if config.tls and not free_port:
            raise ProfileError("the simulator's broker has no TLS; set tls = false to simulate this profile")
        self._server, overrides = await listen(self._accept, config.host, config.broker_port, free_port)
        anonymous = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
        self._broker = Broker({"listeners": {"default": {"type": "external"}}, "plugins": anonymous})
        await self._broker.start()
        overrides |= {**_NO_LOGIN, "tls": False, "settle_s": 0.0}
        if config.report_every_s:
            overrides["report_every_s"] = min(config.report_every_s, _QUICKEST_REPORTS_S)
        self.config = config.model_copy(update=overrides)
        await self.join()
        return overrides

    async def join(self) -> None:
        """Only the device, as a client of the broker that the profile names."""
        self._device = asyncio.create_task(self._stay_connected())
        try:
            async with asyncio.timeout(self.config.connect_timeout_s):
                await self._online.wait()
        except TimeoutError:
            raise LinkError("The simulated machine could not reach its broker.") from None

    async def close(self) -> None:
        self._halt()
        if self._device:
            self._device.cancel()
            await asyncio.wait([self._device])
        if self._server and self._broker:
            self._server.close()
            await self.drop_link()
            await self._broker.shutdown()
            self._broker = None

    async def inject(self, fault: Fault) -> None:
        """Once a stall has been injected, nothing that was reported before it is still on its way."""
        await super().inject(fault)
        for _ in range(_TURNS_IN_TRANSIT * (fault is Fault.STALL)):
            await asyncio.sleep(0.001)

    def press_start(self) -> None:
        self.starts += 1
        if not self.running:
            self.running = True
            self._numbers = {}
            self._report_state()
            self._run = asyncio.create_task(self._make_part())

    async def restart(self) -> None:
        self._halt()
        self._power_on()
        self._online.clear()
        self._outbox = asyncio.Queue()
        if self._device:
            self._device.cancel()
            await asyncio.wait([self._device])
        await self.join()

    async def drop_link(self) -> None:
        for writer in self._clients:
            writer.close()

    def _report_state(self) -> None:
        """Signals may share a topic, as in one state number: the most pressing one is shown."""
        config = self.config
        signals = [(config.ready, not self.running), (config.busy, self.running), (config.fault, False)]
        shown: dict[tuple[str, str | None], tuple[Signal, bool]] = {}
        for signal, on in signals:
            if signal and (on or (signal.topic, signal.key) not in shown):
                shown[signal.topic, signal.key] = signal, on
        for signal, on in shown.values():
            self._report(signal, _shows(signal, on), retain=not config.report_every_s)

    def _power_on(self) -> None:
        self._values: dict[str, Value] = {name: self.process.nominal.get(name, 0) for name in self.config.settings}
        self._sensed = dict(self._values)  # what the sensors read, which lags behind the settings
        self._numbers = {}

    def _halt(self) -> None:
        if self._run:
            self._run.cancel()
        self.running = False

    async def _make_part(self) -> None:
        part = self.make_next(self._values)
        await self.elapse(part.seconds)
        self._numbers = part.measurements
        self._report_numbers()
        self.running = False
        self._report_state()

    def _report_numbers(self) -> None:
        for name, reading in self.config.measurements.items():
            self._report(reading, self._numbers.get(name, 0.0), retain=not self.config.report_every_s)

    def _report(self, reading: Reading, value: Value, retain: bool) -> None:
        payload = value if isinstance(value, str) else f"{value:.{2 if self.config.report_every_s else 6}f}"
        if reading.key:  # one document holds everything on its topic
            *parents, last = reading.key.split(".")
            place = document = self._documents.setdefault(reading.topic, {})
            for parent in parents:
                place = place.setdefault(parent, {})
            place[last] = value
            payload = json.dumps(document)
        if Fault.STALL not in self.faults:
            self._outbox.put_nowait((reading.topic, payload, retain))

    def _report_setting(self, name: str) -> None:
        setting, value = self.config.settings[name], self._values[name]
        if setting.reading:
            self._report(setting.reading, setting.codes.get(value, value) if isinstance(value, str) else value, True)
        self._report_sensor(name)

    def _report_sensor(self, name: str) -> None:
        if sensor := self.config.settings[name].reached:
            self._report(sensor, self._sensed[name], retain=not self.config.report_every_s)

    def _reach(self, name: str) -> None:
        self._sensed[name] = self._values[name]
        self._report_sensor(name)

    def _report_all(self) -> None:
        if availability := self.config.availability:
            self._report(availability, availability.online, retain=not self.config.report_every_s)
        for name in self._values:
            self._report_setting(name)
        self._report_numbers()
        self._report_state()

    def _on_command(self, topic: str, payload: bytes, retained: bool) -> None:
        config = self.config
        if Fault.STALL in self.faults:
            return
        for name, setting in config.settings.items():
            if topic == setting.command and (value := decode(payload, setting.key)) is not None:
                value = setting.from_wire(value)
                if isinstance(value, str) and value not in setting.codes:
                    continue
                if name in self.accepts and not self.accepts[name].holds(value):
                    continue
                if Fault.CLAMP in self.faults:
                    value = self._values[name] if isinstance(value, str) else value / 2
                self._values[name] = value
                self._report_setting(name)
                asyncio.get_running_loop().call_later(_HEATING_S / self.speed, self._reach, name)
        if config.start and (topic, payload) == (config.start.topic, config.start.payload.encode()):
            self.press_start()
        if config.stop and (topic, payload) == (config.stop.topic, config.stop.payload.encode()):
            self.stops += 1
            self._halt()
            self._report_state()

    async def _stay_connected(self) -> None:
        config, availability = self.config, self.config.availability
        will = None
        if availability:
            will = aiomqtt.Will(config.prefix + availability.topic, availability.offline, retain=True)
        while True:
            self._outbox = asyncio.Queue()
            session = Session(config, self._on_command, lambda reason: self._outbox.put_nowait(None), will)
            try:
                with suppress(LinkError):
                    await session.open(config.command_topics())
                    await self._talk(session)
            except asyncio.CancelledError:
                if availability:  # a clean goodbye would discard the will
                    asyncio.current_task().uncancel()  # type: ignore[union-attr]
                    with suppress(LinkError):
                        await session.publish(availability.topic, availability.offline, retain=True)
                raise
            finally:
                await session.close()
            await asyncio.sleep(0.1)

    async def _talk(self, session: Session) -> None:
        loop, every = asyncio.get_running_loop(), self.config.report_every_s
        while Fault.STALL in self.faults:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        while True:
            self._report_all()
            next_report = every and loop.time() + every
            while not (self._outbox.empty() and next_report and loop.time() >= next_report):
                try:
                    async with asyncio.timeout_at(next_report if self._outbox.empty() else None):
                        message = await self._outbox.get()
                except TimeoutError:
                    break
                if message is None:
                    return
                topic, payload, retain = message
                if self.take(Fault.LATE_REPLY):
                    await asyncio.sleep(self.late_s)
                await session.publish(topic, b"\xff9" if self.take(Fault.CORRUPT) else payload, retain=retain)
                if self._outbox.empty():
                    self._online.set()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(writer)
        try:
            if self._broker:
                # RuntimeError: amqtt can fail a new client while another subscribes. That client then tries again.
                with suppress(ConnectionError, RuntimeError, asyncio.CancelledError):
                    await self._broker.stream_connected(reader, writer, "default")
        finally:
            self._clients.discard(writer)
            writer.close()
