"""The records that plan a round and that end one."""

import random
from collections.abc import Sequence

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import QuestionKind, fewest_parts
from dialin.controller.campaigns.lifecycle import Move, PartState
from dialin.models import Recipe

# None of these passes for another in handwriting, or upside down on a coupon.
_LETTERS = "ACEFHJKPRTXY"
_DIGITS = "23478"


def _new_code(taken: set[str], chance: random.Random) -> str:
    """Random, so that a code tells the judge nothing of a part's age. Never all letters, so never a word."""
    extra = 0
    while 2 * len(taken) > len(_LETTERS) ** (2 + extra) * len(_DIGITS):
        extra += 1
    while True:
        code = "".join(map(chance.choice, [_LETTERS, _DIGITS, *[_LETTERS] * (1 + extra)]))
        if code not in taken:
            taken.add(code)
            return code


def _shuffler(campaign: Campaign) -> random.Random:
    """Seeded, so that the same seed and the same answers give the same campaign."""
    return random.Random(f"{campaign.definition.seed} {len(campaign.parts)} {len(campaign.questions)}")


def plan(campaign: Campaign, question: QuestionKind, earlier: Sequence[str], new: Sequence[Recipe]) -> records.Planned:
    for recipe in new:
        campaign.definition.space.check(recipe)
    taken = {part.code for part in campaign.parts.values()}
    chance = _shuffler(campaign)
    shuffled = chance.sample(new, len(new))  # a place in the row must not give away the favourite
    parts = [records.NewPart(id=records.new_id(), code=_new_code(taken, chance), planned=recipe) for recipe in shuffled]
    return records.Planned(round=records.new_id(), question=question, earlier=list(earlier), new=parts)


def close(campaign: Campaign) -> list[records.Record]:
    """End a round whose parts are all settled, with a question if it left something to judge."""
    round = campaign.round
    if round is None or round.unsettled:
        return []
    at_hand = {part.id for part in campaign.at_hand}
    shown = [part.id for part in (*round.earlier, *round.new) if part.id in at_hand]
    closed = records.Closed(round=round.id)
    if len(shown) < fewest_parts(round.question) or (round.new and not any(p.id in at_hand for p in round.new)):
        return [closed]
    _shuffler(campaign).shuffle(shown)
    return [closed, records.Asked(id=records.new_id(), question=round.question, parts=shown)]


def drop_planned(campaign: Campaign) -> list[records.Record]:
    """Give up the parts of this round that were never started."""
    return [records.Moved(part=part.id, move=Move.DROP) for part in campaign.in_state(PartState.PLANNED)]


def drop_disallowed(campaign: Campaign) -> list[records.Record]:
    """Give up the planned parts that the settings no longer allow."""
    dropped: list[records.Record] = []
    for part in campaign.in_state(PartState.PLANNED):
        try:
            campaign.definition.space.check(part.planned)
        except ValueError as error:
            dropped.append(records.Moved(part=part.id, move=Move.DROP, reason=str(error)))
    return dropped


def interrupt(campaign: Campaign, reason: str) -> list[records.Record]:
    """What a stop, a lost link or a restart does to the parts under way."""
    under_way = campaign.in_state(PartState.SETTING, PartState.RUNNING)
    return [records.Moved(part=part.id, move=Move.INTERRUPT, reason=reason) for part in under_way]
