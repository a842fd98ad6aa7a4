"""Files in and out. Whatever grows with a campaign or a file runs in the file worker."""

import re
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import ValidationError

from dialin.controller.access.roles import ENGINEER, VIEWER
from dialin.controller.api.dependencies import Actor, TheCampaign
from dialin.controller.errors import Invalid, Stale
from dialin.controller.files import handover, jobs, report
from dialin.controller.files.findings import first_fault
from dialin.controller.files.html_pages import CONTENT_POLICY
from dialin.controller.files.schemas import FilesOnOffer, ImportOptions, ImportPreview
from dialin.controller.files.worker import FileWorker
from dialin.controller.inference.jobs import landscape, progress, recommend

ATTEMPTS = 3  # at an import, while the campaign moves on under it

_BYTES = "application/octet-stream"
_UPLOAD = {"requestBody": {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}}


router = APIRouter(prefix="/campaigns/{campaign}", tags=["files"])


async def _worker(request: Request) -> FileWorker:
    if not hasattr(request.app.state, "file_worker"):
        request.app.state.file_worker = FileWorker()
    worker: FileWorker = request.app.state.file_worker
    return worker


async def _stored(found: TheCampaign) -> jobs.Stored:
    station, campaign = found
    return jobs.Stored(station.host.journal.path.parent, station.profile.id, campaign.id)


async def _round(found: TheCampaign) -> handover.Handover:
    station, campaign = found
    return handover.of_round(station.profile.name, campaign, station.can.row)


async def _options(
    options: Annotated[str, Query(description="The import's options, as JSON.")] = "{}",
) -> ImportOptions:
    try:
        return ImportOptions.model_validate_json(options)
    except ValidationError as error:
        raise Invalid(f"options: {first_fault(error)}.") from error


TheWorker = Annotated[FileWorker, Depends(_worker)]
Stored = Annotated[jobs.Stored, Depends(_stored)]
TheRound = Annotated[handover.Handover, Depends(_round)]
FileName = Annotated[str, Query(min_length=1, max_length=200, description="Recorded as the source of its parts.")]
Options = Annotated[ImportOptions, Depends(_options)]


def _gives(media_type: str) -> dict[str, Any]:
    return {"openapi_extra": VIEWER, "response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def _file(content: bytes, media_type: str, name: str, disposition: str = "attachment") -> Response:
    name = re.sub(r"[^\w.-]+", "-", name).strip("-.")
    headers = {
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(name)}",
        "Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'none'",
    }
    return Response(content, media_type=media_type, headers=headers)


@router.get("/files", openapi_extra=VIEWER)
async def on_offer(found: TheCampaign) -> FilesOnOffer:
    station, campaign = found
    files, waiting = station.profile.files, handover.has_round(campaign)
    return FilesOnOffer(
        round=waiting,
        job=files.round.name if waiting and files.round else None,
        recipe=handover.recipe_name(files) if campaign.adopted else None,
    )


@router.post("/import/preview", openapi_extra=ENGINEER | _UPLOAD)
async def preview_import(
    request: Request, worker: TheWorker, stored: Stored, options: Options, name: FileName = "upload"
) -> ImportPreview:
    """What importing the file in the body would add. It changes nothing."""
    return await worker.run(jobs.preview_import, stored, name, await request.body(), options)


@router.post("/import", openapi_extra=ENGINEER | _UPLOAD)
async def import_file(
    request: Request,
    found: TheCampaign,
    actor: Actor,
    worker: TheWorker,
    stored: Stored,
    options: Options,
    name: FileName = "upload",
) -> ImportPreview:
    """All rows or none. Replies once they are on disk; sending it again adds nothing."""
    (station, campaign), content = found, await request.body()

    async def attempt() -> ImportPreview:
        plan = await worker.run(jobs.plan_import, stored, name, content, options)
        await station.ledger.decide(campaign, actor, lambda: plan.decide(campaign))
        return plan.preview.model_copy(update={"imported": True})

    for _ in range(ATTEMPTS - 1):
        with suppress(Stale):
            return await attempt()
    return await attempt()


@router.get("/export.csv", **_gives("text/csv"))
async def export_csv(found: TheCampaign, worker: TheWorker, stored: Stored) -> Response:
    return _file(await worker.run(jobs.export, stored, "csv"), "text/csv", f"{found[1].name}.csv")


@router.get("/export.json", **_gives("application/json"))
async def export_json(found: TheCampaign, worker: TheWorker, stored: Stored) -> Response:
    return _file(await worker.run(jobs.export, stored, "json"), "application/json", f"{found[1].name}.json")


@router.get("/report.html", **_gives("text/html"))
async def write_report(found: TheCampaign, worker: TheWorker, stored: Stored) -> Response:
    """Waits for the engine."""
    station, campaign = found
    views, version = station.adviser(campaign).views, campaign.settings_version
    recommended = await views.fresh(recommend)
    mapped = await views.fresh(landscape, None, None, 0) if report.has_map(campaign, recommended) else None
    advice = report.Advice(recommended, await views.fresh(progress), mapped)
    if campaign.settings_version != version:
        raise Stale("The job was changed just now. Ask for the report again.")
    page = await worker.run(jobs.write_report, stored, station.profile.name, advice)
    return _file(page, "text/html", f"{campaign.name} report.html")


@router.get("/round.html", **_gives("text/html"))
async def round_sheet(round: TheRound) -> Response:
    """To print: the parts to make, their settings, and where each goes."""
    return _file(handover.round_sheet(round), "text/html", f"round {round.round}.html", "inline")


@router.get("/round.csv", **_gives("text/csv"))
async def round_csv(round: TheRound) -> Response:
    return _file(handover.round_csv(round), "text/csv", f"{round.definition.campaign.name} round {round.round}.csv")


@router.get("/round/job", **_gives(_BYTES))
async def job_file(found: TheCampaign, round: TheRound, worker: TheWorker) -> Response:
    """The round as one file, from the profile's template."""
    template = handover.job_template(found[0].profile.files)
    return _file(await worker.run(handover.job_file, round, template), _BYTES, template.name)


@router.get("/recipe", **_gives(_BYTES))
async def adopted_recipe(found: TheCampaign, worker: TheWorker) -> Response:
    """From the profile's template, or else as one row of a cut chart."""
    station, campaign = found
    adopted, files = handover.of_adopted(station.profile.name, campaign), station.profile.files
    return _file(await worker.run(handover.recipe_file, adopted, files), _BYTES, handover.recipe_name(files))
