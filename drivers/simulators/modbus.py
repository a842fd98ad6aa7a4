"""A PLC that serves the profile's own register map, over TCP or over RTU on a pseudo-terminal."""

import asyncio
import os
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pymodbus.framer.base import FramerRTU, FramerSocket

from dialin.drivers.config import DriverConfig
from dialin.drivers.errors import ProfileError
from dialin.drivers.modbus.config import BIT_AREAS, Area, Flag, ModbusConfig, Point
from dialin.drivers.simulators.base import Fault, Simulator
from dialin.drivers.simulators.loopback import listen

_READS: dict[int, Area] = {1: "coil", 2: "discrete", 3: "holding", 4: "input"}
_ILLEGAL_FUNCTION, _ILLEGAL_ADDRESS, _ILLEGAL_VALUE = 1, 2, 3
_MISSED_BEATS = 5
WATCHDOG_FAULT = 1


class ModbusSimulator(Simulator):
    """It starts on each write of the start value, and stays busy at least until the start has been lowered."""

    config: ModbusConfig

    def __init__(self, config: DriverConfig, *, seed: int = 0, speed: float = 1.0) -> None:
        if not isinstance(config, ModbusConfig):
            raise ProfileError(f'this simulator speaks Modbus, so it needs driver = "modbus", not "{config.driver}"')
        super().__init__(config, seed=seed, speed=speed)
        self._memory: dict[tuple[Area, int], int] = {}
        self._server: asyncio.Server | None = None
        self._sessions: dict[asyncio.Task[Any], asyncio.BaseTransport] = {}
        self._terminal: tuple[int, ...] = ()
        self._run: asyncio.Task[None] | None = None
        self._start_lowered = asyncio.Event()
        self._last_beat: float | None = None
        self._power_on()

    async def start(self, *, free_port: bool = False) -> dict[str, Any]:
        if self.config.serial_port:
            return await self._open_terminal()
        self._server, address = await listen(self._accept, self.config.host or "", self.config.port, free_port)
        return address

    async def close(self) -> None:
        self._halt()
        if self._server:
            self._server.close()
        for task, transport in self._sessions.items():
            transport.close()
            task.cancel()
        await asyncio.gather(*self._sessions, return_exceptions=True)
        for descriptor in self._terminal:
            os.close(descriptor)
        self._terminal = ()

    def press_start(self) -> None:
        self.starts += 1
        if not self.running:
            self.running = True
            self._show(self.config.fault, 0)
            if self.config.done and not self.config.done.counts:
                self._show(self.config.done, 0)
            self._show(self.config.busy, 1)
            self._run = asyncio.create_task(self._make_part())

    async def restart(self) -> None:
        self._halt()
        self._power_on()
        await self.drop_link()

    async def drop_link(self) -> None:
        """On a serial line, a pulled cable is only silence: use `Fault.STALL` for it."""
        if self._server:
            for transport in self._sessions.values():
                transport.close()

    def value(self, point: Point) -> float:
        return point.decode(self._words(point))

    def _power_on(self) -> None:
        for _, point in (*self.config.written_points(), *self.config.read_points()):
            self._store(point, [0] * point.size)
        for name, setting in self.config.settings.items():
            with suppress(ValueError):  # a map that cannot hold it starts at 0
                self._store(setting, setting.words(self.process.nominal.get(name, 0)))
                self._store(setting.reading, self._words(setting))
        for flag in (self.config.fault, self.config.done, self.config.busy):
            self._show(flag, 0)
        self._start_lowered.set()
        self._last_beat = None

    async def _make_part(self) -> None:
        config = self.config
        part = self.make_next({name: s.from_words(self._words(s)) for name, s in config.settings.items()})
        ends = time.monotonic() + part.seconds / self.speed
        patience = max(_MISSED_BEATS * config.heartbeat_s, config.timeout_s)
        while (left := ends - time.monotonic()) > 0:
            await asyncio.sleep(min(left, config.heartbeat_s))
            if self._last_beat and time.monotonic() - self._last_beat > patience:
                self._show(config.fault, WATCHDOG_FAULT)
                self._halt()
                return
        if config.start and not config.start.hold:
            await self._start_lowered.wait()
        for name, point in config.measurements.items():
            with suppress(ValueError):  # one that does not fit keeps its old number
                self._store(point, point.encode(part.measurements.get(name, 0)))
        self._halt()
        self._show(config.done, int(self.value(config.done)) + 1 if config.done and config.done.counts else 1)

    def _halt(self) -> None:
        if self._run:
            self._run.cancel()
        self.running = False
        self._show(self.config.busy, 0)

    def _words(self, point: Point) -> list[int]:
        area, address, size = self.config.place(point)
        return [self._memory[area, address + i] for i in range(size)]

    def _store(self, point: Point, words: list[int]) -> None:
        area, address, _ = self.config.place(point)
        self._memory.update({(area, address + i): word for i, word in enumerate(words)})

    def _show(self, flag: Flag | None, state: int) -> None:
        if flag is None or flag.state(self._words(flag)) == state:
            return
        if flag.bit is not None:
            state = int(self.value(flag)) ^ 1 << flag.bit
        elif flag.equals is not None:
            state = flag.equals if state else int(flag.equals == 0)
        self._store(flag, flag.encode(state % 0x10000))

    def _write(self, area: Area, first: int, words: list[int]) -> None:
        config = self.config
        addresses = range(first, first + len(words))
        if any((area, address) not in self._memory for address in addresses):
            raise KeyError
        self._memory.update({(area, address): word for address, word in zip(addresses, words, strict=True)})

        def hit(point: Point) -> bool:
            place = config.place(point)
            return place.area == area and place.address in addresses

        for setting in filter(hit, config.settings.values()):
            if Fault.CLAMP in self.faults:
                self._store(setting, setting.encode(self.value(setting) / 2))
            self._store(setting.reading, self._words(setting))
        if config.heartbeat and hit(config.heartbeat):
            self._last_beat = time.monotonic()
        if config.stop and hit(config.stop) and self.value(config.stop) == config.stop.value:
            self.stops += 1
            self._last_beat = None
            self._halt()
            self._show(config.fault, 0)
        if config.start and hit(config.start):
            if self.value(config.start) == config.start.value:
                self._start_lowered.clear()
                self.press_start()
            else:
                self._start_lowered.set()

    def _answer(self, request: bytes) -> bytes:
        """The reply to a request, both from the function code on (Modbus Application Protocol 1.1b3, section 6)."""
        function = request[0]
        if function not in (*_READS, 5, 6, 15, 16):
            return bytes([function | 0x80, _ILLEGAL_FUNCTION])
        try:
            address, count = struct.unpack(">HH", request[1:5])
            if area := _READS.get(function):
                if not 1 <= count <= (2000 if area in BIT_AREAS else 125):
                    raise ValueError
                words = [self._memory[area, address + i] for i in range(count)]
                if area in BIT_AREAS:
                    data = sum(bool(bit) << i for i, bit in enumerate(words)).to_bytes((count + 7) // 8, "little")
                else:
                    data = struct.pack(f">{count}H", *words)
                return bytes([function, len(data)]) + data
            if function == 5:
                self._write("coil", address, [(0, 0xFF00).index(count)])
            elif function == 6:
                self._write("holding", address, [count])
            elif function == 15:
                self._write("coil", address, [request[6 + i // 8] >> i % 8 & 1 for i in range(count)])
            else:
                self._write("holding", address, list(struct.unpack(f">{count}H", request[6:])))
        except KeyError:
            return bytes([function | 0x80, _ILLEGAL_ADDRESS])
        except (ValueError, IndexError, struct.error):
            return bytes([function | 0x80, _ILLEGAL_VALUE])
        return request[:5]

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task
        self._sessions[task] = writer.transport
        try:
            with suppress(ConnectionError, asyncio.CancelledError):
                await self._serve(reader, writer.write, FramerSocket(True, None))
        finally:
            del self._sessions[task]
            writer.close()

    async def _open_terminal(self) -> dict[str, Any]:
        if not hasattr(os, "openpty"):
            raise ProfileError("simulating Modbus RTU needs a pseudo-terminal, which this system lacks; use host")
        import tty  # not on Windows

        ours, theirs = self._terminal = os.openpty()
        tty.setraw(theirs)
        reader = asyncio.StreamReader()
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(os.dup(ours), "rb", buffering=0)
        )
        session = self._serve(reader, lambda data: os.write(ours, data), FramerRTU(True, None))
        self._sessions[asyncio.create_task(session)] = transport
        return {"serial_port": os.ttyname(theirs), "parity": "none", "local_echo": False}  # a pty has no parity

    async def _serve(
        self, reader: asyncio.StreamReader, send: Callable[[bytes], object], framer: FramerRTU | FramerSocket
    ) -> None:
        pending = b""
        while data := await reader.read(1024):
            pending = (pending + data)[-2048:]
            while (frame := framer.intern_decode(pending))[0]:
                used, unit, transaction, request = frame
                pending = pending[used:]
                if len(request) < 2 or unit != self.config.unit or Fault.STALL in self.faults:
                    continue
                reply = bytearray(framer.intern_encode(request[:1] + self._answer(request[1:]), transaction))
                if self.take(Fault.CORRUPT):
                    reply[3] ^= 0x55  # RTU's checksum notices it, and so does TCP's protocol id
                if self.take(Fault.LATE_REPLY):
                    await asyncio.sleep(self.late_s)
                send(bytes(reply))
