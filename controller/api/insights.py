"""What the engine has found, as the API and the report show it."""

import math

from dialin.controller.api import schemas, views
from dialin.controller.campaigns import wording
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.inference import jobs
from dialin.controller.service.station import Station

MAP_POINTS = 1000


def recommendation(
    campaign: Campaign, found: jobs.Recommended, station: Station | None = None
) -> schemas.Recommendation:
    job, outlook = campaign.definition, found.outlook
    perhaps_more = found.objectives > found.criteria + sum(bool(outcome.goal) for outcome in job.outcomes.values())
    shares = sorted(found.importance.items(), key=lambda item: -item[1])
    return schemas.Recommendation(
        answers=len(campaign.standing),
        criteria=found.criteria,
        criteria_text=wording.criteria(found.criteria, perhaps_more) if found.picks and campaign.standing else "",
        recipes=[_recipe(campaign, pick, found.objectives > 1, station) for pick in found.picks],
        start=views.settings(job, job.start, None) if job.start else None,
        importance=[schemas.Importance(name=name, label=job.label(name), share=share) for name, share in shares],
        advice=schemas.Advice(**vars(outlook), text=wording.advice(**vars(outlook))) if outlook else None,
    )


def progress(campaign: Campaign, merits: jobs.Merits) -> schemas.Progress:
    points, best = [], None
    for part in campaign.parts.values():
        if part.id in merits.parts or (part.teaches and part.status is PartState.FAILED):
            if (merit := merits.parts.get(part.id)) is not None:
                best = merit if best is None else max(best, merit)
            points.append(schemas.ProgressPoint(code=part.code, merit=merit, best=best))
    return schemas.Progress(points=points, start=merits.start)


def landscape(campaign: Campaign, found: jobs.Mapped) -> schemas.Map:
    job = campaign.definition
    x, y = (
        schemas.MapAxis(
            name=name, label=job.label(name), unit=job.settings[name].unit, log=job.settings[name].log, values=values
        )
        for name, values in ((found.x, found.xs), (found.y, found.ys))
    )
    worth, spread, acceptable = (
        [[round(cell, 4) if math.isfinite(cell) else None for cell in row] for row in grid]
        for grid in (found.worth, found.spread, found.acceptable)
    )
    points = [
        schemas.MapPoint(
            code=part.code, x=part.recipe[x.name], y=part.recipe[y.name], failed=part.status is PartState.FAILED
        )
        for part in [part for part in campaign.parts.values() if part.teaches][-MAP_POINTS:]
    ]
    around = views.settings(job, found.around, job.start)
    return schemas.Map(x=x, y=y, worth=worth, spread=spread, acceptable=acceptable, around=around, points=points)


def _recipe(campaign: Campaign, pick: jobs.Pick, traded: bool, station: Station | None) -> schemas.RecommendedRecipe:
    job, reported = campaign.definition, station.can.measurements if station else ()
    made = (part for part in reversed(campaign.parts.values()) if pick.recipe in (part.planned, part.actual))
    part = next((part for part in made if part.teaches and part.status is PartState.MADE), None)
    return schemas.RecommendedRecipe(
        settings=views.settings(job, pick.recipe, job.start),
        part=views.shown(station, part) if part else None,
        nearest=views.shown(station, campaign.parts[pick.nearest]) if pick.nearest and not part else None,
        sureness=wording.sureness(
            pick.recipe == job.start, traded, pick.chance_better, pick.chance_acceptable, part is not None
        ),
        chance_better=pick.chance_better,
        chance_acceptable=pick.chance_acceptable,
        window=[schemas.Window(name=name, low=low, high=high) for name, (low, high) in pick.window.items()],
        outcomes=[
            schemas.Prediction(**vars(views.outcome(job, name, reported)), value=value, least=least, most=most)
            for name, (value, least, most) in pick.outcomes.items()
        ],
        strengths=pick.strengths,
    )
