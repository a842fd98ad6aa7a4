"""A serial port or a TCP socket, as lines of text on the event loop."""

import asyncio
import errno
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal
from urllib.parse import urlsplit

import serial
from pydantic import Field, field_validator
from serial.tools.list_ports import comports

from dialin.drivers.config import DriverConfig
from dialin.drivers.errors import LinkError, MachineError

_LONGEST_LINE = 4096  # bytes; more without a line end is noise
# One short line is in flight at a time, so a write blocks only on a stuck port. Any shorter, and a busy computer would
# trip it: pyserial raises if the time has passed, even when all was written.
_WRITE_S = 1.0
_GARBLED = "\N{REPLACEMENT CHARACTER}"

Trace = Callable[[Literal["sent", "received"], str], None]


def tcp_address(port: str) -> tuple[str, int] | None:
    if "://" not in port:
        return None
    address = urlsplit(port)
    if address.scheme != "tcp" or not address.hostname or not address.port or "@" in port:
        raise ValueError("a network address looks like tcp://192.168.1.50:23")
    return address.hostname, address.port


def intact(line: str) -> bool:
    return _GARBLED not in line and line.replace("\t", " ").isprintable()


class PortConfig(DriverConfig):
    port: str = Field(min_length=1, description="Such as /dev/ttyUSB0, COM3 or tcp://192.168.1.50:23.")
    baud: int = Field(115200, ge=300, le=12_000_000)

    @field_validator("port")
    @classmethod
    def _address(cls, port: str) -> str:
        tcp_address(port)
        return port


class Listener:
    """The intact lines that have arrived since it began to listen, so never an earlier command's reply."""

    def __init__(self) -> None:
        self.lines: deque[str | MachineError] = deque()
        self.arrived = asyncio.Event()

    async def next(self, until: float) -> str | None:
        """The next line, or None once the event loop's clock has reached `until`."""
        if not self.lines and after(0) < until:
            self.arrived.clear()
            timer = asyncio.get_running_loop().call_at(until, self.arrived.set)
            try:
                await self.arrived.wait()
            finally:
                timer.cancel()
        line = self.lines.popleft() if self.lines else None
        if isinstance(line, MachineError):
            raise line
        return line

    async def find(self, wanted: Callable[[str], object], seconds: float) -> str | None:
        until = after(seconds)
        while (line := await self.next(until)) is not None and not wanted(line):
            pass
        return line


def after(seconds: float) -> float:
    return asyncio.get_running_loop().time() + seconds


