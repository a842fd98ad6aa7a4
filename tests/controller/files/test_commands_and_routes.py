import csv
import io
import json
import os
import sys
import time

import pytest
from serving import journal, serve

from dialin.controller.cli import main
from dialin.controller.errors import Invalid
from dialin.controller.files import progress
from dialin.controller.files.worker import FileWorker

PROFILE = """
name = "Printer"
simulator = "lpbf"
machine.driver = "manual"
settings.power = { low = 100, high = 400, step = 10, unit = "W", start = 200 }
settings.speed = { low = 400, high = 2000, step = 50, unit = "mm/s", start = 800 }
settings.hatch = { low = 0.05, high = 0.16, step = 0.01, unit = "mm", start = 0.12 }
settings.layer = { levels = [0.02, 0.04], unit = "mm", start = 0.04, shared = true }
outcomes.density = { goal = "higher", unit = "%" }
campaign = { name = "Stahl ü", plate = 6, size = 3 }

[files.round]
name = "plate.txt"
text = "{% for part in parts %}{{ part.code }}={{ part.recipe.power }} {% endfor %}"
"""
RUNS = "P,speed,hatch,RD\n200,800,0.12,99.1\n200,800,0.12,99.1\n300,900,0.1,99.7\n"
MATCHING = ["--column", "power=P", "--column", "density=RD", "--set", "layer=0.04"]
OPTIONS = {"columns": {"power": "P", "density": "RD"}, "values": {"layer": "0.04"}}


@pytest.fixture
def dialin(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that has a profile and some runs. Gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DIALIN_DATA", raising=False)
    (tmp_path / "printer.toml").write_text(PROFILE, encoding="utf-8")
    (tmp_path / "runs.csv").write_text(RUNS)
    return lambda *arguments: (main(arguments), "".join(capsys.readouterr()))


def rows(text):
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"), newline="")))


def test_import_and_export_with_no_service(dialin, tmp_path):
    status, said = dialin("import", "printer.toml", "runs.csv")
    assert (status, "--column power=TITLE" in said) == (1, True)
    assert "It would add 3 runs" in dialin("import", "printer.toml", "runs.csv", *MATCHING, "--preview")[1]
    assert not (tmp_path / "dialin-data").exists()
    assert "Imported 3 runs" in dialin("import", "printer.toml", "runs.csv", *MATCHING)[1]
    assert "nothing new" in dialin("import", "runs.csv", *MATCHING)[1]
    assert dialin("export", "-o", "all.json")[0] == 0
    assert "Imported 3 runs" in dialin("import", "printer.toml", "all.json", "--data", "elsewhere")[1]
    here, there = (rows(dialin("export", "printer", *data)[1]) for data in ([], ["--data", "elsewhere"]))
    assert here == there
    assert [row["outcome: density [%]"] for row in here] == ["99.1", "99.1", "99.7"]


def test_a_person_at_a_terminal_is_asked_first(dialin, tmp_path, monkeypatch):
    for reply in ("no", "y"):
        assert not (tmp_path / "dialin-data").exists()
        monkeypatch.setattr(sys, "stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})(reply))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        assert "Import 3 runs?" in dialin("import", "printer.toml", "runs.csv", *MATCHING)[1]
    assert journal(tmp_path / "dialin-data", "imported")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["export"], "no dialin data"),
        (["report", "printer.toml"], "no campaign for Printer"),
        (["import", "printer.toml", "gone.csv"], "Cannot read gone.csv"),
        (["import", "printer.toml", "runs.csv", "--campaign", "Other"], "This machine has 'Stahl ü'"),
        (["export", "printer.toml", "-o", "all.xlsx"], "End the file's name"),
    ],
)
def test_a_command_says_what_is_wrong(dialin, arguments, problem):
    status, said = dialin(*arguments)
    assert (status, problem in said) == (1, True), said


def test_files_beside_a_running_service(dialin, tmp_path):
    with serve(tmp_path / "dialin-data", tmp_path / "printer.toml") as served:

        def upload(route, content, options=OPTIONS):
            query = {"name": "runs.csv", "options": json.dumps(options)}
            return served.http.post(f"{served.campaign}/{route}", params=query, content=content)

        def fetch(what):
            return served.http.get(f"{served.campaign}/{what}")

        def written(*command):
            assert dialin(*command, "-o", "written")[0] == 0
            return (tmp_path / "written").read_bytes()

        served.until(phase="ready")
        assert served.get("files") == {"round": True, "job": "plate.txt", "recipe": None}
        plan = rows(fetch("round.csv").text)
        assert [part["code"] for part in plan] == [part["code"] for part in served.state()["round"]["parts"]]
        assert written("export", "--format", "round") == fetch("round.csv").content
        assert fetch("round/job").text == "".join(f"{part['code']}={part['power (W)']} " for part in plan)
        assert all(part["code"] in fetch("round.html").text for part in plan)
        assert fetch("recipe").status_code == 409

        status, said = dialin("import", "runs.csv", *MATCHING)
        assert (status, "Import the file on its page" in said) == (1, True)
        assert upload("import/preview", RUNS).json()["new"] == 3
        assert upload("import", RUNS, {"unheard of": 1}).status_code == 422
        assert "Row 5" in upload("import", RUNS + "x,1,1,1\n").json()["message"]
        assert not served.records("imported")
        assert [upload("import", RUNS).json()["new"] for _ in range(2)] == [3, 0]
        assert len(served.records("imported")) == 1

        exported = fetch("export.csv")
        assert exported.headers["content-disposition"].endswith("Stahl-%C3%BC.csv")
        assert exported.content == written("export", "--format", "csv")
        assert len(served.get("export.json")["runs"]) == 3
        for page in (fetch("report.html").text, written("report").decode()):
            assert page.count('role="img"') == 3
            assert not any(outside in page for outside in ("src=", "href=", "<script", "@import"))

        recipe = {"power": 300, "speed": 900, "hatch": 0.1, "layer": 0.04}
        served.http.post(f"{served.campaign}/adopt", json={"recipe": recipe}).raise_for_status()
        assert rows(fetch("recipe").text)[0]["power (W)"] == "300"


async def test_a_reader_that_dies_costs_only_its_own_file():
    worker = FileWorker()
    with pytest.raises(Invalid, match="too much memory"):
        await worker.run(os._exit, 1)
    assert await worker.run(os.getpid) != os.getpid()


def test_a_progress_bar_shows_only_on_long_work(capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_S", 600)
    with progress.progress_bar(["One", "Two"]) as begin:
        begin("Two")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "DELAY_S", 0.01)
    shown, deadline = "", time.monotonic() + 60
    with progress.progress_bar(["One", "Two"]) as begin:
        begin("Two")
        while "Two" not in shown and time.monotonic() < deadline:
            time.sleep(0.05)
            shown += capsys.readouterr().err
    assert "1/2" in shown
