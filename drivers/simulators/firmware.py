"""What the simulated serial machines share: a port, power and restarts, and the faults of the line."""

import asyncio
import sys
from abc import abstractmethod
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from dialin.drivers.config import DriverConfig
from dialin.drivers.errors import ProfileError
from dialin.drivers.serial.port import PortConfig, tcp_address
from dialin.drivers.simulators.base import Fault, Simulator
from dialin.drivers.simulators.loopback import listen

if TYPE_CHECKING:
    from dialin.drivers.simulators.terminal import Terminal

ConfigT = TypeVar("ConfigT", bound=PortConfig)


class Firmware(Simulator, Generic[ConfigT]):
    """On a pseudo-terminal; on a loopback socket if the profile says tcp://, and on Windows."""

    config: ConfigT
    config_model: ClassVar[type[PortConfig]]
    line_end: ClassVar[str] = "\r\n"

    def __init__(self, config: DriverConfig, *, seed: int = 0, speed: float = 1.0) -> None:
        if not isinstance(config, self.config_model):
            raise ProfileError(f"this simulator does not speak the protocol of the {config.driver} driver")
        super().__init__(config, seed=seed, speed=speed)
        self.boot_s: float | None = None
        """If set, opening the port restarts it, as on an Arduino-style board, and it is deaf for this long."""
        self._terminal: Terminal | None = None
        self._server: asyncio.Server | None = None
        self._client: asyncio.StreamWriter | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._held_back: list[bytes] | None = None
        self._garble = False
        self._booting = False

    @abstractmethod
    def boot(self) -> None:
        """Take the power-on state and greet."""

    @abstractmethod
    def receive(self, data: bytes) -> None: ...

    async def start(self, *, free_port: bool = False) -> dict[str, Any]:
        address = tcp_address(self.config.port)
        if address or sys.platform == "win32":
            self._server, at = await listen(self._serve, *(address or ("127.0.0.1", 0)), free_port)
            host = f"[{at['host']}]" if ":" in at["host"] else at["host"]
            port = f"tcp://{host}:{at['port']}"
        else:
            from dialin.drivers.simulators.terminal import Terminal

            self._terminal = Terminal(self._arrived, self.opened)
            port = str(self._terminal.path)
        self.boot()
        return {"port": port}

    async def close(self) -> None:
        tasks = list(self._tasks)
        self.cancel_tasks()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._terminal:
            self._terminal.close()
            self._terminal = None
        if self._server:
            await self.drop_link()
            self._server.close()
            await self._server.wait_closed()

    async def restart(self) -> None:
        self._power_cycle(0)

    async def drop_link(self) -> None:
        if self._terminal:
            self._terminal.replug()
        elif self._client:
            self._client.close()
            self._client = None

    def press_start(self) -> None:
        raise ProfileError("this machine has no start button: it is started over the wire")

    def opened(self) -> None:
        if self.boot_s is not None:
            self._power_cycle(self.boot_s)

    def _power_cycle(self, seconds: float) -> None:
        async def boot() -> None:
            await asyncio.sleep(seconds)
            self._booting = False
            self._write(b"\xff\x80\xfe\r\n")  # what a line picks up while the board powers on
            self.boot()

        self.cancel_tasks()
        self.running, self._booting = False, True
        self.spawn(boot())

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` until the next restart."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()

    def say(self, *lines: str) -> None:
        if Fault.STALL in self.faults:
            return
        garble, self._garble = self._garble, False
        data = b"".join((_garbled(line) if garble else line.encode()) + self.line_end.encode() for line in lines)
        if self._held_back is None:
            self._write(data)
        else:
            self._held_back.append(data)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await self.drop_link()
        self._client = writer
        self.opened()
        with suppress(OSError):
            while data := await reader.read(4096):
                self._arrived(data)
        writer.close()

    def _arrived(self, data: bytes) -> None:
        if self._booting or Fault.STALL in self.faults:
            return
        if self._terminal and not self._terminal.runs_at(self.config.baud):
            self._write(b"\xf8\x00\x9e")
            return
        self._garble |= self.take(Fault.CORRUPT)
        if self._held_back is None and self.take(Fault.LATE_REPLY):
            self._held_back = []  # a line keeps its order, so all that follows is late too
            asyncio.get_running_loop().call_later(self.late_s, self._release)
        self.receive(data)

    def _release(self) -> None:
        held, self._held_back = self._held_back, None
        self._write(b"".join(held or ()))

    def _write(self, data: bytes) -> None:
        if self._terminal:
            self._terminal.write(data)
        elif self._client and not self._client.is_closing():
            self._client.write(data)


def _garbled(line: str) -> bytes:
    data = bytearray(line.encode())
    if data:
        data[-min(2, len(data))] |= 0x80
    return bytes(data)
