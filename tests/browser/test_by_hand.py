"""A machine with no connection, where every step is a person's, and the kinds of question."""

import re
from contextlib import contextmanager

import pytest
from browser.audit import audit
from playwright.sync_api import expect
from serving import quickly

from dialin.controller.profiles.loading import shipped

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


@pytest.fixture
def hand_set(chromium, tmp_path):
    """Serves the manual profile, with the first value of each key replaced, or the key added to [campaign]."""

    @contextmanager
    def serving(**values):
        text = shipped()["manual"].read_text(encoding="utf-8")
        for key, value in values.items():
            line = f"{key} = {value!r}"
            text, found = re.subn(rf"(?m)^{key} = .*$", line, text, count=1)
            text = text if found else text.replace("[campaign]", f"[campaign]\n{line}")
        (tmp_path / "by-hand.toml").write_text(text, encoding="utf-8")
        with quickly(tmp_path / "data", tmp_path / "by-hand.toml") as served:
            served.until(phase="ready")
            yield served

    return serving


def test_a_person_sets_confirms_starts_stops_and_restores(hand_set, open_tablet):
    with hand_set(confirm=["The bed is clear."]) as served:
        person = open_tablet(served.address)
        person.start()
        person.sees("Set these by hand")
        first = served.state()["step"]
        power = person.page.get_by_label("power: Really set")
        for unreadable in ("", "lots", "1,200"):
            power.fill(unreadable)
            expect(power).to_have_attribute("aria-invalid", "true")
            expect(person.button("They are set")).to_be_disabled()
        power.fill("203,5")
        person.page.reload()
        expect(power).to_have_value("203,5")
        person.tap("They are set")

        expect(person.page.get_by_text("The bed is clear.")).to_be_visible()
        assert served.simulator.starts == 0
        person.tap("Yes, go on")
        audit(person, "Start the machine yourself")
        person.tap("Done")

        person.sees("Set these by hand")
        planned = {setting["name"]: setting["value"] for setting in first["settings"]}
        assert served.get("history")["parts"][0]["actual"] == planned | {"power": 203.5}
        changed = [setting["label"] for setting in served.state()["step"]["settings"] if setting["changed"]]
        assert changed
        expect(person.page.locator(".hand-setting.changed h2")).to_have_text(changed)

        person.tap("They are set", "Yes, go on")
        person.sees("Start the machine yourself")
        person.tap("Stop")
        person.sees("Stop the machine yourself")
        person.tap("It has stopped", "It never started")
        person.sees("more part")
        assert served.records("moved")[-1]["move"] == "not_started"

        person.go_to("Recipe")
        person.tap("Finish", "Finish the campaign")
        person.sees("Put the production settings back")
        expect(person.page.locator(".quantity").first).to_have_text("200 W")
        person.tap("They are back")
        person.sees("This campaign is finished")


@pytest.mark.parametrize(
    ("kind", "taps", "send", "expected"),
    [("best", [0, 2], "Pick", [2]), ("pass", [0, 1, 2, 1], "Pass", [0, 2]), ("ranking", [2, 0], "Send", [2, 0, 1])],
)
def test_taps_become_the_answer(hand_set, open_tablet, kind, taps, send, expected):
    with hand_set(question=kind, size=3, new=3) as served:
        ids = [part["id"] for part in served.question()["parts"]]
        person = open_tablet(served.address)
        codes = person.codes()
        person.pick(*(codes[index] for index in taps))
        audit(person, "")
        person.tap(send)
        served.until(lambda state: state["campaign"]["answers"])
        assert served.records("answered")[0]["parts"] == [ids[index] for index in expected]


def test_typed_numbers_become_the_answer(hand_set, open_tablet):
    with hand_set(question="measure", size=2, new=2) as served:
        first, second = served.question()["parts"]
        person = open_tablet(served.address)
        person.page.get_by_label(f"Number for {first['code']}").fill("99,52")
        expect(person.button("Enter every number")).to_be_disabled()
        audit(person, "Enter a score")
        person.page.get_by_label(f"Number for {second['code']}").fill("0")
        person.tap("Send")
        served.until(lambda state: state["campaign"]["answers"])
        assert served.records("answered")[0]["values"] == {first["id"]: 99.52, second["id"]: 0}


def test_users_text_stays_text(hand_set, open_tablet):
    with hand_set(name=MARKUP, unit=MARKUP[:11], confirm=[MARKUP]) as served:
        person = open_tablet(served.address)
        page = person.page
        expect(page.locator(".bar strong")).to_have_text(MARKUP)
        person.start()
        expect(page.locator(".quantity small").first).to_have_text(MARKUP[:11])
        person.tap("They are set")
        expect(page.locator(".instruction")).to_have_text(MARKUP)
        assert page.locator("b, img[src=x]").count() == 0
