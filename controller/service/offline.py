"""Changing a machine's campaigns from a command that runs no service."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from dialin.controller.errors import SetupError
from dialin.controller.profiles.profile import Profile
from dialin.controller.service.ledger import Ledger
from dialin.controller.storage.folder import claimed
from dialin.controller.storage.journal import Journal


@asynccontextmanager
async def editing(data: Path, machine: Profile | str) -> AsyncIterator[Ledger]:
    """Given a profile, its campaign is first opened or revised, as the service would do."""
    with claimed(data), closing(Journal(data)) as journal:
        ledger = Ledger(journal, machine if isinstance(machine, str) else machine.id)
        if isinstance(machine, Profile):
            await ledger.follow_profile(machine.job, secrets.randbits(32))
        elif not ledger.book.campaigns:
            raise SetupError(f"There is no machine {machine!r} in {data}.")
        yield ledger
