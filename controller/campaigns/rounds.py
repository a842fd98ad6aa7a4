"""The records that plan a round and that end one."""

import random
from collections.abc import Collection, Sequence

from dialin.controller.campaigns import records, typed
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.changeovers import with_few_changeovers
from dialin.controller.campaigns.definition import QuestionKind, fewest_parts
from dialin.controller.campaigns.lifecycle import Move, PartState
from dialin.controller.campaigns.things import Part
from dialin.controller.errors import Invalid, Refused
from dialin.models import Recipe

RESTARTED = "dialin was restarted while this part was under way."

# None of these passes for another in handwriting, or upside down on a coupon.
_LETTERS = "ACEFHJKPRTXY"
_DIGITS = "23478"


def new_code(taken: set[str], chance: random.Random) -> str:
    """Random, so that a code tells the judge nothing of a part's age. Never all letters, so never a word."""
    extra = 0
    while 2 * len(taken) > len(_LETTERS) ** (2 + extra) * len(_DIGITS):
        extra += 1
    while True:
        code = "".join(map(chance.choice, [_LETTERS, _DIGITS, *[_LETTERS] * (1 + extra)]))
        if code not in taken:
            taken.add(code)
            return code


def shuffler(campaign: Campaign) -> random.Random:
    """Seeded, so that the same seed and the same answers give the same campaign."""
    return random.Random(f"{campaign.definition.seed} {len(campaign.parts)} {len(campaign.questions)}")


def plan(
    campaign: Campaign,
    question: QuestionKind,
    earlier: Sequence[str],
    new: Sequence[Recipe],
    purpose: records.Purpose = "trial",
    by_hand: Collection[str] = (),
    last: Recipe | None = None,
) -> records.Planned:
    """`by_hand` names the settings that a person changes between parts, and `last` says how they stand."""
    campaign.definition.space.check_batch(new)
    taken = {part.code for part in campaign.parts.values()}
    chance = shuffler(campaign)
    shuffled = chance.sample(new, len(new))  # a place in the row must not give away the favourite
    parts = [
        records.NewPart(id=records.new_id(), code=new_code(taken, chance), planned=recipe)
        for recipe in with_few_changeovers(shuffled, by_hand, last)
    ]
    return records.Planned(round=records.new_id(), question=question, earlier=list(earlier), new=parts, purpose=purpose)


def edit(campaign: Campaign, part: Part, changes: Recipe) -> list[records.Record]:
    """Change a planned part by hand, and with it the shared settings of the others."""
    round, space = campaign.round, campaign.definition.space
    if round is None or round.abandoned or part.state is not PartState.PLANNED:
        raise Refused(f"Part {part.code} is no longer only planned. If it was made, correct its actual values instead.")
    if round.purpose == "check":
        raise Refused("The parts of the blind check cannot be changed.")
    recipe = typed.allowed(campaign.definition, part.planned | changes)
    shared = {name: recipe[name] for name in space.shared if recipe[name] != part.planned[name]}
    planned = campaign.in_state(PartState.PLANNED)
    if shared and any(other.state not in (PartState.PLANNED, PartState.DROPPED) for other in round.new):
        raise Refused(f"{next(iter(shared))} is shared with parts of this round that were started already.")
    recipes = {other.id: recipe if other is part else other.planned | shared for other in planned}
    try:
        space.check_batch(list(recipes.values()))
    except ValueError as error:
        raise Invalid(f"The other parts of this round share that setting, and then {error}.") from error
    changed = {id: recipe for id, recipe in recipes.items() if recipe != campaign.parts[id].planned}
    return [records.Edited(recipes=changed)] if changed else []


def ask(
    campaign: Campaign,
    kind: QuestionKind,
    parts: Sequence[str],
    purpose: records.Purpose,
    remembered: Sequence[str] = (),
    reported: Collection[str] = (),
) -> records.Asked:
    """`reported` names the numbers that the machine gives, which nobody need type."""
    outcomes = campaign.definition.outcomes
    to_type = [name for name, table in outcomes.items() if not table.formula and name not in reported]
    return records.Asked(
        id=records.new_id(),
        question=kind,
        parts=shuffler(campaign).sample(parts, len(parts)),
        purpose=purpose,
        remembered=list(remembered),
        outcome=to_type[0] if to_type and kind == "measure" else None,
    )


def close(campaign: Campaign, reported: Collection[str] = ()) -> list[records.Record]:
    """End a round whose parts are all settled, with a question if it left something to judge."""
    round = campaign.round
    if round is None or round.unsettled:
        return []
    closed = records.Closed(round=round.id)
    new, earlier = ([part.id for part in parts if part.at_hand] for parts in (round.new, round.earlier))
    if round.purpose != "trial" or not new or len(new + earlier) < fewest_parts(round.question):
        return [closed]
    remembered = [] if campaign.definition.campaign.parts_keep else earlier
    return [closed, ask(campaign, round.question, earlier + new, "trial", remembered, reported)]


def drop_abandoned(campaign: Campaign) -> list[records.Record]:
    planned = campaign.in_state(PartState.PLANNED) if campaign.round and campaign.round.abandoned else []
    return [records.Moved(part=part.id, move=Move.DROP) for part in planned]


def interrupt(campaign: Campaign, reason: str) -> list[records.Record]:
    """What a stop, a lost link or a restart does to the parts under way."""
    under_way = campaign.in_state(PartState.SETTING, PartState.RUNNING)
    return [records.Moved(part=part.id, move=Move.INTERRUPT, reason=reason) for part in under_way]
