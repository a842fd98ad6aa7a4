"""What every screen must meet, in landscape, in portrait and on a phone."""

from axe_playwright_python.sync_playwright import Axe
from browser.person import PHONE, PORTRAIT, TABLET
from playwright.sync_api import expect

SMALL_TARGETS = """() => [...document.querySelectorAll("button, a, input, select, textarea")]
    .filter((target) => target.checkVisibility() && Math.min(target.offsetWidth, target.offsetHeight) < 48)
    .map((target) => target.outerHTML)"""
TOO_WIDE = """() => [...document.querySelectorAll("html, .screen-body, .screen-actions, .bar, .nav, .sheet")]
    .filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => box.className)"""
STOP_IS_ON_TOP = """() => {
    const stop = document.querySelector(".stop"), { x, y, width, height } = stop.getBoundingClientRect();
    return stop.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""
TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def audit(person, title, has_machine=True):
    person.sees(title)
    page = person.page
    for size in (PORTRAIT, PHONE, TABLET):
        page.set_viewport_size(size)
        page.evaluate(TWO_FRAMES)
        assert (small := page.evaluate(SMALL_TARGETS)) == [], (title, size, small)
        assert (wide := page.evaluate(TOO_WIDE)) == [], (title, size, wide)
        if has_machine:
            expect(person.button("Stop")).to_be_in_viewport(ratio=1)
            assert page.evaluate(STOP_IS_ON_TOP), (title, size)
        if size is not PORTRAIT:  # which has the same words and colours as landscape
            found = Axe().run(page).response["violations"]
            assert not found, (title, size, [(fault["id"], fault["nodes"][0]["html"]) for fault in found])
