"""Keeps a driver connected, and stops the machine after every break."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog

from dialin.drivers.errors import LinkError, MachineError
from dialin.drivers.interface import Driver, honour_cancellation
from dialin.drivers.steps import StopResult

REPLIES = 4  # a stop or a heartbeat may take this many exchanges
_RETRY_S = (0.05, 2.0)  # the first and the longest pause between attempts to reconnect


@asynccontextmanager
async def deadline(seconds: float, doing: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise LinkError(f"The machine did not finish {doing} within {seconds:g} s.") from None


def _reason(error: Exception) -> str:
    """A driver's bug must not end the watch over the machine, so it is treated as a lost link."""
    if isinstance(error, MachineError):
        return str(error)
    structlog.get_logger().error("driver failed", exc_info=error)
    return f"The driver failed: {error!r}"


class Connection:
    """`problem` is None while the machine can be used, and otherwise says why not."""

    def __init__(
        self,
        driver: Driver[Any],
        armed: Callable[[], bool],
        on_lost: Callable[[str], None],
        on_change: Callable[[], None],
    ) -> None:
        self.problem: str | None = "Not connected yet."
        self._driver, self._armed, self._on_lost, self._on_change = driver, armed, on_lost, on_change
        self._capabilities = driver.capabilities
        self._takes_stop = self._capabilities.stop or self._capabilities.start_latches
        self.held = False  # the driver is connected
        self._switching = asyncio.Lock()
        self._lost = asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None
        driver.on_lost = self.lose

    async def open(self) -> None:
        try:
            await self._reconnect()
        finally:
            self._keeper = asyncio.create_task(self._keep())

    async def close(self) -> None:
        self.problem = "Closed."
        if self._keeper:
            self._keeper.cancel()
            await asyncio.wait([self._keeper])
        self.held = False
        await self._driver.close()

    def lose(self, reason: str) -> None:
        if self.problem is None:
            structlog.get_logger().warning("machine lost", reason=reason)
            self.problem = reason
            self._lost.set()
            self._on_lost(reason)

    async def hold(self) -> None:
        """Connect, if the port was released."""
        if not self.held:
            async with self._switching:
                if not self.held:
                    await self._connect()

    async def release(self) -> None:
        """Give the port back, if the driver wants that and the machine is not armed."""
        if self._capabilities.releases_port:
            async with self._switching:
                if self.held and not self._armed():
                    self.held = False
                    await self._driver.close()

    async def stop(self) -> StopResult:
        acknowledged = self._takes_stop and await self._try_stop()
        if not self._capabilities.stop:
            return StopResult.BY_HAND
        return StopResult.STOPPED if acknowledged else StopResult.UNREACHED

    async def _try_stop(self) -> bool:
        if self.problem and not self.held:
            return False
        try:
            await self.hold()
            await self._send_stop()
        except Exception as error:
            self.lose(_reason(error))
            return False
        return True

    async def _send_stop(self) -> None:
        async with deadline(REPLIES * self._driver.config.timeout_s, "stopping"):
            await self._driver.stop()

    async def _connect(self) -> None:
        try:
            async with deadline(self._driver.config.connect_timeout_s, "connecting"):
                await self._driver.connect()
        except BaseException:
            await self._driver.close()
            raise
        self.held = True

    async def _reconnect(self) -> None:
        try:
            async with self._switching:
                self.held = False
                await self._driver.close()
                await self._connect()
            if self._takes_stop:
                await self._send_stop()
        except MachineError as error:
            if self.problem != str(error):
                self.problem = str(error)
                self._on_change()
            raise
        self.problem = None
        self._lost.clear()
        await self.release()
        self._on_change()

    async def _keep(self) -> None:
        pause = _RETRY_S[0]
        while True:
            try:
                if self.problem:
                    await asyncio.sleep(pause)
                    pause = min(2 * pause, _RETRY_S[1])
                    await self._reconnect()
                else:
                    pause = _RETRY_S[0]
                    await self._beat()
            except Exception as error:
                self.lose(_reason(error))
            honour_cancellation()

    async def _beat(self) -> None:
        config = self._driver.config
        with suppress(TimeoutError):
            async with asyncio.timeout(config.heartbeat_s):
                await self._lost.wait()
        if self.held and not self.problem:
            try:
                async with deadline(REPLIES * config.timeout_s, "answering"):
                    await self._driver.heartbeat(self._armed())
            except MachineError:
                if self.held:  # else the port was released under the heartbeat
                    raise
