"""The rules that keep a machine safe, counted at the simulator."""

import sqlite3
from contextlib import closing

import pytest
from serving import journal
from serving import quickly as serve

from dialin.controller.inference import jobs
from dialin.controller.profiles.loading import load, shipped
from dialin.drivers.diagnosis import diagnose
from dialin.drivers.simulators.base import Fault

SLOW = 1e-3  # a speed at which no part ever ends


def edited(tmp_path, name, old, new):
    text = shipped()[name].read_text(encoding="utf-8")
    assert old in text
    (tmp_path / f"{name}.toml").write_text(text.replace(old, new), encoding="utf-8")
    return tmp_path / f"{name}.toml"


def readings(served):
    findings = served.call(diagnose(served.profile.machine, served.profile.limits))
    return {finding.subject: finding.text for finding in findings if finding.subject in served.profile.limits}


def until_running(served):
    state = served.start()
    served.until(lambda _: served.simulator.running)
    return state["round"]


def test_nothing_runs_until_armed_and_started_and_a_start_counts_once(tmp_path):
    with serve(tmp_path) as served:
        production = readings(served)
        round = served.until(phase="ready", connected=True)["round"]
        assert served.post("start", round=round["id"]).json()["message"] == "Arm the machine first."
        served.tap("arm")
        assert served.post("start", round="another").json()["code"] == "stale"
        assert (served.simulator.starts, readings(served)) == (0, production)

        served.tap("start", round=round["id"])
        served.tap("start", round=round["id"])
        served.play(1)
        served.until(phase="ready")
        assert served.tap("start", round=round["id"])["phase"] == "ready"  # a late repeat
        assert served.simulator.starts == len(round["parts"])

        parts = [part for part in served.get("history")["parts"] if part["status"] == "made"]
        assert served.profile.job.start in [part["planned"] for part in parts]
        assert all(part["actual"] == pytest.approx(part["planned"]) for part in parts)
        assert all(part["measurements"]["build_time"] > 0 for part in parts)
        for recipe in served.get("recommendation")["recipes"]:
            served.profile.job.space.check({setting["name"]: setting["value"] for setting in recipe["settings"]})
        assert {r["actor"] for r in served.records() if r["kind"] in ("armed", "started", "answered")} == {
            "this computer"
        }


def test_stop_disarms_and_a_person_says_what_became_of_the_part(tmp_path):
    with serve(tmp_path, speed=SLOW) as served:
        round = until_running(served)
        assert served.post("finish").json()["code"] == "refused"
        assert not served.tap("stop")["armed"]
        assert not served.simulator.running
        step = served.until(lambda state: state["step"])["step"]
        assert (step["kind"], step["part"]) == ("outcome", round["parts"][0]["code"])
        assert served.post("steps", step=step["id"], reply="done").json()["code"] == "invalid"
        for _ in range(2):
            served.tap("steps", step=step["id"], reply="mishap")
        served.tap("arm")
        state = served.tap("start", round=round["id"])  # the first tap again, held up on the way
        assert (state["phase"], state["round"]["parts"][0]["status"], served.simulator.starts) == ("ready", "mishap", 1)


def test_stop_works_with_a_locked_journal(tmp_path):
    with serve(tmp_path, speed=SLOW) as served:
        until_running(served)
        with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as other:
            other.execute("BEGIN EXCLUSIVE")
            assert not served.tap("stop")["armed"]
            assert not served.simulator.running
        served.until(lambda state: state["step"])


def test_a_lost_link_stops_the_machine_and_nothing_resumes(tmp_path):
    with serve(tmp_path, speed=SLOW) as served:
        until_running(served)
        served.call(served.simulator.inject(Fault.DROP))
        state = served.until(lambda state: state["step"] and state["step"]["kind"] == "outcome", connected=True)
        assert (state["armed"], served.simulator.running, served.simulator.starts) == (False, False, 1)


def test_a_setting_that_does_not_read_back_starts_nothing(tmp_path):
    with serve(tmp_path) as served:
        served.until(phase="ready", connected=True)
        served.call(served.simulator.inject(Fault.CLAMP))
        served.start()
        assert "but the machine reports" in served.until(lambda state: state["notice"], phase="ready")["notice"]
        assert served.simulator.starts == 0
        served.simulator.clear()
        assert served.play(1)["notice"] is None


def test_finishing_puts_the_production_settings_back_but_only_when_armed(tmp_path):
    with serve(tmp_path) as served:
        production = readings(served)
        served.play(2)
        served.tap("stop")
        assert served.tap("finish")["phase"] == "restoring"
        assert readings(served) != production
        state = served.tap("arm")
        assert (state["phase"], state["armed"], readings(served)) == ("finished", False, production)
        served.tap("resume")
        served.play(1)
        assert (served.tap("finish")["phase"], readings(served)) == ("finished", production)


