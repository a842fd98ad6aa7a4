"""The blind check of a recipe against the starting one: both are made afresh, and judged in pairs."""

from dataclasses import dataclass
from typing import Literal

from dialin.controller.campaigns import records, rounds, typed
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Job
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.things import Check, Part
from dialin.controller.errors import Invalid, Refused
from dialin.models import Recipe


@dataclass(frozen=True)
class Score:
    """For the recipe under check. A part that fails loses; where parts pass or not, so does one that does not pass."""

    judged: int
    wins: int
    losses: int
    sound: int  # of its parts, those that were made and that nobody called bad
    verdict: Literal["better", "worse", "unclear"]


def begin(campaign: Campaign, recipe: Recipe, pairs: int) -> list[records.Record]:
    job = campaign.definition
    recipe = typed.allowed(job, recipe)
    if job.start is None or not job.allows(job.start):
        raise Refused("The check needs a starting recipe that is allowed. Edit the campaign, or adopt without a check.")
    if recipe == job.start:
        raise Invalid("That is the starting recipe itself, so there is nothing to check.")
    if (check := campaign.check) and (check.recipe, check.pairs) == (recipe, pairs) and not is_done(check):
        return []
    return [records.CheckBegun(recipe=recipe, against=job.start, pairs=pairs)]


def advance(campaign: Campaign, check: Check) -> list[records.Record]:
    """The next question or round of the check; none once it is done."""
    job = campaign.definition
    kind: Literal["pass", "best"] = "pass" if job.campaign.question == "pass" else "best"
    if pair := _next_pair(check):
        return [rounds.ask(campaign, kind, [part.id for part in pair], "check")]
    at_once = check.pairs if job.campaign.parts_keep else 1
    sides = [
        [recipe] * min(check.pairs - len(_side(check, recipe)), at_once) for recipe in (check.recipe, check.against)
    ]
    if any(check.recipe[name] != check.against[name] for name in job.space.shared):
        sides = [min(filter(None, sides), key=lambda side: len(_side(check, side[0])), default=[])]
    new = [recipe for side in sides for recipe in side]
    return [rounds.plan(campaign, kind, [], new, "check")] if new else []


def is_done(check: Check) -> bool:
    waiting = any(question.state == "open" for question in check.questions)
    made = all(len(_side(check, recipe)) >= check.pairs for recipe in (check.recipe, check.against))
    return made and not waiting and not _next_pair(check)


def score(check: Check, job: Job) -> Score:
    ours = set(_side(check, check.recipe))
    bad = {part for part in check.parts if part.teaches and part.status is PartState.FAILED}
    wins, losses, judged = len(bad - ours), len(bad & ours), 0
    for question in check.questions:
        if (said := question.said) is None:
            continue
        judged += 1
        if said.verdict == "all_bad" or (said.verdict, question.kind) == ("kept", "pass"):
            bad |= {part for part in question.parts if part.id not in said.parts}
        if said.verdict == "kept" and not said.failed and all(part.teaches for part in question.parts):
            kept = [part in ours for part in question.parts if part.id in said.parts]
            lead = _lead_on_goals(check, job) if len(kept) == 2 else 1 if kept[0] else -1
            wins, losses = wins + (lead > 0), losses + (lead < 0)
    sound = len(ours - bad)
    clear = abs(wins - losses) > check.pairs / 2 and (losses > wins or sound == len(ours))
    return Score(judged, wins, losses, sound, "unclear" if not clear else "better" if wins > losses else "worse")


def _lead_on_goals(check: Check, job: Job) -> int:
    """Between two parts that both pass, the computed goals decide, if they agree."""
    ours, theirs = job.computed(check.recipe), job.computed(check.against)
    leads = {
        1 if (ours[name] > theirs[name]) == (job.outcomes[name].goal == "higher") else -1
        for name in ours.keys() & theirs.keys()
        if job.outcomes[name].goal and ours[name] != theirs[name]
    }
    return sum(leads)


def _side(check: Check, recipe: Recipe) -> list[Part]:
    """A mishap does not count, so its part is made again."""
    return [part for part in check.parts if part.planned == recipe and part.teaches]


def _next_pair(check: Check) -> list[Part]:
    used = {part for asked in check.questions if all(part.teaches for part in asked.parts) for part in asked.parts}
    spare = [
        [p for p in _side(check, recipe) if p.at_hand and p not in used] for recipe in (check.recipe, check.against)
    ]
    return [side[0] for side in spare] if all(spare) else []
