"""A campaign's chains, kept so that a restart or a report need not fit from nothing. Losing them costs only time."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

FOLDER = "chains"


class ChainFile:
    def __init__(self, data: Path, machine: str, campaign: str) -> None:
        self._path = data / FOLDER / hashlib.sha256(json.dumps([machine, campaign]).encode()).hexdigest()[:32]

    def read(self) -> bytes | None:
        with suppress(OSError):
            return self._path.read_bytes()
        return None

    def write(self, chains: bytes) -> None:
        """Not synced, as the engine ignores chains that are cut short."""
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            self._path.write_bytes(chains)