def test_a_restart_carries_on_from_the_chains_and_does_without_damaged_ones(tmp_path, monkeypatch):
    given, rebuild = [], jobs._rebuild
    monkeypatch.setattr(jobs, "_rebuild", lambda evidence, chains: given.append(chains) or rebuild(evidence, chains))
    with serve(tmp_path) as served:
        served.play(2)
        served.until(lambda state: state["phase"] in ("ready", "judging"))
    (file,) = (tmp_path / "chains").iterdir()
    for kept in (file.read_bytes(), file.read_bytes()[:100]):
        file.write_bytes(kept)
        given.clear()
        jobs._fits.clear()  # as in a new worker
        with serve(tmp_path) as served:
            served.play(1)
            served.until(lambda state: state["phase"] in ("ready", "judging"))
        assert given[0] == kept
        assert len(file.read_bytes()) > len(kept)


def test_after_an_undo_the_chains_carry_on_from_before_that_answer(tmp_path, monkeypatch):
    given, propose = [], jobs.propose
    monkeypatch.setattr(jobs, "propose", lambda *arguments: given.append(arguments[1]) or propose(*arguments))
    with serve(tmp_path) as served:
        served.play(3)
        state = served.until(lambda state: state["phase"] in ("ready", "judging"))
        before = list(given)
        served.tap("undo", answer=state["campaign"]["last_answer"])
        served.play(1)
        served.until(lambda state: state["phase"] in ("ready", "judging"))
    assert before[-1] != before[-2]
    assert given[len(before) :] == before[-1:]


def test_a_restart_carries_on_disarmed_and_an_edit_makes_a_new_version(tmp_path):
    with serve(tmp_path) as served:
        served.play(1)
        question, history = served.question(), served.get("history")
    with serve(tmp_path, edited(tmp_path, "lpbf", "high = 400", "high = 250")) as served:
        state = served.state()
        assert (state["armed"], state["question"], served.get("history")) == (False, question, history)
        served.play(2)
    assert [record["settings_version"] for record in journal(tmp_path, "answered")] == [1, 2, 2]
    later = [part for record in journal(tmp_path, "planned")[2:] for part in record["new"]]
    assert later
    assert all(part["planned"]["power"] <= 250 for part in later)

    with serve(tmp_path, edited(tmp_path, "lpbf", "316L cubes", "Inconel")) as served:
        assert served.state()["campaign"]["answers"] == 0
        assert len(served.http.get(f"/api/campaigns/{state['campaign']['id']}/history").json()["answers"]) == 3


def test_an_unattended_machine_still_waits_to_be_armed(tmp_path):
    with serve(tmp_path, edited(tmp_path, "lpbf", "\n[machine]\n", "\nunattended = true\n[machine]\n")) as served:
        served.until(phase="ready", connected=True)
        assert served.simulator.starts == 0
        served.tap("arm")
        served.until(lambda _: served.simulator.starts)
        assert served.records("started")[0]["actor"] == "unattended"


def test_a_person_sets_starts_stops_and_restores_a_manual_machine(tmp_path):
    with serve(tmp_path, "manual") as served:
        served.start()
        step = served.until(lambda state: state["step"])["step"]
        planned = {setting["name"]: setting["value"] for setting in step["settings"]}
        assert (step["kind"], planned.keys()) == ("set", load(shipped()["manual"]).job.settings.keys())
        for actual in ({"power": "high"}, {"power": 2030}, {"dose": 18}):
            assert served.post("steps", step=step["id"], actual=actual).json()["code"] == "invalid"
        served.tap("steps", step=step["id"], actual={"power": 203})
        served.play(1)
        part = next(part for part in served.get("history")["parts"] if part["code"] == step["part"])
        assert (part["planned"], part["actual"]) == (planned, planned | {"power": 203})

        step = served.tap("stop")["step"]
        assert (step["kind"], served.post("arm").status_code) == ("stop", 409)
        served.tap("steps", step=step["id"])
        step = served.tap("finish")["step"]
        assert {setting["name"]: setting["value"] for setting in step["settings"]} == served.profile.job.start
        assert served.tap("steps", step=step["id"])["phase"] == "finished"


def test_one_start_cuts_the_row_after_framing(tmp_path):
    with serve(tmp_path, "laser") as served:
        round = served.until(phase="ready", connected=True)["round"]
        assert served.post("frame", round=round["id"]).json()["code"] == "refused"
        served.tap("arm")
        assert served.post("frame", round=round["id"], move="fire").json()["code"] == "invalid"
        for move in ("right", "origin", "frame"):
            assert move in served.tap("frame", round=round["id"], move=move)["moves"]
        assert served.simulator.starts == 0
        served.question()
        starts = [record for record in served.records("moved") if record["move"] == "start"]
        assert (len(starts), len({record["time"] for record in starts})) == (len(round["parts"]), 1)
