"""Copies of the journal: made by hand or each day, and put back."""

import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from dialin.controller.errors import SetupError
from dialin.controller.storage.database import Database, DataTrouble, connect, copy, explained
from dialin.controller.storage.folder import claimed, drafted, sync_folder
from dialin.controller.storage.journal import BACKUPS, COLUMNS, FILE_NAME, INSERT, RECORD, SCHEMA, Journal, existing

DAYS_KEPT = 14


def back_up(data: Path, target: Path) -> int:
    """Safe beside a running service. Gives the number of records copied."""
    source = existing(data)
    if target.exists():
        raise SetupError(f"{target} exists already. Give another name.")
    copy(source, target, SCHEMA)
    return _count(target)


def dailies(data: Path) -> list[Path]:
    """Oldest first. They are numbered, since the clock may have been wrong."""
    return sorted((data / BACKUPS).glob("[0-9]" * 5 + "-*.sqlite"))


def back_up_daily(data: Path) -> None:
    """Bring today's copy up to date, and drop the oldest."""
    kept, ending = dailies(data), f"-{date.today()}.sqlite"
    number = int(kept[-1].name[:5]) + (not kept[-1].name.endswith(ending)) if kept else 1
    with explained(data / BACKUPS):
        (data / BACKUPS).mkdir(mode=0o700, exist_ok=True)
        for stray in (data / BACKUPS).glob(".*.draft*"):  # left by a power cut
            stray.unlink()
        copy(data / FILE_NAME, data / BACKUPS / f"{number:05}{ending}", SCHEMA)
        for old in dailies(data)[:-DAYS_KEPT]:
            old.unlink()


@dataclass(frozen=True)
class Restored:
    source: Path | None
    records: int
    salvaged: int  # newer records that could still be read from a damaged journal
    replaced: Path | None  # the folder that now holds the journal that was there


def restore(data: Path, source: Path | None) -> Restored:
    """With no `source`, mend a damaged or missing journal from the newest daily copy. Nothing is deleted."""
    journal = data / FILE_NAME
    if source is None and not dailies(data):
        existing(data)
    elif source and not source.is_file():
        raise SetupError(f"There is no file {source}.")
    with claimed(data), explained(journal), TemporaryDirectory(prefix=".restoring-", dir=data) as scratch:
        whole = _is_whole(data)
        if source is None and whole:
            raise SetupError(f"{journal} is not damaged. To go back to a backup all the same, name its file.")
        draft = Path(scratch, FILE_NAME)
        if source:
            _stage(source, draft)
        else:
            source = _stage_newest(dailies(data), draft)
        salvaged = _salvage(journal, draft) if journal.exists() and not whole else 0
        if _count(draft) == 0 and source is None:
            raise SetupError(
                f"Nothing can be read from {journal}, and there is no sound daily copy. Name a backup's file."
            )
        replaced = _set_aside(data)
        copy(draft, journal, SCHEMA)
        return Restored(source, _count(draft), salvaged, replaced)


def verify(data: Path, *, read_only: bool = False) -> None:
    """Raise unless every record can be read."""
    with closing(Journal(data, read_only=read_only)) as journal:
        for machine in journal.machines():
            journal.read(machine)


def _stage(source: Path, draft: Path) -> None:
    copy(source, draft, SCHEMA)
    try:
        verify(draft.parent)
    except DataTrouble as error:
        draft.unlink()
        raise DataTrouble(error.trouble, source, error.detail) from error


def _stage_newest(copies: list[Path], draft: Path) -> Path | None:
    """The newest that is sound, or else an empty journal."""
    for source in reversed(copies):
        try:
            _stage(source, draft)
            return source
        except DataTrouble as error:
            if error.trouble != "damaged":
                raise
    Database(draft, SCHEMA).close()
    return None


def _is_whole(data: Path) -> bool:
    try:
        verify(data, read_only=True)
    except SetupError:  # missing, or of another version
        return (data / FILE_NAME).exists()
    except DataTrouble as error:
        if error.trouble in ("locked", "disk_full"):
            raise
        return False
    return True


def _count(path: Path) -> int:
    with closing(connect(path, read_only=True)) as database:
        return int(database.execute("SELECT count(*) FROM records").fetchone()[0])


def _salvage(damaged: Path, draft: Path) -> int:
    """Add the records that follow on from the draft's last, as far as they can be read without a gap."""
    query = f"SELECT {COLUMNS} FROM records WHERE sequence = ?"
    last = _count(draft)
    rows: list[tuple[object, ...]] = []
    with closing(connect(draft)) as new, new:
        with suppress(sqlite3.Error, ValidationError, UnicodeError), closing(connect(damaged, read_only=True)) as old:
            old.execute("PRAGMA writable_schema = ON")  # makes SQLite read on in a file that was cut short
            # Only if both tell the same history.
            if all(
                old.execute(*question).fetchone() == new.execute(*question).fetchone()
                for question in [("PRAGMA user_version", []), (query, [last])][: 2 if last else 1]
            ):
                while row := old.execute(query, [last + len(rows) + 1]).fetchone():
                    RECORD.validate_json(row[-1])
                    rows.append(row)
        new.executemany(INSERT, rows)
    return len(rows)


def _set_aside(data: Path) -> Path | None:
    """Leaves the journal empty rather than missing, so that a power cut now cannot pass for a fresh start."""
    files = [file for file in (data / FILE_NAME, data / f"{FILE_NAME}-wal") if file.exists()]
    if not files:
        return None
    aside = next(folder for number in count(1) if not (folder := data / f"replaced-{number}").exists())
    aside.mkdir(mode=0o700)
    for file in files:
        with drafted(aside / file.name) as draft:
            shutil.copyfile(file, draft)
    sync_folder(data)
    with drafted(data / FILE_NAME):
        pass
    for suffix in ("-wal", "-shm"):  # the old log must never meet the new file
        (data / f"{FILE_NAME}{suffix}").unlink(missing_ok=True)
    return aside
