"""A shop's work over HTTP, with the real engine."""

import copy
from contextlib import closing

import pytest
from serving import Tablet, journal
from serving import quickly as serve

from dialin.controller.profiles.loading import load, presets, shipped
from dialin.drivers.diagnosis import diagnose


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("shop"), "manual") as served:
        yield served


def from_preset(served, preset, name, grid=None, **rules):
    job = next(found["job"] for found in served.http.get("/api/presets").json() if found["id"] == preset)
    job["campaign"] |= rules
    response = served.http.post("/api/machines", json={"name": name, "job": job, "grid": grid})
    assert response.status_code == 200, response.text
    return closing(Tablet(served.address, response.json()["id"]))


def recipe_of(shown):
    return {setting["name"]: setting["value"] for setting in shown}


def detail(tablet):
    return tablet.http.get(tablet.campaign).json()


def test_a_plate_is_set_up_at_once_judged_in_sets_and_followed_by_the_next_before_the_lab_answers(shop):
    space = presets()["metal-printing"].job.space
    with from_preset(shop, "metal-printing", "Printer 2") as tablet:
        round = tablet.until(phase="ready")["round"]
        plan = tablet.get("plan")["parts"]
        space.check_batch([recipe_of(part["settings"]) for part in plan])
        assert ([part["position"] for part in plan], round["purpose"]) == (list(range(1, 13)), "plate")

        first = f"/api/parts/{plan[0]['id']}"
        refusal = tablet.http.post(f"{first}/recipe", json={"recipe": {"power": 100, "speed": 2000}})
        assert "energy" in refusal.json()["message"]
        wanted = next(
            recipe
            for recipe in space.decode(space.survey)
            if recipe["layer"] == recipe_of(plan[0]["settings"])["layer"] and recipe != recipe_of(plan[0]["settings"])
        )
        tablet.http.post(f"{first}/recipe", json={"recipe": wanted}).raise_for_status()
        tablet.tap("arm")
        assert tablet.post("start", round=round["id"]).json()["code"] == "stale"

        tablet.start()
        step = tablet.until(lambda state: state["step"])["step"]
        assert ([setting["name"] for setting in step["settings"]], len(step["parts"])) == (["layer"], 12)
        tablet.tap("steps", step=step["id"], actual_by_part={plan[0]["code"]: {"power": wanted["power"] + 1}})
        judged, question = set(), tablet.question()
        while question:
            assert (question["purpose"], len(question["parts"]) <= 4) == ("plate", True)
            judged |= {part["id"] for part in question["parts"]}
            tablet.play(1)
            question = tablet.until(lambda state: state["phase"] in ("judging", "ready"))["question"]
        assert judged == {part["id"] for part in plan}

        tomorrow = tablet.state()["round"]
        part = tablet.http.post(first, json={"numbers": {"density": 99.7}, "note": "<b>lab 7</b>"}).json()
        assert (part["actual"], part["measurements"]) == (wanted | {"power": wanted["power"] + 1}, {"density": 99.7})
        assert tablet.state()["round"] == tomorrow | {"outdated": True}
        best = tablet.get("recommendation")["recipes"][0]
        space.check(recipe_of(best["settings"]))
        assert [outcome["name"] for outcome in best["outcomes"]] == ["density"]
        tablet.tap("replan")
        assert tablet.until(phase="ready")["round"]["id"] != tomorrow["id"]


GRID = {
    "across": {"setting": "speed", "values": [6, 10, 16, 25]},
    "down": {"setting": "power", "values": [50, 75, 100]},
}


