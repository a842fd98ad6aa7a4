"""Makes a round's parts. Each run records its intent, acts, and records its outcome."""

import math
from collections.abc import Sequence
from itertools import takewhile

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.lifecycle import Move, PartState
from dialin.controller.campaigns.things import Part
from dialin.controller.service.ledger import Ledger
from dialin.controller.simulation.workshop import Workshop
from dialin.drivers.errors import NotStarted, Refused
from dialin.drivers.interface import Capabilities, Job, Outcome
from dialin.drivers.machine import Machine


def set_between_parts(campaign: Campaign, can: Capabilities) -> set[str]:
    """The settings that a person must change from one part to the next. A plate is set up all at once."""
    return campaign.definition.settings.keys() - can.written - can.in_job if can.start or can.row == 1 else set()


def next_run(campaign: Campaign, can: Capabilities) -> list[Part]:
    """The planned parts that one start can cover."""

    def shared(part: Part) -> object:
        # Nobody can turn a knob in the middle of a row that the machine runs by itself.
        fixed = part.planned.keys() - can.in_job if can.start else can.written
        return (part.position - 1) // can.row, {name: part.planned[name] for name in fixed}

    planned = campaign.in_state(PartState.PLANNED)
    return list(takewhile(lambda part: shared(part) == shared(planned[0]), planned))


def jobs_of(parts: Sequence[Part], can: Capabilities) -> list[Job]:
    return [Job(part.code, (part.position - 1) % can.row, part.planned) for part in parts]


async def make_round(
    campaign: Campaign, machine: Machine, can: Capabilities, ledger: Ledger, workshop: Workshop | None
) -> None:
    """Until all are made, or a person must look at one. If this raises, parts may be left under way."""

    async def record(moves: Sequence[records.Moved]) -> None:
        await ledger.record(campaign, records.SERVICE, *moves)

    def begin() -> list[records.Moved]:
        parts[:] = [] if campaign.in_state(PartState.UNKNOWN) else next_run(campaign, can)
        return [records.Moved(part=part.id, move=Move.SET) for part in parts]

    parts: list[Part] = []
    while await ledger.decide(campaign, records.SERVICE, begin):
        run = await machine.prepare(jobs_of(parts, can))
        if workshop:
            workshop.load(run, campaign.conditions_at(now()))
        started = zip(parts, run.actual, strict=True)
        await record([records.Moved(part=part.id, move=Move.START, actual=dict(actual)) for part, actual in started])
        try:
            await machine.start(run)
        except (NotStarted, Refused) as error:
            await record([records.Moved(part=part.id, move=Move.NOT_STARTED, reason=str(error)) for part in parts])
            raise
        await record([_ending(*pair) for pair in zip(parts, await machine.finish(run), strict=True)])


def _ending(part: Part, outcome: Outcome) -> records.Moved:
    if outcome.problem:  # only a person can tell bad settings from bad luck
        return records.Moved(part=part.id, move=Move.INTERRUPT, reason=f"{outcome.problem.rstrip('.')}.")
    numbers = {name: value for name, value in outcome.measurements.items() if math.isfinite(value)}
    return records.Moved(part=part.id, move=Move.FINISH, measurements=numbers)
