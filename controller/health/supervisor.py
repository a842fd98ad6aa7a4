"""Tells systemd, if it started the service, that it is ready and that its event loop still turns (sd_notify(3))."""

import asyncio
import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


async def report_ready(status: str) -> None:
    """Until cancelled."""
    notify(f"READY=1\nSTATUS={status}")
    patience_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
    while patience_s:
        notify("WATCHDOG=1")
        await asyncio.sleep(patience_s / 4)
    await asyncio.Event().wait()
