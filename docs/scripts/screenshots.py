"""Makes the screenshots in docs/images from the real service, with simulated machines and a simulated operator.

python docs/scripts/screenshots.py [demo] [laser] [by_hand]
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from browser.judging import answer, mark  # noqa: E402
from browser.person import Person  # noqa: E402
from serving import serve  # noqa: E402


def save(person, name, width=960):
    person.page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    picture = Image.open(io.BytesIO(person.page.screenshot())).convert("RGB")
    picture.thumbnail((width, width), Image.Resampling.LANCZOS)
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


def visit(browser, served, answers=0):
    person = Person(browser, served.address, device_scale_factor=1.5)
    for _ in range(answers):
        served.question()
        answer(person, served)
    return person


def demo(browser, data):
    with serve(data, "lpbf") as served:
        person = visit(browser, served, answers=2)
        for _ in range(10):  # until some parts are kept and some are not
            served.question()
            mark(person, served)
            if len(person.picked()) in (2, 3):
                break
            person.send()
        save(person, "tablet", 1400)
        person.send()
        for _ in range(5):
            served.question()
            answer(person, served)
        person.go_to("Insight")
        for drawn in (".best-line", ".map .dots.chosen"):
            person.page.locator(drawn).wait_for(state="attached")
        save(person, "insight")


def laser(browser, data):
    with serve(data, "laser") as served:
        person = visit(browser, served, answers=5)
        person.go_to("Recipe")
        person.reads("Likely fine")
        save(person, "recipe")


def by_hand(browser, data):
    with serve(data, "manual") as served:
        person = visit(browser, served)
        person.start()
        person.tap("They are set", "Done")
        person.page.locator(".hand-setting.changed").first.wait_for()
        save(person, "by-hand")
        person.tap("Stop", "It has stopped")
        person.go_to("Setup", "New campaign", "Laser")
        person.fill("Name of the campaign", "3 mm plywood")
        person.page.get_by_role("heading", level=1).tap()
        save(person, "campaign")


if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for scene in (demo, laser, by_hand):
            if scene.__name__ in sys.argv or len(sys.argv) == 1:
                scene(chromium, Path(folder) / scene.__name__)
