"""What a station does by itself: it ends rounds, asks questions and plans the next parts."""

import asyncio
from contextlib import suppress

from dialin.controller.campaigns import checking, records, rounds, wants
from dialin.controller.campaigns.campaign import MAX_ANSWERS, MAX_RUNS, Campaign
from dialin.controller.errors import DialinError, Refused, Stale
from dialin.controller.service import desk, making
from dialin.controller.service.station import Station

RETRY_S = 5.0
LULL_S = 2.0  # so that someone who answers quickly never waits behind work that is only done ahead
UNATTENDED = "unattended"  # the actor of a start that the profile allows


async def keep_planning(station: Station) -> None:
    """Looks only at the present state, so it carries on alike after an answer, an undo, a fault or a restart."""
    trouble = None
    while True:
        seen = station.changes.revision
        try:
            await _catch_up(station)
        except Exception as error:
            if not isinstance(error, DialinError):
                station.log.exception("planning failed")
            station.tell(trouble := f"{error} Trying again.")
            await asyncio.sleep(RETRY_S)
            continue
        if trouble and station.notice == trouble:
            station.tell(None)
        await station.changes.wait(seen)


async def _catch_up(station: Station) -> None:
    campaign, ledger = station.campaign, station.ledger
    await station.settle(station.notice or "The work was interrupted.")
    await ledger.decide(campaign, records.SERVICE, lambda: rounds.drop_abandoned(campaign))
    if not station.situation.making:
        await ledger.decide(campaign, records.SERVICE, lambda: rounds.close(campaign, station.can.measurements))
    await ledger.decide(campaign, records.SERVICE, lambda: _advance_check(campaign))
    if _is_idle(campaign) and not campaign.check:
        if len(campaign.answers) < MAX_ANSWERS and campaign.runs < MAX_RUNS:
            await _plan(station, campaign)
        else:
            await desk.pause(station, campaign, records.SERVICE)
            station.tell("This campaign is full. Begin another that learns from it.")
    # After any trouble, a person must press start once more.
    round = station.campaign.round
    if station.profile.unattended and not station.notice and round and "start" in station.situation.actions:
        with suppress(Refused, Stale):
            await station.start(UNATTENDED, round.ticket)


def _is_idle(campaign: Campaign) -> bool:
    return campaign.status == "running" and not (campaign.round or campaign.open_question)


def _advance_check(campaign: Campaign) -> list[records.Record]:
    return checking.advance(campaign, campaign.check) if campaign.check and _is_idle(campaign) else []


async def _plan(station: Station, campaign: Campaign) -> None:
    revision = campaign.revision
    proposed = await station.adviser(campaign).propose()

    def decide() -> list[records.Record]:
        if campaign.revision != revision or not _is_idle(campaign):  # an undo overtook it
            return []
        by_hand = making.set_between_parts(campaign, station.can)
        return [wants.follow(campaign, proposed, by_hand, station.last_recipe, station.can.measurements)]

    await station.ledger.decide(campaign, records.SERVICE, decide)


async def keep_looking_ahead(station: Station) -> None:
    """While people are busy, work out whether to stop. That also leaves the fit ready for whatever is asked next."""
    while True:
        campaign, seen = station.campaign, station.changes.revision
        revision = campaign.revision
        adviser = station.adviser(campaign)
        if campaign.status != "running" or _is_idle(campaign) or adviser.has_looked_ahead:
            await station.changes.wait(seen)
            continue
        if adviser.is_warm:
            await asyncio.sleep(LULL_S)
        if campaign.revision == revision:
            await adviser.look_ahead()
            station.changes.announce()
