"""The data folder, which one service holds at a time, and files that appear whole or not at all."""

import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from dialin.controller.errors import SetupError

FULL_BYTES = 2**20


@contextmanager
def claimed(folder: Path, patience_s: float = 0.5) -> Iterator[None]:
    """Make the folder and hold it. SQLite's lock works on every system, and ends with the process however that dies."""
    with ExitStack() as stack:
        try:
            if not folder.is_dir():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                sync_folder(folder.parent)
            lock = stack.enter_context(closing(sqlite3.connect(folder / "service.lock", timeout=patience_s)))
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise SetupError(f"Another dialin is using {folder}. Stop it, or give another --data.") from error
            raise SetupError(f"Cannot keep data in {folder}: {error}. Give another --data.") from error
        yield


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Gives an empty private file to fill, which then takes the place of `path`, on disk, in one step."""
    draft = path.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        draft.touch(0o600, exist_ok=False)
        yield draft
        with draft.open("r+b") as file:
            # What root makes for the service stays the service's. A memory stick may know no owners.
            if hasattr(os, "geteuid") and os.geteuid() == 0:
                owner = path.parent.stat()
                with suppress(OSError):
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
            os.fsync(file.fileno())
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced. Windows has no such call, and needs none."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def free_bytes(folder: Path) -> float:
    try:
        return shutil.disk_usage(folder).free
    except OSError:
        return float("nan")
