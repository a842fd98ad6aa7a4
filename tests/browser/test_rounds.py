"""The whole loop on a tablet, against the real service and simulator."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from browser.audit import audit
from playwright.sync_api import expect
from serving import quickly, serve


def codes_by_id(served):
    return {part["id"]: part["code"] for round in served.records("planned") for part in round["new"]}


@pytest.fixture
def with_workers(chromium, tmp_path):
    with serve(tmp_path, "lpbf") as served:
        served.until(phase="ready")
        yield served


def test_three_rounds_with_a_reload_and_an_undo(with_workers, open_tablet):
    printer = with_workers
    person = open_tablet(printer.address)
    person.sees("Ready to make")
    expect(person.button("Start")).to_be_disabled()
    assert printer.simulator.starts == 0

    first = person.make_parts()
    person.pick(first[0], first[1])
    person.tap("Keep")

    second = person.make_parts()
    person.pick(second[1])
    person.page.reload()
    assert (person.codes(), person.picked()) == (second, [second[1]])
    person.tap("Keep")

    person.sees("Ready to make")
    person.tap("Undo")
    assert (person.codes(), person.picked()) == (second, [])
    person.pick(second[0])
    person.tap("Keep")

    third = person.make_parts()
    person.pick(third[-1])
    person.tap("Keep")
    person.sees("Ready to make")

    code = codes_by_id(printer)
    asked, answered = printer.records("asked"), printer.records("answered")
    assert [[code[id] for id in question["parts"]] for question in asked] == [first, second, third]
    assert [(answer["question"], [code[id] for id in answer["parts"]]) for answer in answered] == [
        (asked[0]["id"], first[:2]),
        (asked[1]["id"], [second[1]]),
        (asked[1]["id"], [second[0]]),
        (asked[2]["id"], [third[-1]]),
    ]
    assert [undo["answer"] for undo in printer.records("undone")] == [answered[1]["id"]]
    started = [move["part"] for move in printer.records("moved") if move["move"] == "start"]
    assert len(started) == len(set(started)) == printer.simulator.starts
    assert {code[id] for id in started} >= {*first, *second, *third}

    person.go_to("History")
    rows = person.page.locator(".answers li")
    expect(rows).to_contain_text([f"Kept {third[-1]}", f"Kept {second[0]}", "Undone", f"{first[0]} and {first[1]}"])

    person.go_to("Recipe")
    best = printer.get("recommendation")["recipes"][0]["settings"]
    shown = person.page.locator(".recipe").first.locator(".quantity")
    expect(shown).to_have_text([f"{setting['value']:g} {setting['unit']}" for setting in best])

    person.tap("Finish", "Finish the campaign")
    person.sees("This campaign is finished")
    assert [record["kind"] for record in printer.records()][-3:] == ["finished", "restored", "disarmed"]


def test_the_last_recipe_shows_but_cannot_be_adopted_until_the_engine_has_caught_up(chromium, tmp_path, open_tablet):
    worker, free = ThreadPoolExecutor(1), threading.Event()
    with serve(tmp_path, "lpbf", make_pool=lambda: worker) as printer:
        printer.play(1)
        printer.question()
        last = printer.get("recommendation")["recipes"][0]["settings"]
        worker.submit(free.wait, 120)
        printer.play(1)

        person = open_tablet(printer.address)
        person.go_to("Recipe")
        person.reads("Taking in the latest changes")
        shown = person.page.locator(".recipe").first.locator(".quantity")
        expect(shown).to_have_text([f"{setting['value']:g} {setting['unit']}" for setting in last])
        expect(person.button("Adopt").first).to_be_disabled()

        free.set()
        expect(person.button("Adopt").first).to_be_enabled()
        best = printer.get("recommendation")["recipes"][0]["settings"]
        expect(shown).to_have_text([f"{setting['value']:g} {setting['unit']}" for setting in best])
        person.reads("2 answers")


def test_judging_is_blind(printer, open_tablet):
    question = printer.question()
    person = open_tablet(printer.address)
    assert person.codes() == [part["code"] for part in question["parts"]]
    words = person.page.locator("main").inner_text().lower()
    assert [name for name in printer.profile.job.settings if name in words] == []


def test_a_double_tap_counts_once_and_never_lands_on_the_next_button(printer, open_tablet):
    person = open_tablet(printer.address)
    person.button("Arm").dblclick(delay=60)
    expect(person.button("Start")).to_be_enabled()
    assert printer.records("started") == []

    codes = person.make_parts()
    person.button(f"Part {codes[0]}").dblclick()
    assert person.picked() == codes[:1]

    # Start comes up where Keep was. Tap it in the very frame in which it appears.
    person.page.evaluate("""() => new MutationObserver((_, observer) => {
        const start = document.querySelector(".button.go");
        if (!start) return;
        observer.disconnect();
        const { x, y, width, height } = start.getBoundingClientRect();
        window.tapHitStart = start.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }).observe(document.body, { childList: true, subtree: true })""")
    person.button("Keep").dblclick()
    person.sees("Ready to make")
    assert person.page.evaluate("window.tapHitStart") is False
    assert len(printer.records("answered")) == 1


def test_the_special_answers_and_spoilt_parts_reach_the_journal(printer, open_tablet):
    person = open_tablet(printer.address)
    codes = person.make_parts()
    code = codes_by_id(printer)

    def sent_and_undone():
        person.sees("Ready to make")
        answer = printer.records("answered")[-1]
        person.tap("Undo")
        return answer["verdict"], *([code[id] for id in answer[key]] for key in ("parts", "failed", "mishap"))

    person.tap("Can't tell them apart")
    person.pick(codes[0])
    person.tap("Send")
    assert sent_and_undone() == ("tied", codes[1:], [], [])

    person.pick(codes[0], codes[2])
    person.tap("Each is better in its own way", "Send")
    assert sent_and_undone() == ("trade_off", [codes[0], codes[2]], [], [])

    person.pick(codes[0])
    person.tap("All bad", "Send")
    assert sent_and_undone() == ("all_bad", [], [], [])

    person.tap("Skip", "Skip these")
    assert sent_and_undone() == ("skip", [], [], [])

    person.pick(codes[0], codes[1])
    person.tap(f"Enlarge {codes[1]}", "Bad settings", f"Enlarge {codes[2]}", "Mishap", "Keep")
    assert sent_and_undone() == ("kept", [codes[0]], [codes[1]], [codes[2]])


def test_stop_works_over_an_open_sheet_and_a_stopped_part_is_asked_about(chromium, tmp_path, open_tablet):
    with quickly(tmp_path, "lpbf", speed=0.001) as slow:
        slow.until(phase="ready")
        person = open_tablet(slow.address)
        person.tap("Arm")
        person.go_to("Recipe")
        person.tap("Finish", "Stop", "Close")
        expect(person.lamp).to_have_text("Disarmed")

        person.go_to("Run")
        person.start()
        state = slow.until(lambda _: slow.simulator.running)
        code = state["round"]["parts"][0]["code"]
        audit(person, f"Making part {code}")
        person.tap("Stop")
        audit(person, f"Was part {code} made?")
        assert not slow.simulator.running

        person.tap("Mishap")
        person.sees("more part")
        expect(person.button("Start")).to_be_disabled()
        assert [move["move"] for move in slow.records("moved")] == ["set", "start", "interrupt", "spoil"]
        assert slow.simulator.starts == 1
