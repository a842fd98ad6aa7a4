"""The present state of a machine or a campaign, as the API shows it."""

from collections.abc import Collection, Mapping

from dialin.controller.api import schemas
from dialin.controller.campaigns import checking, wording
from dialin.controller.campaigns.answers import VERDICTS
from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.definition import Job, OutcomeTable
from dialin.controller.campaigns.imports import GRID
from dialin.controller.campaigns.lifecycle import RUN, PartState
from dialin.controller.campaigns.things import Check, Part, Question, Round
from dialin.controller.service.prompts import Prompt
from dialin.controller.service.station import Station
from dialin.models import Value


def machine_state(station: Station) -> schemas.MachineState:
    situation, campaign = station.situation, station.campaign
    question = campaign.open_question if situation.phase == "judging" else None
    round = campaign.round if campaign.status == "running" else None
    done, total = station.host.engine.progress
    adviser = station.adviser(campaign)
    outlook = adviser.outlook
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
        moves=dict(station.can.actions),
        notice=station.notice or station.misfit,
        faults=station.host.faults.present,
        engine=schemas.Engine(ready=situation.engine_ready, done=done, total=total, views=adviser.views.finished),
        campaign=summary(campaign, wording.advice(outlook.chance_of_gain, True) if outlook and outlook.stop else None),
        round=_round(station, round) if round and not round.abandoned else None,
        step=_step(campaign, situation.prompt) if situation.prompt else None,
        question=_question(station, question) if question else None,
    )


def summary(campaign: Campaign, advice: str | None = None) -> schemas.CampaignSummary:
    job, standing = campaign.definition, campaign.standing
    conditions = [
        schemas.SettingValue(
            name=name,
            label=job.label(name),
            value=value,
            unit=job.conditions[name].unit,
            choices=None,
            step=None,
            low=job.conditions[name].low,
            high=job.conditions[name].high,
            changed=False,
        )
        for name, value in campaign.conditions_at(now()).items()
    ]
    return schemas.CampaignSummary(
        id=campaign.id,
        name=campaign.name,
        answers=len(standing),
        parts=campaign.runs,
        last_answer=standing[-1].record.id if standing else None,
        status=campaign.status,
        revision=campaign.entries,
        opened=campaign.opened,
        conditions=conditions,
        advice=advice,
        check=_check(job, campaign.check) if campaign.check else None,
        adopted=settings(job, campaign.adopted, job.start) if campaign.adopted else None,
    )


def detail(station: Station, campaign: Campaign) -> schemas.CampaignDetail:
    job, reported = campaign.definition, station.can.measurements
    return schemas.CampaignDetail(
        **vars(summary(campaign)),
        machine=station.profile.id,
        job=Job.model_construct(**job.tables()),
        version=campaign.settings_version,
        wired=list(station.profile.machine.settings),
        outcomes=[outcome(job, name, reported) for name in dict.fromkeys([*job.outcomes, *reported])],
        notes=campaign.notes,
        imports=[
            schemas.ImportSummary.model_validate(vars(batch) | {"parts": len(batch.parts)})
            for batch in campaign.imports.values()
        ],
    )


def plan(station: Station, campaign: Campaign) -> schemas.Plan:
    job, round, parts = campaign.definition, campaign.round, []
    before = station.last_recipe
    for part in round.new if round and not round.abandoned else ():
        if part.state is not PartState.DROPPED:
            editable = part.state is PartState.PLANNED and not campaign.check
            shown = settings(job, part.planned, before)
            parts.append(schemas.PlannedPart(**vars(_round_part(part)), settings=shown, editable=editable))
            before = part.planned
    return schemas.Plan(parts=parts, shared=job.space.shared)


def has_looks(part: Part) -> bool:
    return part.state in (*RUN, PartState.UNKNOWN) and part.source in (None, GRID)


def shown(station: Station | None, part: Part, remembered: bool = False) -> schemas.ShownPart:
    workshop = station and station.workshop
    pictured, notes = workshop.look(part) if workshop and has_looks(part) else (False, None)
    return schemas.ShownPart(
        id=part.id,
        code=part.code,
        picture=f"/api/parts/{part.id}/picture" if pictured else None,
        notes=notes,
        round=part.round,
        position=part.position or None,
        remembered=remembered,
    )


def settings(job: Job, values: Mapping[str, Value], before: Mapping[str, Value] | None) -> list[schemas.SettingValue]:
    return [
        schemas.SettingValue(
            name=name,
            label=job.label(name),
            value=values[name],
            unit=table.unit,
            choices=[*(table.choices or table.levels or [])] or None,
            step=table.spacing,
            low=table.low,
            high=table.high,
            changed=before is not None and before.get(name) != values[name],
        )
        for name, table in job.settings.items()
        if name in values
    ]


def outcome(job: Job, name: str, reported: Collection[str]) -> schemas.OutcomeInfo:
    table = job.outcomes.get(name, OutcomeTable())
    return schemas.OutcomeInfo(
        name=name,
        label=job.label(name),
        source="computed" if table.formula else "machine" if name in reported else "typed",
        **table.model_dump(include={"unit", "goal", "low", "high"}),
    )


def _check(job: Job, check: Check) -> schemas.CheckResult:
    score = checking.score(check, job)
    done = checking.is_done(check)
    return schemas.CheckResult(
        done=done,
        pairs=check.pairs,
        judged=score.judged,
        recipe=settings(job, check.recipe, check.against) if done else None,
        wins=score.wins if done else None,
        losses=score.losses if done else None,
        verdict=score.verdict if done else None,
        text=wording.check(score, check.pairs)
        if done
        else f"Blind check: {score.judged} of {check.pairs} pairs judged.",
    )


def _round_part(part: Part) -> schemas.RoundPart:
    return schemas.RoundPart(id=part.id, code=part.code, status=part.state, position=part.position)


def _round(station: Station, round: Round) -> schemas.Round:
    return schemas.Round(
        id=round.ticket,
        parts=[_round_part(part) for part in round.new],
        number=round.number,
        columns=station.campaign.definition.campaign.map_columns(len(round.new), station.can.row),
        purpose=round.purpose,
        outdated=round.outdated,
    )


def _step(campaign: Campaign, prompt: Prompt) -> schemas.Step:
    job = campaign.definition
    parts = [
        schemas.StepPart(code=part.code, position=part.position, settings=settings(job, prompt.parts[part.code], None))
        for part in campaign.in_state(PartState.SETTING)
        if part.code in prompt.parts
    ]
    return schemas.Step(
        id=prompt.id,
        kind=prompt.kind,
        text=prompt.text,
        part=prompt.code,
        settings=settings(job, prompt.values, prompt.before),
        parts=parts,
        others=prompt.others,
        replies=prompt.replies,
    )


def _question(station: Station, question: Question) -> schemas.Question:
    campaign, review = station.campaign, station.campaign.review
    judged = {part for asked in review.questions if asked.said for part in asked.parts} if review else set()
    return schemas.Question(
        id=question.id,
        showing=question.showing,
        kind=question.kind,
        parts=[shown(station, part, part.id in question.remembered) for part in question.parts],
        verdicts=VERDICTS[question.kind],
        purpose=question.purpose,
        outcome=outcome(campaign.definition, question.outcome, ()) if question.outcome else None,
        unjudged=sum(part.at_hand and part not in judged for part in review.parts) if review else 0,
    )