def test_from_a_marked_test_grid_to_an_adopted_recipe(shop):
    grid = GRID | {"passed": ["A1", "B1", "B2", "C1", "C2", "C3"]}
    with from_preset(shop, "laser-cutting", "Laser 2", grid) as tablet:
        assert tablet.until(phase="ready")["campaign"]["parts"] == 12
        assert tablet.tap("grid", **grid)["campaign"]["parts"] == 12
        (cell,) = tablet.get("history?code=c3")["parts"]
        assert (cell["actual"], cell["measurements"]) == ({"power": 100, "speed": 16, "passes": 1}, {"cut_time": 5})

        view, chart, progress = (tablet.get(name) for name in ("recommendation", "map?x=speed", "progress"))
        recipe = recipe_of(view["recipes"][0]["settings"])
        assert sum(setting["share"] for setting in view["importance"]) == pytest.approx(1)
        assert all(window["low"] <= recipe[window["name"]] <= window["high"] for window in view["recipes"][0]["window"])
        assert len(progress["points"]) == len(chart["points"]) == 12
        assert {len(row) for row in chart["acceptable"]} == {len(chart["x"]["values"])}
        row = chart["acceptable"][len(chart["acceptable"]) // 2]
        assert row[0] > row[-1]

        recipe = {"power": 100, "speed": 14, "passes": 1}
        tablet.tap("check", recipe=recipe, pairs=2)
        for _ in range(2):
            question = tablet.question()
            assert (question["purpose"], tablet.state()["campaign"]["check"]["wins"]) == ("check", None)
            tablet.tap("answers", question=question["id"], verdict="kept", parts=[p["id"] for p in question["parts"]])
        assert tablet.until(phase="checked")["campaign"]["check"]["verdict"] == "better"
        assert tablet.post("adopt", recipe=recipe | {"power": 101}).json()["code"] == "invalid"
        step = tablet.tap("adopt", recipe=recipe, apply=True)["step"]
        assert recipe_of(step["settings"]) == recipe
        assert tablet.tap("steps", step=step["id"])["phase"] == "finished"
        assert any(deed["text"].startswith("adopted power = 100") for deed in tablet.get("activity")["deeds"])


def test_an_unmarked_grid_is_judged_before_anything_is_made_and_skipping_moves_on(shop):
    with from_preset(shop, "laser-cutting", "Laser 3", GRID) as tablet:
        seen = []
        while question := tablet.until(lambda state: state["phase"] in ("judging", "ready"))["question"]:
            seen += [part["code"] for part in question["parts"]]
            tablet.tap("answers", question=question["id"], verdict="skip")
        assert 10 <= len(seen) == len(set(seen))


def test_each_cup_is_compared_with_the_memory_of_the_last(shop):
    with from_preset(shop, "home-espresso", "Kitchen") as tablet:
        tablet.play(1)
        assert tablet.tap("conditions", values={"bean_age": 2})["campaign"]["conditions"][0]["value"] == 2
        assert sorted(part["remembered"] for part in tablet.question()["parts"]) == [False, True]
        assert [part["conditions"]["bean_age"] for part in tablet.get("history")["parts"]] == [7, 7, 2]


def test_by_default_dialin_chooses_the_questions_and_asks_at_most_two_for_each_part(shop):
    with from_preset(shop, "filament-printing", "Prusa") as tablet:
        summary = tablet.play(8)["campaign"]
        assert summary["answers"] <= 2 * summary["parts"]
        question = tablet.question()
        tablet.tap("answers", question=question["id"], verdict="skip")
        assert tablet.until(lambda state: state["phase"] in ("judging", "ready"))["phase"] == "ready"


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"constraints": {"never": "power > 900"}}, "never"),
        ({"settings": {"power": {"low": 9, "high": 1}}}, "swap"),
        ({"settings": {"power": {"low": 1, "high": 9, "start": 10}}}, "start"),
        ({"campaign": {"learn_from": ["3 mm"]}}, "3 mm"),
    ],
)
def test_a_job_that_cannot_work_adds_no_machine(shop, tables, words):
    job = {"settings": {"power": {"low": 1, "high": 9}}} | tables
    refusal = shop.http.post("/api/machines", json={"name": "Never", "job": job})
    assert (refusal.status_code, words in refusal.json()["message"]) == (422, True)
    assert "Never" not in [machine["name"] for machine in shop.http.get("/api/machines").json()]


def test_campaigns_take_turns_at_a_wired_machine_and_all_survive_a_restart(tmp_path):
    def readings():
        findings = served.call(diagnose(served.profile.machine, served.profile.limits))
        return {found.subject: float(found.text.split()[0]) for found in findings if found.subject in start}

    start = load(shipped()["lpbf"]).job.start
    with serve(tmp_path) as served:
        served.play(2)
        first = detail(served)
        job = copy.deepcopy(first["job"])
        job["settings"]["power"] |= {"low": 250}
        job["settings"]["gas"] = {"choices": ["argon", "nitrogen"], "start": "argon"}
        assert served.post("job", job=job, version=7).json()["code"] == "stale"
        assert served.tap("job", job=job, version=1)["version"] == 2
        served.play(1)
        parts = served.get("history")["parts"]
        assert all(part["planned"]["gas"] == "argon" for part in parts if part["round"] <= 2)
        assert all(part["planned"]["power"] >= 250 for part in parts if part["round"] > 2)

        job = copy.deepcopy(first["job"])
        job["campaign"] |= {"name": "Inconel", "learn_from": [first["name"]]}
        too_much = copy.deepcopy(job)
        too_much["settings"]["power"]["high"] = 70_000
        assert "power" in served.post("campaigns", job=too_much).json()["message"]
        assert not served.tap("campaigns", job=job)["armed"]
        assert readings() == pytest.approx(start)
        with closing(Tablet(served.address)) as second, from_preset(served, "edm-cutting", "EDM 2"):
            assert second.get("recommendation")["recipes"]
            second.play(1)
            second.tap("stop")
            adopted = start | {"power": 300}
            assert second.tap("adopt", recipe=adopted, apply=True)["phase"] == "restoring"
            assert (second.tap("arm")["phase"], readings()) == ("finished", pytest.approx(adopted))
        assert served.tap("resume")["campaign"]["id"] == first["id"]
        campaigns = served.http.get(f"{served.machine}/campaigns").json()
        assert [campaign["status"] for campaign in campaigns] == ["running", "finished"]
        assert served.tap("pause")["phase"] in ("paused", "restoring")
    with serve(tmp_path) as served:
        assert (detail(served)["version"], detail(served)["status"]) == (2, "paused")
        assert served.http.get("/api/machines").json()[1]["name"] == "EDM 2"
    assert len(journal(tmp_path, "defined")) == 4
