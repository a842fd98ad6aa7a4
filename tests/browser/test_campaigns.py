"""Making and changing campaigns with no file to edit."""

import pytest
from browser.audit import audit
from playwright.sync_api import expect
from serving import Tablet, quickly

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


@pytest.fixture
def served(chromium, tmp_path):
    with quickly(tmp_path, "manual") as served:
        yield served


def detail(served):
    return served.http.get(f"/api/campaigns/{served.state()['campaign']['id']}").json()


def test_a_preset_and_a_cut_grid_start_the_first_machine(run_command, open_tablet):
    address = run_command()
    person = open_tablet(address)
    audit(person, "Setup", has_machine=False)
    person.follow("Add a machine")
    person.reads("Laser")
    audit(person, "New campaign", has_machine=False)
    person.follow("Laser")
    person.tap("Create")
    expect(person.field("Name of the campaign")).to_be_focused()
    person.fill("Name of the campaign", "3 mm ply")
    person.fill("Name of the machine", "Red laser")
    person.fill("speed: Lowest", "900")
    person.tap("Create")
    expect(person.refusal).to_contain_text("speed")
    person.fill("speed: Lowest", "5")
    person.tick("I have already cut a test grid")
    person.page.reload()
    expect(person.field("speed: Lowest")).to_have_value("5")
    audit(person, "New campaign", has_machine=False)
    person.tap("Create")

    person.fill("Values across", "40 60 80 100")
    person.fill("Values down", "5, 10, 20")
    person.tap("A2", "A3", "A4", "B4")
    audit(person, "Enter a test grid")
    person.tap("Add 12 cells, 4 acceptable")
    person.sees("Ready to make")
    expect(person.page.locator(".bar strong")).to_have_text("Red laser")
    tablet = Tablet(address)
    campaign = detail(tablet)
    assert (campaign["name"], campaign["job"]["settings"]["speed"]["low"]) == ("3 mm ply", 5)
    parts = tablet.get("history")["parts"]
    passed = [(part["planned"]["power"], part["planned"]["speed"]) for part in parts if part["passed"]]
    assert passed == [(60, 5), (80, 5), (100, 5), (100, 10)]

    person.go_to("Setup", "New campaign", "Espresso")
    person.fill("Name of the campaign", "House blend")
    person.tap("Create")
    expect(person.page.locator(".bar strong")).to_have_text("Espresso")
    person.go_to("Setup", "Machines")
    audit(person, "Setup")
    person.follow("Red laser")
    expect(person.page.locator(".bar strong")).to_have_text("Red laser")


def test_a_campaign_is_edited_paused_copied_and_resumed(served, open_tablet):
    served.play(1)
    before = detail(served)
    person = open_tablet(served.address)
    person.go_to("Setup", "Edit")
    person.fill("power: Highest", "300")
    person.tap("Add a list of names")
    person.page.get_by_label("Name", exact=True).fill("Shield gas")
    person.fill("Shield gas: Names", "argon, nitrogen")
    person.field("Shield gas: Today").select_option("argon")
    person.field("Shield gas: In earlier parts").select_option("nitrogen")
    person.tap("More for layer")
    person.tick("layer: One value")
    audit(person, "Edit")
    person.tap("Add a rule")
    person.page.get_by_label("Name", exact=True).last.fill("Line energy")
    person.fill("Line energy: Formula", "power / speed <= 0.4")
    person.tap("Save")
    person.sees("Setup")

    after, expected = detail(served), before["job"]
    gas = after["job"]["settings"].pop("shield_gas")
    assert (gas["label"], gas["choices"], gas["was"]) == ("Shield gas", ["argon", "nitrogen"], "nitrogen")
    expected["settings"]["power"]["high"] = 300
    expected["settings"]["layer"]["shared"] = True
    expected["constraints"] = {"line_energy": "power / speed <= 0.4"}
    assert (after["job"], after["answers"]) == (expected, 1)

    person.tap("Pause")
    person.go_to("Run")
    person.sees("Put the production settings back")
    person.tap("They are back")
    audit(person, "This campaign is paused")
    person.go_to("Setup", "New campaign", before["name"])
    person.fill("Name of the campaign", "Second alloy")
    person.tap("Create")
    person.sees("Ready to make")
    assert detail(served)["job"]["campaign"]["learn_from"] == [before["name"]]

    person.go_to("Setup")
    person.tap(f"Resume {before['name']}")
    expect(person.page.locator(".lines .badge")).to_have_text(["Paused", "Active"])
    audit(person, "Setup")
    assert detail(served)["id"] == before["id"]


def test_names_and_notes_stay_text_on_every_screen(served, open_tablet):
    job = detail(served)["job"]
    job["campaign"]["name"] = MARKUP
    job["settings"]["power"] |= {"label": MARKUP, "unit": MARKUP}
    job["settings"]["gas"] = {"choices": [MARKUP, "</text><b>"], "start": MARKUP}
    job["outcomes"] = {"lab": {"label": MARKUP}}
    job["conditions"] = {"lot": {"start": MARKUP, "label": MARKUP}}
    served.http.post(f"{served.machine}/campaigns", json={"job": job}).raise_for_status()
    Tablet(served.address).play(1)
    person = open_tablet(served.address)
    page = person.page

    def is_text(where="main"):
        expect(page.locator(where).first).to_contain_text(MARKUP)
        assert page.locator("b, img[src=x]").count() == 0

    is_text(".bar")
    for screen in ("Recipe", "Insight", "Files", "Setup"):
        person.go_to(screen)
        is_text()
    person.follow("Edit")
    is_text(".job-name")
    person.go_to("History", "Notes")
    person.fill("A note", MARKUP)
    person.tap("Add the note")
    is_text(".remark")
    person.follow("Parts")
    person.button("Open").last.tap()
    person.fill("Add a note", MARKUP)
    person.submit("Save")
    person.button("Open").last.tap()
    is_text(".sheet .remark")
    person.tap("Close")
    person.go_to("History", "Activity")
    is_text(".lines")
    person.go_to("Files")
    person.choose_file(f"{MARKUP}.csv", f"power,{MARKUP}\n{MARKUP},1\n")
    is_text("h1")
    is_text("select")
    person.go_to("Run")
    is_text(".hints")