class _SerialWire:
    """pyserial blocks, so a thread reads."""

    def __init__(self, device: serial.Serial, received: Callable[[bytes], None], lost: Callable[[], None]) -> None:
        self._device, self._closing = device, False
        self._loop = asyncio.get_running_loop()
        self._reader = threading.Thread(target=self._read, args=(received, lost), name="serial reader", daemon=True)
        self._reader.start()

    def _read(self, received: Callable[[bytes], None], lost: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the event loop has closed
            try:
                while not self._closing:
                    if first := self._device.read(1):
                        self._loop.call_soon_threadsafe(received, first + self._device.read(self._device.in_waiting))
            except OSError:
                self._loop.call_soon_threadsafe(lost)

    def write(self, data: bytes) -> None:
        self._device.write(data)

    def close(self) -> None:
        self._closing = True
        with suppress(OSError):
            self._device.cancel_read()
        self._reader.join()
        with suppress(OSError):
            self._device.close()


class _TcpReader(asyncio.Protocol):
    def __init__(self, received: Callable[[bytes], None], lost: Callable[[], None]) -> None:
        self._received, self._lost = received, lost

    def data_received(self, data: bytes) -> None:
        self._received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost()


class Port:
    """`watch` sees every line, also a garbled one, before the listeners do. `on_lost` is told when the link drops."""

    def __init__(
        self,
        config: PortConfig,
        trace: Trace,
        watch: Callable[[str], None],
        on_lost: Callable[[str], None],
        line_end: bytes = b"\n",
    ) -> None:
        self._config, self._trace, self._watch, self._on_lost = config, trace, watch, on_lost
        self._line_end = line_end
        self._wire: _SerialWire | asyncio.Transport | None = None
        self._closing: asyncio.Future[None] | None = None
        self._opening = object()  # tells this connection's bytes from those of a closed one
        self._listeners: list[Listener] = []
        self._partial = b""
        self._noise = False
        self._last_line = ""

    async def open(self) -> None:
        await self.close()
        opening = self._opening
        self._partial, self._noise, self._last_line = b"", False, ""

        def received(data: bytes) -> None:
            if opening is self._opening:
                self.feed(data)

        def lost() -> None:
            if opening is self._opening:
                self.lose(f"The link to {self._config.port} was lost. Check the cable and the power.")

        try:
            if address := tcp_address(self._config.port):
                loop = asyncio.get_running_loop()
                self._wire, _ = await loop.create_connection(lambda: _TcpReader(received, lost), *address)
            else:
                self._wire = _SerialWire(await asyncio.to_thread(self._open_serial), received, lost)
        except OSError as error:
            raise LinkError(f"Cannot reach {self._config.port}: {error}. Check the address and the power.") from None

    def _open_serial(self) -> serial.Serial:
        port = self._config.port
        try:
            return serial.Serial(port, self._config.baud, timeout=0.5, write_timeout=_WRITE_S, exclusive=True)
        except Exception as error:  # besides OSError: ValueError for a baud rate, and termios.error
            raise LinkError(f"Cannot open {port}: {_explain(error)}") from None

    async def close(self) -> None:
        wire, self._wire, self._opening = self._wire, None, object()
        self.interrupt(LinkError(f"The link to {self._config.port} was closed."))
        if isinstance(wire, _SerialWire):
            self._closing = asyncio.ensure_future(asyncio.to_thread(wire.close))
        elif wire:
            wire.close()
        if self._closing:
            await asyncio.shield(self._closing)

    def send(self, text: str) -> None:
        self.write(text.encode("ascii"))

    def write(self, data: bytes) -> None:
        """At once and whole: there is no await in which a cancellation could cut a line in two."""
        if self._wire is None:
            raise LinkError(f"{self._config.port} is not open.")
        self._trace("sent", data.decode("ascii", "backslashreplace"))
        try:
            self._wire.write(data)
        except OSError as error:
            raise LinkError(f"Cannot write to {self._config.port}: {error}. Check the cable and the power.") from None

    @contextmanager
    def listen(self) -> Iterator[Listener]:
        self._listeners.append(listener := Listener())
        try:
            yield listener
        finally:
            self._listeners.remove(listener)

    def interrupt(self, error: MachineError) -> None:
        """Make everyone who waits for a line raise `error`."""
        self._deliver(error)

    def lose(self, reason: str) -> None:
        self.interrupt(LinkError(reason))
        self._on_lost(reason)

    def unanswered(self, expected: str, hint: str = "") -> LinkError:
        """Why the machine did not greet us, as far as what did arrive can tell."""
        where = self._config.port
        baud = "" if tcp_address(where) else f" The baud rate may be wrong: the profile says {self._config.baud}."
        if self._noise or not intact(self._partial.decode("utf-8", "replace").strip()):
            return LinkError(f"{where} sends only noise.{baud}")
        if heard := self._last_line or self._partial.decode().strip():
            return LinkError(f"{where} does not answer like {expected}: it said {heard[:80]!r}. Check the port.")
        return LinkError(f"{where} does not answer. Check the power and the port.{baud} {hint}".rstrip())

    def feed(self, data: bytes) -> None:
        """Take bytes as they came off the wire."""
        *lines, self._partial = (self._partial + data).split(self._line_end)
        if len(self._partial) > _LONGEST_LINE:
            self._partial = _GARBLED.encode()
        for raw in lines:
            if line := raw.decode("utf-8", "replace").strip(" \t\r\n") if len(raw) <= _LONGEST_LINE else _GARBLED:
                self._trace("received", line)
                self._watch(line)
                self._noise = not intact(line)
                if not self._noise:
                    self._last_line = line
                    self._deliver(line)

    def _deliver(self, line: str | MachineError) -> None:
        for listener in self._listeners:
            listener.lines.append(line)
            listener.arrived.set()


def _explain(error: Exception) -> str:
    number = getattr(error, "errno", None)
    # On Windows, pyserial gives no errno and names the cause in its text. There, a refusal means a port in use.
    if number == errno.ENOENT or "FileNotFoundError" in str(error):
        found = ", ".join(sorted(port.device for port in comports())) or "none"
        return f"there is no such port. Check the cable. Serial ports on this computer: {found}."
    if number in (errno.EACCES, errno.EPERM):
        return "no permission. Add this user to the port's group (`sudo usermod -aG dialout $USER`) and sign in again."
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return "another program is using it. Close that program first."
    return f"{error}. Check that it is a serial port, and the baud rate."
