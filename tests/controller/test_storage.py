import sqlite3
from contextlib import closing

import pytest

from dialin.controller.campaigns.records import Entry, Marked
from dialin.controller.errors import SetupError, StorageError
from dialin.controller.storage.folder import claimed
from dialin.controller.storage.journal import FILE_NAME, Journal


async def test_entries_come_back_by_machine_and_cannot_be_changed(tmp_path):
    entries = [Entry("now", machine, "c", "someone", 2, Marked(kind="armed")) for machine in "aba"]
    with closing(Journal(tmp_path)) as journal:
        await journal.append(entries)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        for statement in ("UPDATE records SET actor = 'x'", "DELETE FROM records"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)
    with closing(Journal(tmp_path)) as journal:
        assert journal.read("a") == entries[::2]


def test_a_newer_journal_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        database.execute("PRAGMA user_version = 99")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(StorageError, match="newer dialin"):
        Journal(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_damaged_journal_is_named(tmp_path):
    (tmp_path / FILE_NAME).write_text("not a database " * 100)
    with pytest.raises(StorageError, match=FILE_NAME):
        Journal(tmp_path)


def test_a_folder_is_held_by_one_service_at_a_time(tmp_path):
    with claimed(tmp_path), pytest.raises(SetupError, match="Another dialin"), claimed(tmp_path):
        pass
    with claimed(tmp_path):
        pass
