"""A pseudo-terminal that stands in for a USB serial adapter. Not on Windows, where a simulator uses a socket."""

import asyncio
import fcntl
import os
import struct
import tempfile
import termios
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class Terminal:
    """`path` stays the same when it is unplugged and plugged in again, as a real port's name does."""

    def __init__(self, received: Callable[[bytes], None], opened: Callable[[], None]) -> None:
        self._received, self._opened = received, opened
        self._folder = tempfile.TemporaryDirectory(prefix="dialin-")
        self.path = Path(self._folder.name) / "tty"
        self._plug()

    def _plug(self) -> None:
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        # There is no DTR line. Packet mode shows the flush with which a program opens the port instead.
        fcntl.ioctl(self._near, termios.TIOCPKT, struct.pack("i", 1))
        self.path.symlink_to(os.ttyname(self._far))
        asyncio.get_running_loop().add_reader(self._near, self._read)

    def _unplug(self) -> None:
        asyncio.get_running_loop().remove_reader(self._near)
        self.path.unlink()
        os.close(self._near)
        os.close(self._far)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            packet = os.read(self._near, 4096)
            if packet[0] == termios.TIOCPKT_DATA:
                self._received(packet[1:])
            elif packet[0] & termios.TIOCPKT_FLUSHREAD:
                self._opened()

    def runs_at(self, baud: int) -> bool:
        """Whether the program on the far end chose this rate. Rates that the system has no name for always match."""
        speed: int = termios.tcgetattr(self._far)[4]
        return bool(speed == getattr(termios, f"B{baud}", speed))

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # nobody reads: as on a wire, the bytes are lost
            os.write(self._near, data)

    def replug(self) -> None:
        self._unplug()
        self._plug()

    def close(self) -> None:
        self._unplug()
        self._folder.cleanup()
