"""Serves a service over HTTP."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from dialin.controller.access.gate import Gate, guarding
from dialin.controller.access.reach import LOOPBACK, ONLY_HERE, Network, Proxy, Reach
from dialin.controller.api.app import create_app
from dialin.controller.api.listener import BACKLOG, Listener, listen
from dialin.controller.health.host import MakePool
from dialin.controller.profiles.profile import Profile
from dialin.controller.service.service import running
from dialin.controller.simulation.workshop import Workshop


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the command's, which stops the machines before it waits for any request."""
        yield


@asynccontextmanager
async def answering(
    listener: Listener, reach: Reach, data: Path, make: Callable[[Gate], FastAPI]
) -> AsyncIterator[str]:
    """Gives the address. Nothing else serves requests, so none is ever served beyond loopback without HTTPS."""
    async with guarding(reach, listener.getsockname()[1], data) as gate:
        config = uvicorn.Config(
            make(gate),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=isinstance(reach, Proxy),
            forwarded_allow_ips=LOOPBACK,
            server_header=False,
            backlog=BACKLOG,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
        config.load()
        if isinstance(reach, Network):
            from dialin.controller.access import certificates  # slow to import

            config.ssl, gate.authority = certificates.prepare(reach, data)
        server = _Server(config)
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield gate.address
        finally:
            server.should_exit = True
            await task


@asynccontextmanager
async def serving(
    profiles: Sequence[Profile],
    data: Path,
    port: int,
    seed: int,
    workshops: Mapping[str, Workshop],
    *,
    reach: Reach = ONLY_HERE,
    make_pool: MakePool | None = None,
) -> AsyncIterator[str]:
    """Gives the address. The port is taken first, so that a second service never touches the first one's machine."""
    with listen(reach.listen, port) as listener:
        async with (
            running(profiles, data, seed, workshops, make_pool) as service,
            answering(listener, reach, data, lambda gate: create_app(service, gate)) as address,
        ):
            try:
                yield address
            finally:
                await service.close()
