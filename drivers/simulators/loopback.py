"""Simulators listen on loopback only: their protocols have no login."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Any

from dialin.drivers.errors import LinkError, ProfileError


async def listen(
    accept: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]],
    host: str,
    port: int,
    free_port: bool,
) -> tuple[asyncio.Server, dict[str, Any]]:
    """A server on the profile's address or on a free port, and the `host` and `port` that reach it."""
    if free_port:
        host, port = "127.0.0.1", 0
    elif host not in ("127.0.0.1", "::1", "localhost"):
        raise ProfileError(f'a simulator listens only on this computer: set host = "127.0.0.1", not "{host}"')
    try:
        server = await asyncio.start_server(accept, host, port)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise LinkError(f"The simulator cannot listen on {host}:{port}: {cause}. Choose another port.") from None
    return server, {"host": host, "port": server.sockets[0].getsockname()[1]}
