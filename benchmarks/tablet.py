"""How soon a tap shows, and how soon each view opens on a large campaign, in Chromium against the real service.

    python benchmarks/tablet.py [--parts 1000] [--repeats 10] [--slowdown 4]

Times are taken in the page, from the tap to the frame after the one that shows the result. Each view is opened just
after a new answer, and counts as open only once it has taken that answer in.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from browser.person import Person
from serving import serve

# The address of each view, and what is there only once it has been drawn in full.
VIEWS = {
    "run": [".part"],
    "recipe": [".recipe-setting"],
    "insight": [".best-line", ".shares", ".map .chosen"],
    "history/answers": [".answers li"],
    "history/parts": [".history-part"],
    "history/activity": [".card.lines:not(.answers) li"],
    "files": ["a[href$='export.csv']", ".lines li"],
    "setup": [".lines h2"],
}

WATCH = """(selectors) => {
    window.took = new Promise((done) => {
        let began = performance.now();
        addEventListener("pointerdown", (event) => (began = event.timeStamp), { once: true, capture: true });
        const shown = (selector) => document.querySelector(selector);
        const look = () => selectors.every(shown) && !shown("[aria-busy=true]")
            ? requestAnimationFrame(() => done(performance.now() - began))
            : requestAnimationFrame(look);
        requestAnimationFrame(look);
    });
}"""


def timed(page, selectors, action):
    page.evaluate(WATCH, selectors)
    action()
    return page.evaluate("window.took")


def import_runs(served, parts):
    space, rng = served.profile.job.space, np.random.default_rng(0)
    lines = [",".join([*space.settings, "density"])]
    for recipe in space.decode(space.snap(rng.random((parts, len(space))))):
        energy = recipe["power"] / (recipe["speed"] * recipe["hatch"] * recipe["layer"])
        density = 99.9 - np.log(energy / 65) ** 2 + rng.normal(0, 0.05)
        lines.append(",".join(f"{value:g}" for value in (*recipe.values(), density)))
    address, raw = f"{served.campaign}/import?name=runs.csv", {"Content-Type": "application/octet-stream"}
    served.http.post(address, content="\n".join(lines), headers=raw).raise_for_status()


def measure(person, served, repeats):
    page, times = person.page, defaultdict(list)
    for repeat in range(repeats):
        served.question()
        page.evaluate("location.hash = 'run'")
        codes = person.codes()
        page.locator(".scene:not(.settling)").wait_for()
        times["tap: a part"].append(timed(page, [".part.picked"], lambda: person.pick(codes[0])))  # noqa: B023
        person.pick(*codes[1:] if served.state()["question"]["kind"] == "ranking" else [])
        page.evaluate("document.querySelector('.scene > .screen').classList.add('asked')")
        times["tap: send"].append(timed(page, [".scene:not(:has(.asked))"], page.locator(".send").tap))
        served.until(lambda state: state["campaign"]["answers"] > repeat + 1)  # noqa: B023
        served.question()
        # These two share the engine's work, so they take turns.
        for view in [view for view in VIEWS if view != ("insight" if repeat % 2 else "recipe")]:
            page.evaluate("location.hash = 'setup/devices'")
            person.reads("Only this computer")
            times[f"view: {view}"].append(timed(page, VIEWS[view], lambda: page.evaluate(f"location.hash = '{view}'")))  # noqa: B023
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--slowdown", type=float, default=1, help="of the browser's processor, as on a cheap tablet")
    args = parser.parse_args()
    expect.set_options(timeout=120_000)

    with tempfile.TemporaryDirectory() as data, serve(data, "lpbf-plate") as served, sync_playwright() as playwright:
        import_runs(served, args.parts)
        served.play(1)
        person = Person(playwright.chromium.launch(executable_path=shutil.which("chromium")), served.address)
        person.page.context.new_cdp_session(person.page).send("Emulation.setCPUThrottlingRate", {"rate": args.slowdown})
        times = measure(person, served, args.repeats)
        print(f"{served.state()['campaign']['parts']} parts")
    print(f"{'':24}{'median ms':>10}{'worst ms':>10}{'target ms':>10}")
    for name, taken in times.items():
        print(f"{name:24}{statistics.median(taken):10.0f}{max(taken):10.0f}{100 if 'tap' in name else 1000:10}")


if __name__ == "__main__":
    main()
