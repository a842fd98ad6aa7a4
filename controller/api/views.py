"""The service's state as the API shows it."""

from collections.abc import Mapping

from dialin.controller.api import schemas
from dialin.controller.campaigns.answers import VERDICTS
from dialin.controller.campaigns.campaign import Answer, Campaign, Part, Question, Round
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.inference.jobs import Recommended
from dialin.controller.service.prompts import Prompt
from dialin.controller.service.station import Station
from dialin.models import Value

_RUN = (PartState.MADE, PartState.FAILED, PartState.MISHAP)


def machine_state(station: Station) -> schemas.MachineState:
    situation, campaign = station.situation, station.campaign
    standing = campaign.standing
    question = campaign.open_question if situation.phase == "judging" else None
    done, total = station.engine.progress
    return schemas.MachineState(
        id=station.profile.id,
        name=station.profile.name,
        revision=station.changes.revision,
        simulated=station.workshop is not None,
        connected=situation.link_problem is None,
        link_problem=situation.link_problem,
        armed=situation.armed,
        phase=situation.phase,
        actions=situation.actions,
        notice=station.notice,
        engine=schemas.Engine(ready=situation.engine_ready, done=done, total=total),
        campaign=schemas.CampaignSummary(
            id=campaign.id,
            name=campaign.definition.campaign.name,
            answers=len(standing),
            parts=sum(part.state in _RUN for part in campaign.parts.values()),
            last_answer=standing[-1].record.id if standing else None,
        ),
        round=_round(campaign.round) if campaign.round and not campaign.finished else None,
        step=_step(campaign.definition, situation.prompt) if situation.prompt else None,
        question=_question(station, question) if question else None,
    )


def recommendation(station: Station, campaign: Campaign, recommended: Recommended) -> schemas.Recommendation:
    definition, at_hand = campaign.definition, campaign.at_hand
    recipes = []
    for recipe in recommended.recipes:
        part = next((part for part in reversed(at_hand) if recipe in (part.planned, part.actual)), None)
        settings = _settings(definition, recipe, definition.start)
        recipes.append(schemas.RecommendedRecipe(settings=settings, part=_shown(station, part) if part else None))
    start = _settings(definition, definition.start, None) if definition.start else None
    return schemas.Recommendation(
        answers=len(campaign.standing), criteria=recommended.criteria, recipes=recipes, start=start
    )


def history(station: Station, campaign: Campaign) -> schemas.History:
    definition = campaign.definition
    return schemas.History(
        units={name: table.unit for name, table in definition.outcomes.items()}
        | {name: table.unit for name, table in definition.settings.items()},
        parts=[
            schemas.PartHistory(
                **vars(_shown(station, part)),
                status=part.state,
                planned=part.planned,
                actual=part.actual,
                measurements=part.measurements,
            )
            for part in campaign.parts.values()
            if part.state is not PartState.DROPPED
        ],
        answers=[_answer(campaign, answer) for answer in campaign.answers.values()],
    )


def has_looks(part: Part) -> bool:
    return part.state in (*_RUN, PartState.UNKNOWN)


def _shown(station: Station, part: Part) -> schemas.ShownPart:
    pictured, notes = station.workshop.look(part) if station.workshop and has_looks(part) else (False, None)
    picture = f"/api/parts/{part.id}/picture" if pictured else None
    return schemas.ShownPart(id=part.id, code=part.code, picture=picture, notes=notes)


def _settings(
    definition: Definition, values: Mapping[str, Value], before: Mapping[str, Value] | None
) -> list[schemas.SettingValue]:
    return [
        schemas.SettingValue(
            name=name,
            label=table.label or name.replace("_", " "),
            value=values[name],
            unit=table.unit,
            choices=[*(table.choices or table.levels or [])] or None,
            step=table.spacing,
            changed=before is not None and before.get(name) != values[name],
        )
        for name, table in definition.settings.items()
        if name in values
    ]


def _round(round: Round) -> schemas.Round:
    parts = [schemas.RoundPart(id=p.id, code=p.code, status=p.state, position=p.position) for p in round.new]
    return schemas.Round(id=round.ticket, parts=parts)


def _step(definition: Definition, prompt: Prompt) -> schemas.Step:
    settings = _settings(definition, prompt.values, prompt.before)
    return schemas.Step(
        id=prompt.id, kind=prompt.kind, text=prompt.text, part=prompt.code, settings=settings, replies=prompt.replies
    )


def _question(station: Station, question: Question) -> schemas.Question:
    parts = [_shown(station, part) for part in question.parts]
    return schemas.Question(
        id=question.id, showing=question.showing, kind=question.kind, parts=parts, verdicts=VERDICTS[question.kind]
    )


def _answer(campaign: Campaign, answer: Answer) -> schemas.AnswerHistory:
    said, question = answer.record, campaign.questions[answer.record.question]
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
