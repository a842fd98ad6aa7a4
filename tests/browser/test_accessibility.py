"""Every kind of screen, in landscape, in portrait and on a phone."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from browser.person import PHONE, PORTRAIT, TABLET
from serving import serve

SMALL_TARGETS = """() => [...document.querySelectorAll("button, a, input, select")]
    .filter((target) => Math.min(target.offsetWidth, target.offsetHeight) < 48)
    .map((target) => target.outerHTML)"""
TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll(".screen-body, .screen-actions, .bar")]
    .filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => box.className)"""
TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def check(person, title):
    person.sees(title)
    page = person.page
    for size in (PORTRAIT, PHONE, TABLET):
        page.set_viewport_size(size)
        page.evaluate(TWO_FRAMES)
        assert page.evaluate(SMALL_TARGETS) == [], (title, size)
        assert page.evaluate(TOO_WIDE) == [], (title, size)
        expect(person.button("Stop")).to_be_in_viewport(ratio=1)
        if size is not PORTRAIT:  # which has the same words and colours as landscape
            found = Axe().run(page).response["violations"]
            assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found] == [], (title, size)


def test_the_screens_of_a_campaign(printer, wifi, open_tablet):
    printer.play(2)
    person = open_tablet(wifi.address)
    check(person, "Ready to make")

    codes = person.make_parts()
    person.pick(codes[0])
    person.tap(f"Enlarge {codes[1]}")
    check(person, "would you keep?")
    person.tap("Mishap")
    check(person, "would you keep?")

    person.go_to("Recipe")
    check(person, "so far")
    person.go_to("History")
    check(person, "History")
    person.tap("Parts")
    check(person, "History")

    person.go_to("Run")
    wifi.drop()
    person.tap("Keep", "Stop")
    expect(person.notices).to_contain_text("Stop may not have reached")
    check(person, "Your answer is kept")


def test_the_steps_of_a_person(chromium, tmp_path, open_tablet):
    with serve(tmp_path, "manual") as served:
        served.start()
        person = open_tablet(served.address)
        check(person, "Set these by hand")
        person.tap("They are set")
        check(person, "Start the machine yourself")
        person.tap("Stop", "It has stopped")
        check(person, "made?")


def test_judging_is_blind(printer, open_tablet):
    question = printer.question()
    person = open_tablet(printer.address)
    assert person.codes() == [part["code"] for part in question["parts"]]
    words = person.page.locator("main").inner_text().lower()
    assert [name for name in printer.get("history")["parts"][0]["planned"] if name in words] == []
