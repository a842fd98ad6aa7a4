"""What runs while the journal cannot be opened: it stops the machines, tells the tablets why, and waits."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import NoReturn

from fastapi import APIRouter

from dialin.controller.access.reach import Reach
from dialin.controller.access.roles import ANYONE, VIEWER
from dialin.controller.api import access
from dialin.controller.api.app import assemble
from dialin.controller.api.listener import listen
from dialin.controller.api.server import answering
from dialin.controller.errors import NotFound, StorageError
from dialin.controller.health.faults import Fault
from dialin.controller.profiles.profile import Profile
from dialin.controller.storage.backups import verify
from dialin.controller.storage.database import DataTrouble
from dialin.controller.storage.folder import FULL_BYTES, claimed, free_bytes
from dialin.controller.storage.journal import Journal
from dialin.drivers.errors import MachineError
from dialin.drivers.machine import Machine
from dialin.drivers.steps import Step, StopResult

RETRY_S = 3.0
RESTORE_PATIENCE_S = 60.0  # `dialin restore` holds the folder while it works


@asynccontextmanager
async def standing_by(
    profiles: Sequence[Profile], data: Path, port: int, reach: Reach, fault: Fault
) -> AsyncIterator[str]:
    machines = {profile.id: Machine(profile.machine, allowed=lambda _: False, ask=_nobody) for profile in profiles}
    routers = (access.router, _router(machines, fault))
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(reach.listen, port))
        for machine in machines.values():
            stack.push_async_callback(machine.close)
            stack.callback(asyncio.create_task(_open(machine)).cancel)
        yield await stack.enter_async_context(answering(listener, reach, data, lambda gate: assemble(routers, gate)))


async def until_usable(data: Path) -> None:
    while True:
        await asyncio.sleep(RETRY_S)
        with suppress(DataTrouble):
            if not free_bytes(data) < FULL_BYTES:
                return await asyncio.to_thread(_try, data)


def _try(data: Path) -> None:
    with claimed(data, RESTORE_PATIENCE_S):
        verify(data)
        with closing(Journal(data)) as journal:
            asyncio.run(journal.probe())


async def _open(machine: Machine) -> None:
    with suppress(MachineError):  # it keeps trying
        await machine.open()


async def _nobody(step: Step) -> NoReturn:
    raise AssertionError("A machine that is never armed asks for nothing.")


def _router(machines: dict[str, Machine], fault: Fault) -> APIRouter:
    router = APIRouter()

    @router.post("/machines/{machine}/stop", openapi_extra=VIEWER)
    async def stop(machine: str) -> None:
        if machine not in machines:
            raise NotFound("There is no such machine.")
        stopped = await machines[machine].stop() is StopResult.STOPPED
        outcome = "The machine is stopped." if stopped else "If the machine is running, stop it by hand."
        raise StorageError(f"{outcome} {fault.message}")

    @router.api_route("/{anything:path}", methods=["GET", "POST"], openapi_extra=VIEWER, include_in_schema=False)
    @router.get("/health", openapi_extra=ANYONE)
    async def refuse() -> None:
        raise StorageError(f"{fault.message} {fault.advice}")

    return router
