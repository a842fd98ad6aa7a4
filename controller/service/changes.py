"""Tells whoever is waiting that something changed."""

import asyncio
import time
from contextlib import suppress


class Changes:
    def __init__(self) -> None:
        self.revision = time.time_ns() // 1000  # so that it also grows from one run of the service to the next
        self._event = asyncio.Event()

    def announce(self) -> None:
        self.revision += 1
        self._event.set()
        self._event = asyncio.Event()

    async def wait(self, seen: int, timeout: float | None = None) -> None:
        """Return once the revision is past `seen`, or after `timeout` seconds."""
        if self.revision == seen:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._event.wait()
