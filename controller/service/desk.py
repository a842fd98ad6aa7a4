"""What people do with a machine's campaigns, where that bears on what the machine may do."""

from dialin.controller.campaigns import checking, records, revisions, rounds, typed
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Job
from dialin.controller.campaigns.things import Part
from dialin.controller.errors import Refused, Stale
from dialin.controller.service.ledger import Opening
from dialin.controller.service.situation import Action
from dialin.controller.service.station import Station
from dialin.models import Recipe


async def create(station: Station, actor: str, job: Job, seed: int, more: Opening) -> None:
    station.profile.check_fit(job)
    async with station.command():
        campaign = revisions.opening(station.ledger.book, job, seed)
        first = [records.Defined(definition=campaign.definition), *more(campaign)]
        await _free_machine(station, actor)
        await station.ledger.record(campaign, actor, *first)


async def revise(station: Station, campaign: Campaign, actor: str, job: Job, version: int) -> None:
    def decide() -> list[records.Record]:
        definition = revisions.revised(station.ledger.book, campaign, job)
        if definition.model_dump() == campaign.definition.model_dump():
            return []
        if version != campaign.settings_version:
            raise Stale("Someone else has changed this campaign. Open it again.")
        if campaign is station.campaign:
            station.situation.require_rest()
        return [records.Defined(definition=definition)]

    station.profile.check_fit(job)
    async with station.command():
        await station.ledger.decide(campaign, actor, decide)


async def resume(station: Station, campaign: Campaign, actor: str) -> None:
    async with station.command():
        if campaign.status != "running":
            station.profile.check_fit(campaign.definition)
            if campaign is not station.campaign:
                await _free_machine(station, actor)
            await station.ledger.record(campaign, actor, records.Marked(kind="resumed"))


async def pause(station: Station, campaign: Campaign, actor: str) -> None:
    if campaign.status != "paused":
        await _end(station, campaign, actor, "pause", records.Marked(kind="paused"))


async def finish(station: Station, campaign: Campaign, actor: str) -> None:
    if campaign.status != "finished":
        await _end(station, campaign, actor, "finish", records.Marked(kind="finished"))


async def adopt(station: Station, campaign: Campaign, actor: str, recipe: Recipe, apply: bool) -> None:
    recipe = typed.allowed(campaign.definition, recipe)
    if (campaign.status, campaign.adopted) != ("finished", recipe) or (apply and campaign.applied != recipe):
        await _end(station, campaign, actor, "adopt", records.Adopted(recipe=recipe, apply=apply))


async def replan(station: Station, campaign: Campaign, actor: str) -> None:
    async with station.command():
        if campaign is not station.campaign or station.situation.phase != "thinking":  # as after a double tap
            _require(station, campaign, "replan")
            await station.ledger.record(campaign, actor, records.Marked(kind="replanned"))


async def check(station: Station, campaign: Campaign, actor: str, recipe: Recipe, pairs: int) -> None:
    async with station.command():
        _require(station, campaign, "check")
        await station.ledger.decide(campaign, actor, lambda: checking.begin(campaign, recipe, pairs))


async def edit(station: Station, campaign: Campaign, actor: str, part: Part, changes: Recipe) -> None:
    async with station.command():
        if campaign is station.campaign:
            station.situation.require_rest()
        await station.ledger.decide(campaign, actor, lambda: rounds.edit(campaign, part, changes))


async def _end(station: Station, campaign: Campaign, actor: str, action: Action, record: records.Record) -> None:
    async with station.command():
        has_machine = campaign is station.campaign
        if has_machine or action == "pause" or (isinstance(record, records.Adopted) and record.apply):
            _require(station, campaign, action)
        await station.ledger.record(campaign, actor, record)
        if has_machine and station.machine.armed:
            await station.put_back(actor)


async def _free_machine(station: Station, actor: str) -> None:
    """Each campaign is armed for itself."""
    station.situation.require_rest()
    if station.machine.armed:
        await station.put_back(actor)


def _require(station: Station, campaign: Campaign, action: Action) -> None:
    if campaign is not station.campaign:
        raise Refused("Another campaign has the machine. Resume this one first.")
    station.situation.require(action)
