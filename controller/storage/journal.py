"""The append-only SQLite journal: the only truth."""

import asyncio
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dialin.controller.campaigns.records import Entry, Record
from dialin.controller.errors import StorageError

FILE_NAME = "journal.sqlite"
SCHEMA_VERSION = 1

_SCHEMA = f"""
BEGIN;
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
CREATE TRIGGER no_delete BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_COLUMNS = "time, machine, campaign, actor, settings_version, kind, body"
_RECORD = TypeAdapter[Record](Record)


class Journal:
    """Writes go through one thread, so that the event loop never waits for the disk."""

    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self.path = folder / FILE_NAME
        if read_only and not self.path.is_file():
            raise StorageError(f"There is no dialin data in {folder}. Give the service's folder with --data.")
        with self._explained("open"):
            self._database = sqlite3.connect(self.path, timeout=1, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self._database.close()
                raise
        self._thread = ThreadPoolExecutor(1, "journal")

    def _prepare(self) -> None:
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise StorageError(f"{self.path} was written by a newer dialin (schema {version}). Upgrade dialin.")
        self._database.execute("PRAGMA journal_mode = WAL")
        self._database.execute("PRAGMA synchronous = FULL")  # each commit is synced before it returns
        if version == 0:
            self._database.executescript(_SCHEMA)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValidationError) as error:
            raise StorageError(f"Cannot {verb} the journal {self.path}: {error}") from error

    def machines(self) -> list[str]:
        with self._explained("read"):
            return [machine for (machine,) in self._database.execute("SELECT DISTINCT machine FROM records")]

    def read(self, machine: str) -> list[Entry]:
        """One machine's entries, oldest first. This blocks: it is for start-up and for commands."""
        query = f"SELECT {_COLUMNS} FROM records WHERE machine = ? ORDER BY sequence"
        with self._explained("read"):
            return [
                Entry(time, machine, campaign, actor, version, _RECORD.validate_json(body))
                for time, _, campaign, actor, version, _, body in self._database.execute(query, [machine])
            ]

    async def append(self, entries: Sequence[Entry]) -> None:
        """All or none. When this returns, they are on disk."""
        await asyncio.get_running_loop().run_in_executor(self._thread, self._insert, entries)

    def _insert(self, entries: Sequence[Entry]) -> None:
        rows = [
            (e.time, e.machine, e.campaign, e.actor, e.settings_version, e.record.kind, e.record.model_dump_json())
            for e in entries
        ]
        with self._explained("write to"), self._database:
            self._database.executemany(f"INSERT INTO records ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def close(self) -> None:
        self._thread.shutdown()
        self._database.close()
