"""The data folder, which one service holds at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from dialin.controller.errors import SetupError


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder and hold it. SQLite's lock works on every system, and ends with the process however that dies."""
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = stack.enter_context(closing(sqlite3.connect(folder / "service.lock", timeout=0)))
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise SetupError(f"Another dialin is using {folder}. Stop it, or give another --data.") from error
            raise SetupError(f"Cannot keep data in {folder}: {error}. Give another --data.") from error
        yield
