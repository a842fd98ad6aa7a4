"""Four whole working days on the shipped profiles, judged by the simulated operator through the page."""

import csv
import io

from browser.audit import audit
from browser.judging import answer, blind_check, parts_by_code, values_of
from playwright.sync_api import expect
from serving import serve


def test_the_laser_cutter_dials_in_a_new_sheet(chromium, tmp_path, open_tablet):
    with serve(tmp_path, "laser") as served:
        start = served.profile.job.start
        person = open_tablet(served.address)
        person.tap("Arm", "Move")
        audit(person, "Ready to make 5 parts")
        moves = ["home", "right", "back", "origin", "frame"]
        person.tap(*(served.state()["moves"][move] for move in moves), "Close")
        expect(person.notices).to_be_empty()
        expect(person.button("Start")).to_be_enabled()
        audit(person, "Ready to make 5 parts")
        assert [len(served.records(kind)) for kind in ("jogged", "framed")] == [4, 1]
        assert served.simulator.starts == 0

        for row in range(3):
            codes = person.make_parts()
            if not row:
                audit(person, "Which of these 5 are acceptable?")
                assert start in [parts_by_code(served)[code]["planned"] for code in codes]
            answer(person, served)
        assert len(served.records("started")) == 3

        person.go_to("Recipe")
        person.reads("Likely fine from")
        audit(person, "so far")
        recommended = served.get("recommendation")["recipes"][0]
        assert [outcome["source"] for outcome in recommended["outcomes"]] == ["computed"]

        blind_check(person, served)
        audit(person, "")
        person.tap("Adopt")
        audit(person, "")
        person.submit("Adopt it")
        audit(person, "This campaign is finished")
        state = served.state()
        assert values_of(state["campaign"]["adopted"]) == values_of(recommended["settings"])
        assert not state["armed"]
        assert f"{values_of(recommended['settings'])['power']:g}" in person.download("Adopted recipe")


def test_the_metal_printer_builds_a_plate_a_day(chromium, tmp_path, open_tablet):
    old_runs = "Trials 2025\nRun;Leistung (W);Speed (mm/s);Hatch (µm);Density (%);Alloy\n" + "".join(
        f"{run};{150 + 20 * run};{700 + 50 * run};110;{99 + run / 10:.1f};{alloy}\n".replace(".", ",")
        for run, alloy in enumerate(["316L"] * 6 + ["Ti64"] * 2)
    )
    with serve(tmp_path, "lpbf-plate") as served:
        person = open_tablet(served.address)
        page = person.page
        person.go_to("Files")
        person.reads("Round sheet")
        audit(person, "Files")
        person.choose_file("runs.csv", old_runs.replace(";99,3;", ";n.g.;"))
        person.reads("Not ready to import")
        person.field("power (W)").select_option("Leistung (W)")
        person.fill("layer: Value in every run", "0,04")
        person.reads("Row 6:")
        audit(person, "Import runs.csv")
        person.fill("Row numbers", "3-5,7-10")
        person.field("Pick rows by a column").select_option("Alloy")
        person.tap("Import 5 runs")
        person.sees("Imported 5 runs")
        imported = list(parts_by_code(served, source="runs.csv").values())
        assert imported[1]["planned"] == {"power": 170, "speed": 750, "hatch": 0.11, "layer": 0.04}

        person.go_to("Run")
        audit(person, "Ready to make 16 parts")
        person.follow("Settings and files")
        rows = list(csv.DictReader(io.StringIO(person.download("Round as CSV"))))
        audit(person, "The settings of this round")
        with page.expect_popup() as opened:
            person.follow("Round sheet")
        plate = [part["code"] for part in served.state()["round"]["parts"]]
        for code in plate:
            expect(opened.value.locator("body")).to_contain_text(code)
        opened.value.close()
        assert len(rows) == len(plate)

        person.tap(f"Change {plate[1]}")
        person.fill("power", "400")
        person.fill("speed", "400")
        person.tap("Save")
        expect(person.refusal).to_contain_text("energy")
        person.tap("Close")
        person.follow("Back")

        person.start()
        audit(person, "Set these by hand for 16 parts")
        expect(page.locator(".hand-setting h2")).to_contain_text(["layer"])
        judged = set()
        while len(judged) < len(plate):
            codes = person.make_parts()
            assert len(codes) <= 4
            if not judged:
                person.reads("16 parts left to judge")
                audit(person, "")
            judged |= set(codes)
            answer(person, served)
        if served.until(lambda state: state["phase"] != "thinking")["question"]:
            person.tap("Next plate")
            person.submit("Plan the next plate")
        person.sees("Ready to make 16 parts")
        assert len(served.records("started")) == 1

        # Next week, the lab's numbers come for two cubes: one is typed, and one comes as a file.
        first, second = [
            code for code, part in parts_by_code(served).items() if code in plate and part["status"] == "made"
        ][:2]
        person.go_to("History", "Parts")
        person.fill("Find a part", first.lower())
        expect(page.locator("tbody tr")).to_have_count(1)
        person.tap(f"Open {first}")
        person.fill("density", "99,82")
        audit(person, "History")
        person.submit("Save")
        expect(page.locator("tbody")).to_contain_text("99.82")
        person.go_to("Files")
        person.choose_file("lab.csv", f"Part,Density\n{second},98.4\n")
        person.tap("Import new numbers for 1 part")
        person.sees("Imported")
        assert [parts_by_code(served)[code]["measurements"]["density"] for code in (first, second)] == [99.82, 98.4]

        person.go_to("Insight")
        person.field("Up").select_option("Hatch")
        expect(page.get_by_role("img", name="against hatch")).to_be_visible()
        expect(page.get_by_role("img", name="Progress over")).to_be_visible()
        audit(person, "What dialin has learned")
        person.go_to("Recipe")
        person.tap("Adopt")
        person.reads("It has not been checked blind")
        person.submit("Adopt it")
        person.finish_by_hand()
        assert first in person.download("Report")


