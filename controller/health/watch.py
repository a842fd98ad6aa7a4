"""What nobody is there to look after: the disk, the clock and the backups."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime

import structlog

from dialin.controller.health.faults import Faults
from dialin.controller.storage.backups import back_up_daily
from dialin.controller.storage.database import DataTrouble
from dialin.controller.storage.folder import FULL_BYTES, free_bytes
from dialin.controller.storage.journal import Journal

log = structlog.get_logger()

TICK_S = 2.0
LOW_BYTES = 100 * 2**20
JUMP_S = 120.0  # more than a clock is ever nudged by
JUMP_SHOWN_S = 600.0
FIRST_BACKUP_S = 300.0
BACKUP_EVERY_S = 3600.0


async def disk(journal: Journal, faults: Faults) -> None:
    """Warn before it is full, and notice when a trouble has passed even if nobody is writing."""
    while True:
        free = await asyncio.to_thread(free_bytes, journal.path.parent)
        faults.report("disk", "disk_low" if free < LOW_BYTES and journal.trouble != "disk_full" else None)
        if journal.trouble and not free < FULL_BYTES:
            with suppress(DataTrouble):
                await journal.probe()
        await asyncio.sleep(TICK_S)


async def clock(journal: Journal, faults: Faults) -> None:
    """Nothing but the times in the history rests on it: order comes from the journal, and deadlines are monotonic."""
    offset, shown_until = time.time() - time.monotonic(), float("-inf")
    while True:
        before, offset = offset, time.time() - time.monotonic()
        behind = False
        with suppress(DataTrouble, ValueError):
            if newest := await journal.newest():
                behind = datetime.fromisoformat(newest[1]).timestamp() > time.time() + JUMP_S
        if behind or abs(offset - before) > JUMP_S:
            shown_until = time.monotonic() + JUMP_SHOWN_S
        faults.report("clock", "clock" if time.monotonic() < shown_until else None)
        await asyncio.sleep(TICK_S)


async def backups(journal: Journal, faults: Faults) -> None:
    """Copying reads every page from the disk, so it also finds damage that the journal's cache would hide."""
    copied = None
    await asyncio.sleep(FIRST_BACKUP_S)
    while True:
        try:
            newest = await journal.newest()
            room = await asyncio.to_thread(lambda: free_bytes(journal.path.parent) - journal.path.stat().st_size)
            if newest != copied and room > LOW_BYTES:
                await asyncio.to_thread(back_up_daily, journal.path.parent)
                copied = newest
            faults.report("backup", None if newest == copied else "backup")
        except (DataTrouble, OSError) as error:
            log.error("the daily backup failed", problem=str(error))
            if isinstance(error, DataTrouble) and error.trouble == "damaged":
                journal.condemn(error)
            else:
                faults.report("backup", "backup")
        await asyncio.sleep(BACKUP_EVERY_S)
