"""Makes the pictures in docs/images from the real service, on simulated machines.

python docs/scripts/screenshots.py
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

from browser.person import Person  # noqa: E402
from serving import serve  # noqa: E402


def save(person, name, width):
    person.page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    picture = Image.open(io.BytesIO(person.page.screenshot())).convert("RGB")
    picture.thumbnail((width, width), Image.Resampling.LANCZOS)
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


def demo(browser, data):
    with serve(data, "lpbf") as served:
        served.play(3)
        served.question()
        person = Person(browser, served.address, device_scale_factor=2)
        person.pick(person.codes()[1])
        save(person, "tablet", 1400)


if __name__ == "__main__":
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        demo(browser, Path(folder) / "demo")
