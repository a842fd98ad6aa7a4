"""The simulated operator's eye, with a person's hands on the page."""

from functools import cache

import numpy as np

from dialin.controller.simulation.judge import judge
from dialin.controller.simulation.truth import Truth


def values_of(settings):
    return {setting["name"]: setting["value"] for setting in settings}


def parts_by_code(served, **fields):
    return {part["code"]: part for part in served.get("history")["parts"] if fields.items() <= part.items()}


@cache
def _truth(served):
    return Truth(served.simulator.process, served.profile.job)


def mark(person, served):
    """Taps what the simulated operator thinks of the question on show."""
    codes, parts, state = person.codes(), parts_by_code(served), served.state()
    seen = {code: served.simulator.part(code, parts[code]["actual"] or parts[code]["planned"]) for code in codes}
    kind = state["question"]["kind"]
    said = judge(kind, seen, _truth(served), np.random.default_rng(state["campaign"]["answers"]))
    for code in said["failed"]:
        person.button(f"Enlarge {code}", f"Problem or note for {code}").tap()
        person.submit("Bad settings")
    if said["verdict"] in ("kept", "order"):
        person.pick(*said["parts"])
    elif len(said["failed"]) < len(codes):
        person.tap({"all_bad": "All bad", "skip": "Skip"}[said["verdict"]])


def answer(person, served):
    before = served.state()["campaign"]["answers"]
    mark(person, served)
    person.send()
    served.until(lambda state: state["campaign"]["answers"] > before)


def blind_check(person, served):
    """From the recipe screen to the result of one pair."""
    person.tap("Check it blind", "1 pair")
    person.submit("Begin the check")
    person.reads("Blind check")
    person.make_parts()
    words = person.page.locator("main").inner_text().lower()
    assert [word for word in (*served.profile.job.settings, "recommended", "starting") if word in words.split()] == []
    answer(person, served)
    person.reads("Which was picked")
