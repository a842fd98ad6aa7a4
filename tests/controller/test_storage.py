import asyncio
import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import pytest

from dialin.controller.campaigns.records import Entry, Marked
from dialin.controller.cli import main
from dialin.controller.errors import SetupError
from dialin.controller.storage import backups
from dialin.controller.storage.database import Database, DataTrouble
from dialin.controller.storage.folder import claimed
from dialin.controller.storage.journal import FILE_NAME, SCHEMA, Journal

PAGE = 4096


def entries(numbers, machine="a"):
    return [Entry(f"time {number}", machine, "c", "someone", 2, Marked(kind="armed")) for number in numbers]


async def write(data, new):
    data.mkdir(exist_ok=True)
    with closing(Journal(data)) as journal:
        await journal.append(new)


def read(data):
    with closing(Journal(data, read_only=True)) as journal:
        return journal.read("a")


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def dialin(*arguments):
    return main([str(argument) for argument in arguments])


async def test_entries_come_back_by_machine_and_cannot_be_changed(tmp_path):
    await write(tmp_path, entries([1]) + entries([2], "b") + entries([3]))
    for statement in ("UPDATE records SET actor = 'x'", "DELETE FROM records"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            query(tmp_path / FILE_NAME, statement)
    assert read(tmp_path) == entries([1, 3])


async def test_any_folder_name_will_do(tmp_path):
    data = tmp_path / "50% für #1 & co"
    await write(data, entries([1]))
    assert read(data) == entries([1])


def test_a_folder_is_held_by_one_service_at_a_time(tmp_path):
    with claimed(tmp_path), pytest.raises(SetupError, match="Another dialin"), claimed(tmp_path, 0):
        pass
    with claimed(tmp_path):
        pass


async def test_a_newer_journal_is_refused_untouched_even_with_its_log_left_by_a_crash(tmp_path):
    await write(tmp_path / "live", entries([1]))
    with closing(sqlite3.connect(tmp_path / "live" / FILE_NAME)) as database:
        database.execute("PRAGMA user_version = 99")
        crashed = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    assert (crashed / f"{FILE_NAME}-wal").stat().st_size
    for data in (tmp_path / "live", crashed):
        before = {file: file.read_bytes() for file in data.iterdir() if not file.name.endswith("-shm")}
        with pytest.raises(SetupError, match="newer dialin"):
            Journal(data)
        assert {file: file.read_bytes() for file in before} == before


async def test_a_migration_takes_a_backup_first_and_runs_once(tmp_path):
    await write(tmp_path, entries(range(3)))
    later = replace(SCHEMA, scripts=[*SCHEMA.scripts, "CREATE TABLE extra AS SELECT 1", "INSERT INTO extra VALUES (2)"])
    with pytest.raises(SetupError, match="older dialin"):
        Database(tmp_path / FILE_NAME, later, read_only=True)
    for _ in range(2):
        Database(tmp_path / FILE_NAME, later).close()
    assert query(tmp_path / FILE_NAME, "SELECT * FROM extra") == [(1,), (2,)]
    assert query(tmp_path / FILE_NAME, "PRAGMA user_version") == [(later.version,)]

    # Going back to the older dialin.
    assert dialin("restore", tmp_path / f"journal-version-{SCHEMA.version}.sqlite", "--data", tmp_path) == 0
    assert read(tmp_path) == entries(range(3))


async def test_a_migration_that_fails_changes_nothing(tmp_path):
    await write(tmp_path, entries(range(3)))
    later = replace(SCHEMA, scripts=[*SCHEMA.scripts, "DROP TABLE records", "SELECT * FROM nowhere"])
    with pytest.raises(SetupError, match="unchanged"):
        Database(tmp_path / FILE_NAME, later)
    assert read(tmp_path) == entries(range(3))


DAMAGE = {
    "text": lambda content: b"not a database " * 100,
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: -2 * PAGE],
    "a page of noise": lambda content: content[: 5 * PAGE] + random.Random(0).randbytes(PAGE) + content[6 * PAGE :],
    "a broken record": lambda content: content.replace(b'{"kind"', b'{"\xffind"', 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_damage_is_found_left_alone_and_mended_from_the_daily_copy(tmp_path, damage):
    await write(tmp_path, entries(range(500)))
    backups.back_up_daily(tmp_path)
    path = tmp_path / FILE_NAME
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))
    with pytest.raises(DataTrouble, match="is damaged"):
        backups.verify(tmp_path)
    assert path.read_bytes() == damaged
    assert dialin("restore", "--data", tmp_path) == 0
    assert read(tmp_path) == entries(range(500))
    assert (tmp_path / "replaced-1" / FILE_NAME).read_bytes() == damaged


