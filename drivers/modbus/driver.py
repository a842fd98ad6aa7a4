"""Settings, and the start / busy / done / fault handshake, over Modbus."""

import asyncio
import math
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from dialin.drivers.config import Limits, Recipe, Value
from dialin.drivers.errors import MachineFault, NotApplied, NotStarted, Stopped
from dialin.drivers.interface import Capabilities, Driver, Finding, Job, Outcome
from dialin.drivers.modbus.config import BIT_AREAS, Command, ModbusConfig, Place, Point
from dialin.drivers.modbus.diagnosis import diagnose
from dialin.drivers.modbus.link import Link, NoReply, Rejected

_MOST_REGISTERS = 123  # in one write; a read may have 125
_REACTION = 2  # in timeouts: how long the machine may take to show a start or a stop


@dataclass
class _Progress:
    """What has been seen of one run. A done flag left over from the run before does not count."""

    last_done: int
    begun: bool = False
    done: bool = False
    busy: bool = False
    fault: int = 0


class ModbusDriver(Driver[ModbusConfig]):
    config_model = ModbusConfig

    def __init__(self, config: ModbusConfig) -> None:
        super().__init__(config)
        self._link = Link(config, lambda reason: self.on_lost(reason), self.trace)
        self._written_at = {name: config.place(setting) for name, setting in config.settings.items()}
        self._read_at = {n: config.place(s.reading) for n, s in config.settings.items() if s.read_back is not False}
        self._flags = {key: flag for key in ("fault", "busy", "done") if (flag := getattr(config, key))}
        self._flag_at = {key: config.place(flag) for key, flag in self._flags.items()}
        self._blocks = lru_cache(64)(self._join)  # the same few are asked for again and again
        self._progress: _Progress | None = None
        self._observing = asyncio.Lock()
        self._beats = 0

    @property
    def capabilities(self) -> Capabilities:
        config = self.config
        return Capabilities(
            start=config.start is not None,
            stop=config.stop is not None,
            start_latches=config.start is not None,
            sees_end=bool(config.busy or config.done),
            written=frozenset(self._written_at),
            readable=frozenset(self._read_at),
            measurements=tuple(config.measurements),
        )

    async def connect(self) -> None:
        self._progress = None
        await self._link.connect()
        await self._ping()  # a serial port or a gateway opens even with nothing behind it

    async def close(self) -> None:
        self._link.close()

    async def write(self, values: Recipe) -> None:
        self._progress = None
        try:
            words = {self._written_at[name]: self.config.settings[name].words(value) for name, value in values.items()}
        except ValueError as error:
            raise NotApplied(f"Nothing was written: {error}.") from None
        if self.config.busy and (await self._read_flags(["busy"]))["busy"]:
            raise NotApplied("The machine is busy, so its settings were left alone.")
        try:
            for block, places in self._blocks(frozenset(words)):
                await self._link.write(block, [word for place in places for word in words[place]])
        except Rejected as error:
            raise NotApplied(str(error)) from None

    async def read(self, names: Collection[str]) -> dict[str, Value]:
        words = await self._read_all(self._read_at[name] for name in names)
        return {name: self.config.settings[name].from_words(words[self._read_at[name]]) for name in names}

    async def prepare(self, jobs: Sequence[Job]) -> None:
        flags = await self._read_flags(self._flags)
        if flags.get("fault"):
            raise NotStarted(f"The machine reports fault {flags['fault']}. Clear it at the machine.")
        if flags.get("busy"):
            raise NotStarted("The machine is already running.")
        # Start first: a start left high would act as soon as a held stop is lifted.
        await self._rest(self.config.start)
        if self.config.stop and self.config.stop.hold:
            await self._rest(self.config.stop)
        await self._beat()  # the PLC's watchdog may have expired while the machine was disarmed
        self._progress = _Progress(flags.get("done", 0))

    async def start(self, jobs: Sequence[Job]) -> None:
        command = self.config.start
        assert command
        if changed := await self._changed(jobs[0].recipe):
            raise NotStarted(f"{changed} changed at the machine after being set.")
        progress = await self._observe()
        if progress.begun or progress.fault:
            raise NotStarted("The machine was started by someone else, or reports a fault.")
        try:
            await self._send(command, command.value)
        except Rejected as error:
            raise NotStarted(str(error)) if error.had_no_effect else error from None
        if self.config.busy:
            give_up = time.monotonic() + _REACTION * self.config.timeout_s
            while not (progress := await self._observe()).begun and not progress.fault:
                if time.monotonic() > give_up:
                    await self._rest(command)
                    raise MachineFault("It took the start, but did not report that it is busy.")
                await asyncio.sleep(self.config.poll_s)
        else:
            await asyncio.sleep(self.config.pulse_s)
        if not command.hold:
            await self._rest(command)

    async def wait(self, jobs: Sequence[Job]) -> list[Outcome]:
        if self.capabilities.sees_end:
            await self._wait_for_end()
        self._progress = None
        if self.config.start and self.config.start.hold:
            await self._rest(self.config.start)
        points = self.config.measurements
        words = await self._read_all(map(self.config.place, points.values()))
        numbers = {name: point.decode(words[self.config.place(point)]) for name, point in points.items()}
        changed = await self._changed(jobs[0].recipe)
        problem = f"{changed} changed during the run." if changed else None
        return [Outcome({name: number for name, number in numbers.items() if math.isfinite(number)}, problem)]

    async def stop(self) -> None:
        start, stop = self.config.start, self.config.stop
        self._progress = None
        async with self._link.overtaking():
            if stop is None:
                await self._rest(start)
                return
            await self._send(stop, stop.value)
            if start and self.config.place(start) != self.config.place(stop):
                await self._rest(start)
            give_up = time.monotonic() + _REACTION * self.config.timeout_s
            while self.config.busy and (await self._read_flags(["busy"]))["busy"]:
                if time.monotonic() > give_up:
                    raise MachineFault("The machine took the stop, but is still busy.")
                await asyncio.sleep(self.config.poll_s)
            if not stop.hold and stop.rest != stop.value:
                await asyncio.sleep(self.config.pulse_s)  # long enough for the PLC's scan to see it
                await self._rest(stop)

    async def heartbeat(self, armed: bool) -> None:
        with suppress(Stopped):
            if armed:
                await self._beat()
            if self._progress and not self.config.start:  # a person may start it, and finish, before confirming
                await self._observe()
            elif not (armed and self.config.heartbeat):
                await self._ping()

    async def diagnose(self, limits: Mapping[str, Limits]) -> list[Finding]:
        return await diagnose(self.config, self._link, limits)

    async def _changed(self, recipe: Recipe) -> str:
        """A serial line shows no restart, and a person at the panel may turn a knob."""
        now = await self.read([name for name in self._read_at if name in recipe])
        return ", ".join(name for name in now if not self.config.settings[name].agrees(recipe[name], now[name]))

    async def _wait_for_end(self) -> None:
        idle_since = math.inf
        pause = min(0.002, self.config.poll_s)
        while True:
            progress = await self._observe()
            if progress.fault:
                raise MachineFault(f"The machine reports fault {progress.fault}.")
            if progress.begun and not progress.busy:
                if progress.done or not self.config.done:
                    return
                idle_since = min(idle_since, time.monotonic())
                if self.config.busy and time.monotonic() - idle_since > self.config.timeout_s:
                    raise MachineFault("The machine went idle without finishing: it was stopped, or it restarted.")
            else:
                idle_since = math.inf
            await asyncio.sleep(pause)
            pause = min(2 * pause, self.config.poll_s)

    async def _observe(self) -> _Progress:
        async with self._observing:
            progress = self._progress
            if progress is None:
                raise Stopped("The machine was stopped.")
            flags = await self._read_flags(self._flags)
            done = flags.get("done", 0)
            if self.config.done and self.config.done.counts:
                progress.done |= (done - progress.last_done) % 0x10000 == 1  # a restart that zeroes it is no part
            else:
                progress.done |= bool(done and not progress.last_done)
            progress.busy, progress.fault = bool(flags.get("busy")), flags.get("fault", 0)
            progress.begun |= progress.busy or progress.done or (not self.config.busy and done != progress.last_done)
            progress.last_done = done
            return progress

    async def _beat(self) -> None:
        if point := self.config.heartbeat:
            self._beats = (self._beats + 1) % (2 if self.config.place(point).area == "coil" else 0x8000)
            try:
                await self._send(point, self._beats)
            except NoReply:  # unlike a start, it is harmless to repeat
                await self._send(point, self._beats)

    async def _ping(self) -> None:
        with suppress(Rejected):  # a refusal is an answer too
            await self._link.read(self.config.place(next(self.config.read_points())[1]))

    async def _send(self, point: Point, value: int) -> None:
        await self._link.write(self.config.place(point), point.encode(value))

    async def _rest(self, command: Command | None) -> None:
        if command:
            await self._send(command, command.rest)

    async def _read_flags(self, keys: Collection[str]) -> dict[str, int]:
        words = await self._read_all([self._flag_at[key] for key in keys])
        return {key: self._flags[key].state(words[self._flag_at[key]]) for key in keys}

    async def _read_all(self, wanted: Iterable[Place]) -> dict[Place, list[int]]:
        found = {}
        for block, places in self._blocks(frozenset(wanted), bits_too=True):
            words = await self._link.read(block)
            for place in places:
                first = place.address - block.address
                found[place] = words[first : first + place.size]
        return found

    def _join(self, places: frozenset[Place], bits_too: bool = False) -> list[tuple[Place, list[Place]]]:
        """Neighbours joined into one request each. A gap is never bridged, as it may hold anything."""
        blocks: list[tuple[Place, list[Place]]] = []
        for place in sorted(places):
            if blocks and self.config.merge_requests and (bits_too or place.area not in BIT_AREAS):
                (area, address, size), members = blocks[-1]
                if (area, address + size) == place[:2] and size + place.size <= _MOST_REGISTERS:
                    blocks[-1] = Place(area, address, size + place.size), [*members, place]
                    continue
            blocks.append((place, [place]))
        return blocks


DRIVER = ModbusDriver
