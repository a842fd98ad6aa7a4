"""The append-only SQLite journal: the only truth."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dialin.controller.campaigns.records import Entry, Record
from dialin.controller.errors import SetupError
from dialin.controller.storage.database import Database, DataTrouble, Schema, Trouble

FILE_NAME = "journal.sqlite"
BACKUPS = "backups"

_VERSION_1 = """
CREATE TABLE records (
    sequence INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    machine TEXT NOT NULL,
    campaign TEXT NOT NULL,
    actor TEXT NOT NULL,
    settings_version INTEGER NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX records_by_machine ON records (machine);
CREATE TRIGGER no_update BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END
"""
# Any change to the records that an older dialin could not read needs a new script, if only an empty one.
SCHEMA = Schema(int.from_bytes(b"dial"), "WAL", [_VERSION_1])

COLUMNS = "time, machine, campaign, actor, settings_version, kind, body"
INSERT = f"INSERT INTO records ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
RECORD = TypeAdapter[Record](Record)


def existing(folder: Path) -> Path:
    if not os.path.isfile(folder / FILE_NAME):
        raise SetupError(f"There is no dialin data that you may read in {folder}. Name the folder with --data.")
    return folder / FILE_NAME


class Journal:
    """A writer must have claimed the folder. With `read_only`, it may be opened beside a running service."""

    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self.path = existing(folder) if read_only else folder / FILE_NAME
        if not os.path.exists(self.path) and any((folder / BACKUPS).glob("*.sqlite")):
            raise DataTrouble("damaged", self.path, "it is gone, though its backups are there")
        self._database = Database(self.path, SCHEMA, read_only=read_only)
        self._file = self.path.stat()
        self._damage: DataTrouble | None = None
        self.trouble: Trouble | None = None  # of the last write
        self.after_write: Callable[[], None] = lambda: None

    def machines(self) -> list[str]:
        with self._database.transaction() as database:
            return [machine for (machine,) in database.execute("SELECT DISTINCT machine FROM records")]

    def read(self, machine: str) -> list[Entry]:
        """One machine's entries, oldest first. This blocks: it is for start-up and for commands."""
        query = f"SELECT sequence, {COLUMNS} FROM records WHERE machine = ? ORDER BY sequence"
        entries = []
        with self._database.transaction() as database:
            for sequence, time, _, campaign, actor, version, _, body in database.execute(query, [machine]):
                try:
                    entries.append(Entry(time, machine, campaign, actor, version, RECORD.validate_json(body)))
                except ValidationError as error:
                    raise DataTrouble("damaged", self.path, f"record {sequence} cannot be read") from error
        return entries

    async def newest(self) -> tuple[int, str] | None:
        """The number and time of the last record."""

        def look() -> tuple[int, str] | None:
            with self._database.transaction() as database:
                query = "SELECT sequence, time FROM records ORDER BY sequence DESC LIMIT 1"
                return next(database.execute(query), None)

        return await self._database.in_turn(look)

    async def append(self, entries: Sequence[Entry]) -> None:
        """All or none. When this returns, they are on disk."""
        rows = (
            (e.time, e.machine, e.campaign, e.actor, e.settings_version, e.record.kind, e.record.model_dump_json())
            for e in entries
        )
        await self._write(lambda database: database.executemany(INSERT, rows))

    async def probe(self) -> None:
        """A real write that changes nothing, to learn whether a trouble has passed."""
        await self._write(lambda database: database.execute(f"PRAGMA user_version = {SCHEMA.version}"))

    def condemn(self, damage: DataTrouble) -> None:
        """Take no more records: they would be acknowledged, and then lost with the file."""
        self._damage, self.trouble = damage, damage.trouble
        self.after_write()

    async def _write(self, change: Callable[[sqlite3.Connection], object]) -> None:
        def commit() -> None:
            if self._damage:
                raise self._damage.with_traceback(None)
            with self._database.transaction() as database:
                # SQLite would go on writing to a file that has lost its name.
                if not (self.path.exists() and os.path.samestat(self._file, self.path.stat())):
                    raise DataTrouble("damaged", self.path, "it was moved, replaced or deleted")
                change(database)

        try:
            await self._database.in_turn(commit)
            self.trouble = None
        except DataTrouble as error:
            self.trouble = error.trouble
            if error.trouble == "damaged":
                self.condemn(error)
            raise
        finally:
            self.after_write()

    def close(self) -> None:
        self._database.close()