async def test_mending_saves_the_records_that_came_after_the_backup(tmp_path, capsys):
    await write(tmp_path, entries(range(500)))
    backups.back_up_daily(tmp_path)
    await write(tmp_path, entries(range(500, 700)))
    path = tmp_path / FILE_NAME
    path.write_bytes(DAMAGE["a page of noise"](path.read_bytes()))
    assert dialin("restore", "--data", tmp_path) == 0
    assert read(tmp_path) == entries(range(700))
    assert "Saved 200 later records" in capsys.readouterr().out


async def test_mending_passes_over_a_daily_copy_that_took_the_damage_with_it(tmp_path):
    await write(tmp_path, entries(range(10)))
    backups.back_up_daily(tmp_path)
    (sound,) = backups.dailies(tmp_path)
    await write(tmp_path, entries(range(10, 20)))
    path = tmp_path / FILE_NAME
    content = path.read_bytes()
    place = content.rindex(b'"armed"', 0, 2 * PAGE)  # a page fills from its end, so this is the first record
    path.write_bytes(content[:place] + b"#" + content[place + 1 :])
    shutil.copy(path, sound.with_name("00002-later.sqlite"))
    assert dialin("restore", "--data", tmp_path) == 0
    assert read(tmp_path) == entries(range(20))


async def test_a_journal_that_is_deleted_takes_no_more_records_and_is_not_begun_afresh(tmp_path):
    with closing(Journal(tmp_path)) as journal:
        await journal.append(entries([1]))
        backups.back_up_daily(tmp_path)
        for file in tmp_path.glob(f"{FILE_NAME}*"):
            file.unlink()
        with pytest.raises(DataTrouble, match="deleted"):
            await journal.append(entries([2]))
    with pytest.raises(DataTrouble, match="it is gone"):
        Journal(tmp_path)
    assert dialin("restore", "--data", tmp_path) == 0
    assert read(tmp_path) == entries([1])


async def test_a_backup_taken_during_writes_is_one_instant_and_restores_elsewhere(tmp_path):
    data = tmp_path / "data"
    with claimed(data), closing(Journal(data)) as journal:
        await journal.append(entries(range(3000)))
        backup = asyncio.create_task(asyncio.to_thread(dialin, "backup", tmp_path, "--data", data))
        written = 3000
        while not backup.done():
            await journal.append(entries(range(written, written := written + 3)))
        (file,) = tmp_path.glob("dialin-*")
        assert dialin("restore", file, "--data", data) == 1  # the service has the folder
    assert dialin("restore", file, "--data", tmp_path / "new") == 0
    restored = read(tmp_path / "new")
    assert restored == entries(range(len(restored)))
    assert len(restored) in range(3000, written + 1, 3)


async def test_mistakes_with_backups_lose_nothing(tmp_path, capsys):
    await write(tmp_path, entries([1]))
    query(tmp_path / "other.sqlite", "CREATE TABLE records (x)")
    for arguments, message in [
        (("backup", tmp_path / FILE_NAME), "exists already"),
        (("backup", tmp_path / "no" / "such"), "no folder"),
        (("restore",), "is not damaged"),
        (("restore", tmp_path / "missing"), "no file"),
        (("restore", tmp_path / "other.sqlite"), "some other file"),
    ]:
        assert dialin(*arguments, "--data", tmp_path) == 1
        assert message in capsys.readouterr().err
    assert read(tmp_path) == entries([1])
    assert dialin("backup", "--data", tmp_path / "elsewhere") == 1
    assert not (tmp_path / "elsewhere").exists()


async def test_the_newest_daily_copies_are_kept_whatever_the_clock_says(tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "DAYS_KEPT", 2)
    for number, day in enumerate([0, 9000, -9000, 1, 1]):
        today = date(2030, 1, 1) + timedelta(day)
        monkeypatch.setattr(backups, "date", type("Calendar", (), {"today": today.isoformat}))
        await write(tmp_path, entries([number]))
        backups.back_up_daily(tmp_path)
    assert [query(file, "SELECT count(*) FROM records") for file in backups.dailies(tmp_path)] == [[(3,)], [(5,)]]
