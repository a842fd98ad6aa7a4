"""What has happened in a campaign, as the API shows it."""

from collections.abc import Sequence
from typing import TypeVar

from dialin.controller.api import schemas, views
from dialin.controller.campaigns import wording
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.things import Answer, Part
from dialin.controller.service.station import Station

Item = TypeVar("Item")


def history(station: Station | None, campaign: Campaign, limit: int, offset: int, code: str) -> schemas.History:
    job, code = campaign.definition, code.strip().casefold()
    found = [part for part in campaign.parts.values() if not campaign.is_dropped(part)]
    answers = list(campaign.answers.values())
    if code:
        found = [part for part in found if part.code.casefold().startswith(code)]
        wanted = set(found)
        answers = [answer for answer in answers if not wanted.isdisjoint(answer.question.parts)]
    return schemas.History(
        units=job.units,
        parts=parts(station, campaign, _page(found, limit, offset)),
        answers=[_answer(answer) for answer in _page(answers, limit, offset)],
        total_parts=len(found),
        total_answers=len(answers),
    )


def parts(station: Station | None, campaign: Campaign, some: Sequence[Part]) -> list[schemas.PartHistory]:
    computed = campaign.definition.computed_for([part.recipe for part in some])
    return [
        schemas.PartHistory(
            **vars(views.shown(station, part)),
            status=part.status,
            planned=part.planned,
            actual=part.actual,
            measurements=part.measurements | numbers,
            time=part.time,
            conditions=part.conditions,
            passed=part.passed,
            void=part.void,
            gone=part.gone,
            source=part.source,
            remarks=part.notes,
        )
        for part, numbers in zip(some, computed, strict=True)
    ]


def activity(campaign: Campaign, limit: int, offset: int) -> schemas.Activity:
    deeds = [
        schemas.Deed(time=entry.time, actor=entry.actor, text=wording.deed(campaign, entry))
        for entry in reversed(_page(campaign.deeds, limit, offset))
    ]
    return schemas.Activity(deeds=deeds, total=len(campaign.deeds))


def _page(items: list[Item], limit: int, offset: int) -> list[Item]:
    end = max(len(items) - offset, 0)
    return items[max(end - limit, 0) : end]


def _answer(answer: Answer) -> schemas.AnswerHistory:
    said, question = answer.record, answer.question
    codes = {part.id: part.code for part in question.parts}
    return schemas.AnswerHistory(
        id=said.id,
        time=answer.time,
        actor=answer.actor,
        kind=question.kind,
        verdict=said.verdict,
        shown=list(codes.values()),
        parts=[codes[id] for id in said.parts],
        values={codes[id]: value for id, value in said.values.items()},
        failed=[codes[id] for id in said.failed],
        mishap=[codes[id] for id in said.mishap],
        undone=answer.undone,
    )
