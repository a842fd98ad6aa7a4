"""What a station does by itself: it ends rounds, asks questions and plans the next parts."""

import asyncio
from contextlib import suppress

from dialin.controller.campaigns import records, rounds
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.errors import DialinError, Refused, Stale
from dialin.controller.service.station import Station

RETRY_S = 5.0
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
    await ledger.decide(campaign, records.SERVICE, lambda: rounds.drop_disallowed(campaign))
    if not station.situation.making:
        await ledger.decide(campaign, records.SERVICE, lambda: rounds.close(campaign))
    if _wants_plan(campaign):
        await _plan(station, campaign)
    # After any trouble, a person must press start once more.
    if station.profile.unattended and not station.notice and campaign.round and "start" in station.situation.actions:
        with suppress(Refused, Stale):
            await station.start(UNATTENDED, campaign.round.ticket)


def _wants_plan(campaign: Campaign) -> bool:
    return not (campaign.finished or campaign.round or campaign.open_question)


async def _plan(station: Station, campaign: Campaign) -> None:
    revision = campaign.revision
    proposed = await station.adviser(campaign).propose()

    def decide() -> list[records.Record]:
        if campaign.revision != revision or not _wants_plan(campaign):  # an undo overtook it
            return []
        return [rounds.plan(campaign, proposed.question, proposed.earlier, proposed.new)]

    await station.ledger.decide(campaign, records.SERVICE, decide)
