"""What to ask the engine for, and what its proposal then means for the campaign."""

from collections.abc import Collection
from dataclasses import dataclass

from dialin.controller.campaigns import records, rounds
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import QuestionKind
from dialin.controller.campaigns.things import Part, Round
from dialin.models import Recipe


@dataclass(frozen=True)
class Want:
    review: list[str]  # parts to judge in small sets first, for as long as that pays
    at_hand: list[str]  # parts that may stand beside new ones
    must_make: bool


@dataclass(frozen=True)
class Proposed:
    question: QuestionKind
    earlier: list[str]
    new: list[Recipe]
    reviewing: bool = False


def want(campaign: Campaign) -> Want:
    return Want(_ids(_to_review(campaign)), _ids(_to_compare(campaign)), campaign.wants_parts)


def follow(
    campaign: Campaign, proposed: Proposed, by_hand: Collection[str], last: Recipe | None, reported: Collection[str]
) -> records.Record:
    rules = campaign.definition.campaign
    kind, earlier, new = proposed.question, proposed.earlier, proposed.new
    if not new:
        return rounds.ask(campaign, kind, earlier, "plate" if proposed.reviewing else "trial", reported=reported)
    if rules.plate:
        return rounds.plan(campaign, kind, [], new, "plate", by_hand, last)
    return rounds.plan(campaign, kind, earlier, new, "trial", by_hand, last)


def _ids(parts: list[Part]) -> list[str]:
    return [part.id for part in parts]


def _to_review(campaign: Campaign) -> list[Part]:
    review = campaign.review
    if review is None or len(review.questions) >= len(review.parts) or not any(p.at_hand for p in review.parts):
        return []
    # Or the same set would come straight back.
    declined = [asked for asked in review.questions if asked.said is None or asked.said.verdict == "skip"]
    skipped = {part for asked in declined for part in asked.parts}
    parts = campaign.parts.values() if campaign.definition.campaign.parts_keep else review.parts
    return [part for part in parts if part.at_hand and part not in skipped]


def _to_compare(campaign: Campaign) -> list[Part]:
    job = campaign.definition
    if job.campaign.parts_keep:
        return [part for part in campaign.parts.values() if part.at_hand]
    if job.campaign.from_memory:
        latest = next((lesson.new for lesson in reversed(campaign.lessons) if isinstance(lesson, Round)), [])
        return [part for part in latest if part.at_hand]
    return []  # the engine may ask for an old recipe again, to compare with
