"""Tells who is calling. It answers from memory, so that stop waits for no disk."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

import structlog

from dialin.controller.access.devices import FILE_NAME, Device, Devices, digest
from dialin.controller.access.reach import Loopback, Reach
from dialin.controller.access.roles import THIS_COMPUTER, Caller, Role
from dialin.controller.errors import Refused, SetupError
from dialin.controller.storage.database import DataTrouble

log = structlog.get_logger()

REFRESH_S = 1.0  # how soon a command's change is noticed
ONLINE_S = 15.0


def pairing_link(address: str, code: str) -> str:
    """Browsers send nothing after the #, so the code reaches no log, and a link preview cannot use it up."""
    return f"{address}/#pair={code}"


class Gate:
    def __init__(self, reach: Reach, port: int, devices: Devices | None) -> None:
        self.reach, self.address = reach, reach.address(port)
        self.cookie = f"__Host-dialin-{port}"  # cookies ignore ports, and a computer may run two services
        self.authority: bytes | None = None
        self._devices = devices
        self._known = devices.by_token_hash() if devices else {}
        self._seen: dict[str, float] = {}

    @property
    def sign_in(self) -> bool:
        return not isinstance(self.reach, Loopback)

    @property
    def devices(self) -> list[Device]:
        return list(self._known.values())

    def identify(self, token: str | None) -> Caller | None:
        if not self.sign_in:
            return THIS_COMPUTER
        device = self._known.get(digest(token)) if token else None
        if device is None or device.revoked_at:
            return None
        self._seen[device.id] = time.monotonic()
        return Caller(device.id, device.name, device.role)

    def is_online(self, device: Device) -> bool:
        return not device.revoked_at and time.monotonic() - self._seen.get(device.id, float("-inf")) < ONLINE_S

    async def invite(self, name: str, role: Role, by: str) -> str:
        return await self._store.in_turn(partial(self._store.invite, name, role, by))

    async def pair(self, code: str) -> str:
        token = await self._store.in_turn(partial(self._store.pair, code))
        await self.refresh()
        return token

    async def revoke(self, device: str, by: str) -> None:
        await self._store.in_turn(partial(self._store.revoke, device, by))
        await self.refresh()

    async def refresh(self) -> None:
        before, self._known = self._known, await self._store.in_turn(self._store.by_token_hash)
        for key, device in self._known.items():
            if before.get(key) != device:
                what = "revoked" if device.revoked_at else "paired"
                log.info(what, device=device.name, role=device.role, by=device.revoked_by or device.paired_by)

    @property
    def _store(self) -> Devices:
        if self._devices is None:
            raise Refused("Only this computer can reach dialin. To pair a tablet, start dialin with --network.")
        return self._devices


@asynccontextmanager
async def guarding(reach: Reach, port: int, data: Path) -> AsyncIterator[Gate]:
    if isinstance(reach, Loopback):
        yield Gate(reach, port, None)
        return
    try:
        devices = Devices(data)
    except DataTrouble as error:
        cure = f" Delete {FILE_NAME}, and pair the devices again." if error.trouble == "damaged" else ""
        raise SetupError(f"{error}{cure}") from error
    with closing(devices):
        gate = Gate(reach, port, devices)
        with suppress(DataTrouble):  # on a full disk, paired devices must still get in
            devices.publish(gate.address)

        async def keep_fresh() -> None:
            while True:
                await asyncio.sleep(REFRESH_S)
                with suppress(DataTrouble):
                    await gate.refresh()

        task = asyncio.create_task(keep_fresh())
        try:
            yield gate
        finally:
            task.cancel()