def test_the_edm_operator_tells_bad_settings_from_bad_luck(chromium, tmp_path, open_tablet):
    with serve(tmp_path, "edm") as served:
        person = open_tablet(served.address)
        page = person.page
        codes = person.make_parts()
        person.tap(f"Enlarge {codes[0]}")
        person.fill("Add a note", "Spool ran out")
        audit(person, "")
        person.submit("Mishap")
        person.tap(f"Enlarge {codes[1]}")
        person.submit("Bad settings")
        person.tap("Each is better in its own way")
        audit(person, "each better in their own way")
        person.send()
        served.until(lambda state: state["campaign"]["answers"])
        parts = parts_by_code(served)
        assert [parts[code]["status"] for code in codes[:2]] == ["mishap", "failed"]
        assert parts[codes[0]]["remarks"][0]["text"] == "Spool ran out"
        assert parts[codes[2]]["measurements"]["cut_time"] > 0

        for _ in range(3):
            person.make_parts()
            answer(person, served)
        parts = parts_by_code(served)
        assert {part["planned"]["flushing"] for part in parts.values()} <= {0.5, 1, 1.5, 2, 3, 4}

        person.go_to("History")
        expect(person.button("Undo")).to_have_count(4)
        audit(person, "History")
        person.button("Undo").nth(2).tap()
        person.submit("Take it back")
        assert [given["undone"] for given in served.get("history")["answers"]] == [False, True, False, False]
        person.follow("Parts")
        person.tap(f"Open {codes[2]}")
        person.tick("Void this part")
        person.submit("Save")
        expect(page.locator("tr.void")).to_contain_text(codes[2])
        audit(person, "History")
        person.follow("Activity")
        person.reads("this computer")
        audit(person, "History")

        person.go_to("Recipe")
        audit(person, "The best trade-offs so far")
        offered = served.get("recommendation")["recipes"]
        expect(page.locator(".recipe")).to_have_count(len(offered))
        person.button("Adopt").last.tap()
        person.submit("Adopt it")
        person.finish_by_hand()
        assert values_of(served.state()["campaign"]["adopted"]) == values_of(offered[-1]["settings"])


def test_the_espresso_roaster_tastes_fresh_cups_as_the_beans_age(chromium, tmp_path, open_tablet):
    with serve(tmp_path, "coffee") as served:
        person = open_tablet(served.address)
        page = person.page
        audit(person, "Ready to make")
        person.tap("Change today's conditions")
        person.fill("Days since roasting", "21")
        person.submit("Save")
        person.reads("21")

        person.start()
        audit(person, "Set these by hand")
        step = served.state()["step"]
        assert (
            {"dose", "bean"}
            <= values_of(step["settings"]).keys() - {"temperature"}
            == values_of(step["settings"]).keys()
        )
        person.fill("dose: Really set", "18,3")
        first = person.make_parts()
        audit(person, "")
        cup = parts_by_code(served)[step["part"]]
        assert (cup["actual"]["dose"], list(cup["conditions"].values())) == (18.3, [21])
        assert cup["planned"]["dose"] != 18.3
        answer(person, served)

        second = person.make_parts()
        assert not set(first) & set(second)
        person.tap(f"Problem or note for {second[0]}")
        person.tick("I no longer have it")
        person.tap("Close", "Can't tell them apart")
        person.send()
        served.until(lambda state: state["campaign"]["answers"] == 2)
        assert served.records("answered")[-1]["from_memory"]

        person.go_to("History", "Parts")
        person.tap(f"Open {second[1]}")
        person.fill("dose", "17.9")
        person.submit("Save")
        expect(page.get_by_role("row", name=second[1])).to_contain_text("17.9planned")
        person.follow("Notes")
        person.fill("A note on this campaign", "New burrs fitted")
        person.tap("Add the note")
        expect(page.locator(".remark")).to_have_text("New burrs fitted")
        audit(person, "History")

        person.go_to("Insight")
        person.field("Across").select_option("Bean")
        expect(page.locator(".map svg")).to_contain_text("Kenya")
        person.tap("How unsure")
        audit(person, "What dialin has learned")
        person.go_to("Recipe")
        audit(person, "so far")
        person.tap("Adopt")
        person.submit("Adopt it")
        person.finish_by_hand()
        person.go_to("Files")
        assert "18.3" in person.download("Export as CSV")
