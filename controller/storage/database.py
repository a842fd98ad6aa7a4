"""What dialin's SQLite files share: a versioned schema, synced commits, and faults named by their cure."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from dialin.controller.errors import SetupError, StorageError
from dialin.controller.storage.folder import FULL_BYTES, drafted, free_bytes

Trouble = Literal["disk_full", "locked", "damaged", "unwritable"]
Result = TypeVar("Result")

LOCK_PATIENCE_S = 1.0

_TROUBLES: dict[int, Trouble] = {
    sqlite3.SQLITE_FULL: "disk_full",
    sqlite3.SQLITE_BUSY: "locked",
    sqlite3.SQLITE_LOCKED: "locked",
    sqlite3.SQLITE_CORRUPT: "damaged",
    sqlite3.SQLITE_NOTADB: "damaged",
    sqlite3.SQLITE_ERROR: "damaged",  # such as a missing table
}
_CAUSES: dict[Trouble, str] = {
    "disk_full": "The disk is full, so {path} cannot be written ({detail}).",
    "locked": "Another program has locked {path} ({detail}).",
    "damaged": "{path} is damaged ({detail}).",
    "unwritable": "Cannot use {path} ({detail}).",
}


class DataTrouble(StorageError):
    def __init__(self, trouble: Trouble, path: Path, detail: object) -> None:
        super().__init__(_CAUSES[trouble].format(path=path, detail=detail))
        self.trouble, self.detail = trouble, detail


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        # Text that is not UTF-8 gives the one operational error that has no code.
        usual = sqlite3.SQLITE_CORRUPT if isinstance(error, sqlite3.OperationalError) else 0
        trouble = _TROUBLES.get(getattr(error, "sqlite_errorcode", usual) & 0xFF, "unwritable")
        if trouble == "unwritable" and free_bytes(path.parent) < FULL_BYTES:
            trouble = "disk_full"
        raise DataTrouble(trouble, path, getattr(error, "strerror", error)) from error
    except UnicodeDecodeError as error:  # SQLite's complaint quoted the damage
        raise DataTrouble("damaged", path, "it holds broken text") from error


@dataclass(frozen=True)
class Schema:
    """Script n takes a database from version n to n + 1. Once released, a script never changes."""

    application_id: int  # tells our files from each other and from any other program's
    journal_mode: Literal["WAL", "DELETE"]
    scripts: Sequence[str]

    @property
    def version(self) -> int:
        return len(self.scripts)

    def check(self, connection: sqlite3.Connection, path: Path) -> int:
        """The version of a database that is ours and whole."""
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > self.version:
            raise SetupError(f"{path} was written by a newer dialin (schema {version}). Upgrade dialin.")
        # A file is made whole or not at all, so an empty one has lost its contents.
        if version < 1 or connection.execute("PRAGMA application_id").fetchone()[0] != self.application_id:
            raise DataTrouble("damaged", path, "it is empty, or some other file")
        (finding,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if finding != "ok":
            raise DataTrouble("damaged", path, finding.splitlines()[-1])
        return version

    def migrate(self, connection: sqlite3.Connection, version: int) -> None:
        """All the way or not at all."""
        scripts = ";\n".join(self.scripts[version:])
        marks = f"PRAGMA application_id = {self.application_id}; PRAGMA user_version = {self.version}"
        with connection:
            connection.executescript(f"BEGIN IMMEDIATE; {scripts}; {marks}; COMMIT")


def connect(path: Path, *, read_only: bool = False) -> sqlite3.Connection:
    # The empty authority keeps a Windows share's name from being taken for a host.
    uri = path.absolute().as_uri()
    if not uri.startswith("file:///"):
        uri = uri.replace("file://", "file:////", 1)
    mode = "ro" if read_only else "rw"
    return sqlite3.connect(f"{uri}?mode={mode}", uri=True, timeout=LOCK_PATIENCE_S, check_same_thread=False)


def copy(source: Path, target: Path, schema: Schema) -> None:
    """One instant of a database that may be in use, as a single checked file."""
    with explained(target), drafted(target) as draft, closing(connect(draft)) as duplicate:
        with explained(source), closing(connect(source, read_only=True)) as original:
            original.execute("BEGIN")  # what is checked is what is copied
            schema.check(original, source)
            with explained(target):
                original.backup(duplicate)
        duplicate.execute("PRAGMA journal_mode = DELETE")


class Database:
    """A file that is newer or damaged is left as it is. One that is older is copied, and then migrated."""

    def __init__(self, path: Path, schema: Schema, *, read_only: bool = False) -> None:
        self.path = path
        with explained(path):
            if not read_only and not path.exists():
                self._create(schema)
            # Closing a connection that may write would fold the log into the file.
            with closing(connect(path, read_only=read_only or Path(f"{path}-wal").exists())) as connection:
                version = schema.check(connection, path)
            if version < schema.version:
                if read_only:
                    raise SetupError(f"{path} is from an older dialin. Run the service once, which upgrades it.")
                self._upgrade(schema, version)
            self._connection = connect(path, read_only=True) if read_only else self._connect(schema)
        self._thread = ThreadPoolExecutor(1, path.stem)

    def _create(self, schema: Schema) -> None:
        if (log := Path(f"{self.path}-wal")).exists() and log.stat().st_size:
            raise DataTrouble("damaged", self.path, "it is gone, though its log is there")
        with drafted(self.path) as draft, closing(connect(draft)) as connection:
            schema.migrate(connection, 0)
            connection.execute(f"PRAGMA journal_mode = {schema.journal_mode}")

    def _upgrade(self, schema: Schema, version: int) -> None:
        copy(self.path, self.path.with_stem(f"{self.path.stem}-version-{version}"), schema)
        with closing(self._connect(schema)) as connection:
            try:
                schema.migrate(connection, version)
            except sqlite3.Error as error:
                raise SetupError(f"Cannot upgrade {self.path}: {error}. It is unchanged.") from error

    def _connect(self, schema: Schema) -> sqlite3.Connection:
        connection = connect(self.path)
        try:
            connection.execute("PRAGMA synchronous = EXTRA")  # each commit is synced before it returns
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, past the drive's own cache
            connection.execute(f"PRAGMA journal_mode = {schema.journal_mode}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with explained(self.path), self._connection:
            yield self._connection

    async def in_turn(self, work: Callable[[], Result]) -> Result:
        """On the file's own thread, so that the event loop never waits for the disk."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()
