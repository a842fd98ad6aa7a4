"""Paired devices and open invitations. Codes and tokens are stored only as hashes.

They have a file of their own, so that restoring the journal never brings back a revoked device, and so that commands
can change it beside a running service.
"""

import hashlib
import re
import secrets
import sqlite3
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dialin.controller.access.roles import THIS_COMPUTER, Role
from dialin.controller.errors import Invalid, NotFound
from dialin.controller.storage.database import Database, Schema

FILE_NAME = "devices.sqlite"
CODE_LIFETIME_S = 300
MAX_NAME = 60
MAX_DEVICES = 1000  # that are not revoked

_CODE_SIGNS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's base 32: ten of them hold 50 bits
_LOOKALIKES = str.maketrans("OIL", "011")
_RESERVED = ("service", "unattended", THIS_COMPUTER.name)  # the history's names for what no device did

_VERSION_1 = """
CREATE TABLE devices (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    paired_at TEXT NOT NULL,
    paired_by TEXT NOT NULL,
    revoked_at TEXT,
    revoked_by TEXT,
    token_hash TEXT NOT NULL UNIQUE
);
CREATE TABLE invitations (
    code_hash TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    role TEXT NOT NULL,
    invited_by TEXT NOT NULL,
    wall_clock REAL NOT NULL,
    steady_clock REAL NOT NULL
);
CREATE TABLE service (address TEXT NOT NULL)
"""
SCHEMA = Schema(int.from_bytes(b"diad"), "DELETE", [_VERSION_1])

# By both clocks, since one can be set back and the other starts afresh with the computer.
_FRESH = f"? - wall_clock BETWEEN 0 AND {CODE_LIFETIME_S} AND ? - steady_clock BETWEEN 0 AND {CODE_LIFETIME_S}"


@dataclass(frozen=True)
class Device:
    id: str
    name: str
    role: Role
    paired_at: str
    paired_by: str
    revoked_at: str | None
    revoked_by: str | None


def digest(secret: str) -> str:
    """A fast hash is enough: tokens are random and long, and codes are random and short-lived."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _code_digest(code: str) -> str:
    return digest(re.sub(r"[\s-]", "", code).upper().translate(_LOOKALIKES))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Devices(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / FILE_NAME, SCHEMA)

    def by_token_hash(self) -> dict[str, Device]:
        """Oldest first, revoked ones included."""
        with self.transaction() as database:
            return {row[-1]: Device(*row[:-1]) for row in database.execute("SELECT * FROM devices ORDER BY rowid")}

    def address(self) -> str | None:
        """Where the service was last opened to the network."""
        with self.transaction() as database:
            return next((address for (address,) in database.execute("SELECT address FROM service")), None)

    def publish(self, address: str) -> None:
        if address != self.address():
            with self.transaction() as database:
                database.execute("REPLACE INTO service (rowid, address) VALUES (1, ?)", [address])

    def invite(self, name: str, role: Role, by: str) -> str:
        """A code that pairs one device. It replaces any earlier code for that name."""
        code = "-".join("".join(secrets.choice(_CODE_SIGNS) for _ in range(5)) for _ in range(2))
        with self.transaction() as database:
            now = [time.time(), time.monotonic()]
            database.execute(f"DELETE FROM invitations WHERE NOT ({_FRESH})", now)
            row = [_code_digest(code), _vacant(database, name), role, by, *now]
            database.execute("REPLACE INTO invitations VALUES (?, ?, ?, ?, ?, ?)", row)
        return code

    def pair(self, code: str) -> str:
        """Use up a code, and give the new device's token."""
        token, hashed = secrets.token_urlsafe(32), _code_digest(code)
        query = f"SELECT name, role, invited_by FROM invitations WHERE code_hash = ? AND {_FRESH}"
        with self.transaction() as database:
            invitation = database.execute(query, [hashed, time.time(), time.monotonic()]).fetchone()
            if not invitation or not database.execute("DELETE FROM invitations WHERE code_hash = ?", [hashed]).rowcount:
                raise Invalid("That code is wrong, used or too old. Ask an engineer for a new one.")
            name, role, by = invitation
            row = [secrets.token_hex(4), _vacant(database, name), role, _now(), by, digest(token)]
            database.execute("INSERT INTO devices VALUES (?, ?, ?, ?, ?, NULL, NULL, ?)", row)
        return token

    def revoke(self, id: str, by: str) -> None:
        """Its open invitations end with it. Its row stays, to say who the history's names were."""
        with self.transaction() as database:
            if not database.execute("SELECT 1 FROM devices WHERE id = ?", [id]).fetchone():
                raise NotFound("There is no such device.")
            live = "id = ? AND revoked_at IS NULL"
            database.execute(
                f"DELETE FROM invitations WHERE invited_by = (SELECT name FROM devices WHERE {live})", [id]
            )
            database.execute(f"UPDATE devices SET revoked_at = ?, revoked_by = ? WHERE {live}", [_now(), by, id])


def _vacant(database: sqlite3.Connection, name: str) -> str:
    """The name, tidied, if a new device may have it. The history tells people apart by it."""
    name = " ".join(name.split())
    if not 1 <= len(name) <= MAX_NAME or not name.isprintable():
        raise Invalid(f"Give the device a name of 1 to {MAX_NAME} printable characters.")
    taken = [other.casefold() for (other,) in database.execute("SELECT name FROM devices WHERE revoked_at IS NULL")]
    if name.casefold() in _RESERVED:
        raise Invalid(f"The history uses the name {name!r} for dialin itself. Choose another.")
    if name.casefold() in taken:
        raise Invalid(f"A device is called {name!r} already. Revoke it, or choose another name.")
    if len(taken) >= MAX_DEVICES:
        raise Invalid(f"At most {MAX_DEVICES} devices can be paired. Revoke some.")
    return name
