"""Each fault of the computer gives a clear state, loses nothing, and passes by itself once it is cured."""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import httpx
import pytest
from guessing import Guesser
from serving import PATIENCE_S, Tablet, journal, serve

from dialin.controller.cli import main
from dialin.controller.health import watch
from dialin.controller.profiles.loading import shipped
from dialin.controller.storage import backups, database


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(watch, "TICK_S", 0.05)
    monkeypatch.setattr(database, "LOCK_PATIENCE_S", 0.05)


def showing(*codes):
    return lambda state: [fault["code"] for fault in state["faults"]] == list(codes)


def first_kept(question):
    return {"question": question["id"], "verdict": "kept", "parts": [question["parts"][0]["id"]]}


@contextmanager
def locked(data, monkeypatch):
    with closing(sqlite3.connect(data / "journal.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def disk_full(data, monkeypatch):
    """SQLite's own error for it. benchmarks/full_disk.py fills a real file system."""
    error = sqlite3.OperationalError("database or disk is full")
    error.sqlite_errorcode = sqlite3.SQLITE_FULL

    def refuse(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "samestat", refuse)  # the first thing that each write does
        yield


@pytest.mark.parametrize("fault", [locked, disk_full])
def test_while_nothing_can_be_saved_nothing_is_taken_or_started(tmp_path, monkeypatch, fault):
    with serve(tmp_path, make_pool=Guesser) as served:
        said = first_kept(served.question())
        with fault(tmp_path, monkeypatch):
            refusal = served.post("answers", **said)
            assert (refusal.status_code, refusal.json()["code"]) == (503, "storage")
            assert served.until(showing(fault.__name__))["question"]["id"] == said["question"]
            assert served.http.get("/api/health").status_code == 503
        served.until(showing())
        served.tap("answers", **said)

        round, starts = served.until(phase="ready")["round"], served.simulator.starts
        with fault(tmp_path, monkeypatch):
            assert served.post("start", round=round["id"]).status_code == 503
            assert not served.tap("stop")["armed"]
            assert served.post("arm").status_code == 503
            assert (served.state()["armed"], served.simulator.starts) == (False, starts)
        served.play(1)
        assert served.http.get("/api/health").json() == {"status": "ok", "faults": []}
    assert len(journal(tmp_path, "answered")) == 2


def test_a_disk_that_is_filling_up_and_a_clock_that_jumps_are_shown(tmp_path, monkeypatch):
    with serve(tmp_path, make_pool=Guesser) as served:
        served.play(1)
        with monkeypatch.context() as patch:
            patch.setattr(watch, "free_bytes", lambda _: 50e6)
            served.until(showing("disk_low"))
            assert served.http.get("/api/health").json() == {"status": "warning", "faults": ["disk_low"]}
        monkeypatch.setattr(watch, "JUMP_SHOWN_S", 0.1)
        with monkeypatch.context() as patch:
            patch.setattr(watch, "time", SimpleNamespace(time=lambda: time.time() - 86400, monotonic=time.monotonic))
            served.until(showing("clock"))
            served.play(1)
        assert served.until(showing())["campaign"]["answers"] == 2


def test_damage_on_the_disk_is_found_while_running(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "FIRST_BACKUP_S", 0)
    monkeypatch.setattr(watch, "BACKUP_EVERY_S", 0.05)
    with serve(tmp_path, make_pool=Guesser) as served:
        served.play(1)
        served.until(lambda _: backups.dailies(tmp_path))
        said = first_kept(served.question())
        with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as other:  # the index no longer fits its table
            other.execute("PRAGMA writable_schema = ON")
            with other:
                other.execute("UPDATE sqlite_schema SET sql = replace(sql, '(machine)', '(actor)')")
        served.tap("stop")
        served.until(showing("damaged"))
        assert served.post("answers", **said).status_code == 503
    assert main(["restore", "--data", str(tmp_path)]) == 0
    with serve(tmp_path, make_pool=Guesser) as served:
        served.until(phase="judging")
        assert served.tap("answers", **said)["campaign"]["answers"] == 2


@pytest.mark.skipif(os.name != "posix", reason="systemd's socket")
def test_with_damaged_data_it_stops_the_machine_says_why_and_carries_on_after_a_restore(tmp_path, tmp_path_factory):
    data, profile, supervisor = tmp_path / "data", tmp_path / "demo-lpbf.toml", tmp_path_factory.mktemp("s") / "s"
    with serve(data, make_pool=Guesser) as served:
        served.play(2)
    backups.back_up_daily(data)
    (data / "journal.sqlite").write_bytes(b"")
    with (
        serve(tmp_path / "only for its machine", make_pool=Guesser) as served,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
    ):
        served.until(connected=True)
        stops, text = served.simulator.stops, shipped()["lpbf"].read_text("utf-8")
        profile.write_text(text.replace("port = 5020", f"port = {served.profile.machine.port}"), "utf-8")
        systemd.bind(str(supervisor))
        systemd.settimeout(PATIENCE_S)

        def next_status():
            while not (news := systemd.recv(1000).decode()).startswith("READY=1\nSTATUS="):
                assert news == "WATCHDOG=1"
            return news

        environment = os.environ | {"NOTIFY_SOCKET": str(supervisor), "WATCHDOG_USEC": "4000000"}
        command = [sys.executable, "-m", "dialin.controller", "run", profile, "--data", data, "--port", "0"]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as service:
            try:
                assert "is damaged" in next_status()
                assert systemd.recv(1000) == b"WATCHDOG=1"
                address = next(line for line in service.stderr if "Waiting at" in line).split()[-1].rstrip(".")
                served.until(lambda _: served.simulator.stops > stops)
                with httpx.Client(base_url=address, trust_env=False, timeout=PATIENCE_S) as http:
                    assert "dialin restore" in http.get("/api/machines").json()["message"]
                    served.until(lambda _: "is stopped" in http.post("/api/machines/demo-lpbf/stop").json()["message"])
                    assert (http.get("/api/health").status_code, http.get("/").status_code) == (503, 200)
                assert main(["restore", "--data", str(data)]) == 0
                with closing(Tablet(next_status().split()[-1])) as tablet:
                    assert tablet.state()["campaign"]["answers"] == 2
            finally:
                service.terminate()
        assert service.returncode == 0
