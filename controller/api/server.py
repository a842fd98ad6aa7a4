"""Serves a service over HTTP, on loopback."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn

from dialin.controller.api.app import create_app
from dialin.controller.errors import SetupError
from dialin.controller.profiles.profile import Profile
from dialin.controller.service.service import running
from dialin.controller.simulation.workshop import Workshop

HOST = "127.0.0.1"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the command's, which stops the machines before it waits for any request."""
        yield


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise SetupError(f"Port {port} {cause}. Is dialin running already? Choose another with --port.") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(
    profiles: Sequence[Profile], data: Path, port: int, seed: int, workshops: Mapping[str, Workshop]
) -> AsyncIterator[str]:
    """Gives the address. The port is taken first, so that a second service never touches the first one's machine."""
    with _listen(port) as listener:
        async with running(profiles, data, seed, workshops) as service:
            config = uvicorn.Config(
                create_app(service),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=2,
            )
            server = _Server(config)
            task = asyncio.create_task(server.serve([listener]))
            try:
                yield f"http://{HOST}:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                await service.close()
                await task
