"""One machine: arming, starting and stopping it, and the steps that people do at it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import structlog

from dialin.controller.campaigns import records, rounds
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import MAX_PLATE
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.errors import DialinError, Invalid, Refused, Stale, StorageError
from dialin.controller.health.host import Host
from dialin.controller.inference.adviser import Adviser
from dialin.controller.profiles.profile import Profile
from dialin.controller.service import making, prompts
from dialin.controller.service.changes import Changes
from dialin.controller.service.ledger import Ledger
from dialin.controller.service.prompts import Prompt
from dialin.controller.service.situation import Action, Situation
from dialin.controller.simulation.workshop import Workshop
from dialin.controller.storage.chains import ChainFile
from dialin.drivers.errors import MachineError
from dialin.drivers.interface import Capabilities
from dialin.drivers.machine import Machine
from dialin.drivers.manual import ManualConfig
from dialin.drivers.steps import Step, StopResult
from dialin.models import Recipe

ADVISERS = 3  # campaigns whose chains and views are kept in memory


class Station:
    def __init__(
        self, profile: Profile, ledger: Ledger, host: Host, changes: Changes, workshop: Workshop | None
    ) -> None:
        self.profile, self.ledger = profile, ledger
        self.host, self.changes, self.workshop = host, changes, workshop
        self.log = structlog.get_logger().bind(machine=profile.id)
        config = profile.machine
        if isinstance(config, ManualConfig):  # each campaign says how large its plate is
            config = config.model_copy(update={"row": max(config.row, MAX_PLATE)})
        self.machine = Machine(config, allowed=self._allowed, ask=self._ask, on_change=changes.announce)
        self.notice: str | None = None
        self.misfit: str | None = None  # why nothing can be made with the profile as it now reads
        self._helper = prompts.Helper(changes.announce)
        self._advisers: dict[str, Adviser] = {}
        self._turn = asyncio.Lock()  # one command at a time; stop never takes it
        self._making: asyncio.Task[None] | None = None
        self._framing = False
        self._stop_by_hand: Prompt | None = None
        self._stops = 0
        self._closing = False
        self._obeyed: deque[str] = deque(maxlen=100)  # starts and steps, so that a repeat counts once

    @property
    def campaign(self) -> Campaign:
        """The one that has the machine."""
        return self.ledger.book.current

    @property
    def can(self) -> Capabilities:
        if isinstance(config := self.profile.machine, ManualConfig):
            return replace(self.machine.capabilities, row=self.campaign.definition.campaign.plate or config.row)
        return self.machine.capabilities

    @property
    def last_recipe(self) -> Recipe | None:
        """How the hand-set knobs stand, as far as dialin knows."""
        return self.ledger.book.last_recipe or self.campaign.definition.start

    @property
    def situation(self) -> Situation:
        can = self.can
        # Once the machine answers again, it has been told to stop.
        if can.stop and not self.machine.problem:
            self._stop_by_hand = None
        return Situation(
            campaign=self.campaign,
            book=self.ledger.book,
            can=can,
            link_problem=self.machine.problem,
            armed=self.machine.armed,
            engine_ready=self.host.engine.ready.is_set(),
            making=self._making is not None,
            framing=self._framing,
            waiting_for=self._stop_by_hand or self._helper.prompt,
            misfit=self.misfit,
        )

    def adviser(self, campaign: Campaign) -> Adviser:
        if (adviser := self._advisers.pop(campaign.id, None)) is None:
            file = ChainFile(self.host.journal.path.parent, self.profile.id, campaign.id)
            adviser = Adviser(
                campaign, self.ledger.book, self.host.engine, self.profile.id, file, self.changes.announce
            )
        self._advisers[campaign.id] = adviser
        if len(self._advisers) > ADVISERS:
            del self._advisers[next(id for id in self._advisers if id != self.campaign.id)]
        return self._advisers[campaign.id]

    def tell(self, notice: str | None) -> None:
        if notice != self.notice:
            if notice:
                self.log.warning(notice)
            self.notice = notice
            self.changes.announce()

    async def stop(self, actor: str) -> None:
        """Waits for nothing before it is on the wire, and works without the journal."""
        self._stops += 1
        if await self.machine.stop() is not StopResult.STOPPED:
            self._ask_to_stop()
        with suppress(StorageError, TimeoutError):
            async with asyncio.timeout(0.5):  # the record still lands later; the tablet must hear of the stop now
                await self._mark(actor, "stopped")

    async def arm(self, actor: str) -> None:
        stops = self._stops
        async with self.command():
            if self.machine.armed:
                return
            self.situation.require("arm")
            if stops != self._stops:
                raise Refused("The machine was stopped.")
            book = self.ledger.book
            if not book.disturbed:
                self.machine.production = None  # read them afresh: someone may have changed them since
            production = await self.machine.arm(book.production if book.disturbed else None)
            try:
                await self.ledger.record(
                    self.campaign, actor, records.Marked(kind="armed"), records.Production(values=production)
                )
            except StorageError:
                await self.machine.stop()
                raise
            self.tell(None)
            if self.campaign.status != "running":
                await self.put_back(actor)

    async def disarm(self, actor: str) -> None:
        async with self.command():
            if self.machine.armed:
                self.situation.require("disarm")
                await self.put_back(actor)

    async def frame(self, actor: str, ticket: str, move: str) -> None:
        async with self.command():
            self._require_round(ticket, "frame")
            if move not in self.can.actions:
                raise Invalid(f"This machine can do {', '.join(self.can.actions)}; not {move}.")
            await self._mark(actor, "framed" if move == "frame" else "jogged")
            self._framing = True
        can = self.can
        try:
            parts = self.campaign.in_state(PartState.SETTING) or making.next_run(self.campaign, can)
            await self.machine.act(move, making.jobs_of(parts, can))
        except MachineError as error:
            raise Refused(str(error)) from error
        finally:
            self._framing = False
            self.changes.announce()

    async def start(self, actor: str, ticket: str) -> None:
        stops = self._stops
        async with self.command():
            round = self.campaign.round
            if ticket in self._obeyed and (self._making or round is None or round.ticket != ticket):
                return

            def decide() -> list[records.Record]:
                self._require_round(ticket, "start")
                return [records.Marked(kind="started")]

            await self.ledger.decide(self.campaign, actor, decide)
            if stops != self._stops:
                raise Refused("The machine was stopped.")
            self._obeyed.append(ticket)
            self._making = asyncio.create_task(self._make())
            self.tell(None)
            self.changes.announce()

    async def reply(self, actor: str, step: str, response: prompts.Response) -> None:
        async with self.command():
            if step in self._obeyed:
                return
            prompt = self.situation.prompt
            if prompt is None or prompt.id != step:
                raise Stale("That step is no longer waiting.")
            prompt.check(response, self.campaign.definition)
            if prompt.kind == "stop":
                self._stop_by_hand = None
            elif prompt.kind == "restore":
                await self._mark(actor, "restored_by_hand")
            elif prompt.kind == "outcome":
                parts = self.campaign.in_state(PartState.UNKNOWN)[: None if response.for_all else 1]
                moves = [records.Moved(part=part.id, move=prompts.OUTCOMES[response.reply]) for part in parts]
                await self.ledger.record(self.campaign, actor, *moves)
            elif self._framing:
                raise Refused("Wait until the machine has framed the row.")
            else:
                self._helper.done(response)
            self._obeyed.append(step)
            self.changes.announce()

    async def settle(self, reason: str) -> None:
        """Account for parts that are under way in the journal, though nothing is making them."""

        def decide() -> list[records.Record]:
            if self._making:
                return []
            if campaign.in_state(PartState.RUNNING):
                self._ask_to_stop()
            return rounds.interrupt(campaign, reason)

        campaign = self.campaign
        await self.ledger.decide(campaign, records.SERVICE, decide)

    async def close(self) -> None:
        """Stop the machine, and put its settings back if it is armed."""
        armed, self._closing = self.machine.armed, True
        await self.machine.close()
        if self._making:
            await self._making
        with suppress(StorageError):
            if self.campaign.in_state(PartState.RUNNING) and not self.machine.capabilities.stop:
                self.log.warning("The machine may still be running. Stop it by hand.")
            if armed and self.machine.production is None:
                await self._mark(records.SERVICE, "restored", "disarmed")
        if self.situation.to_push_back:
            self.log.warning("The machine may still hold a trial's settings.", production=self.ledger.book.production)

    async def _make(self) -> None:
        try:
            await making.make_round(self.campaign, self.machine, self.can, self.ledger, self.workshop)
        except MachineError as error:
            self.tell(str(error))
        except Exception as error:
            await self.machine.stop()
            if not isinstance(error, DialinError):
                self.log.exception("making failed")
            self.tell(f"The machine was stopped. {error}")
        finally:
            self._making = None
            self.changes.announce()

    async def put_back(self, actor: str) -> None:
        """Disarm, leaving the production settings or a recipe that was adopted in their place."""
        await self.machine.disarm(self.ledger.book.adopting)
        await self._mark(actor, "restored", "disarmed")

    async def _mark(self, actor: str, *kinds: records.Mark) -> None:
        await self.ledger.record(self.campaign, actor, *(records.Marked(kind=kind) for kind in kinds))

    def _ask_to_stop(self) -> None:
        why = "The machine does not answer" if self.machine.capabilities.stop else "dialin cannot stop this machine"
        self._stop_by_hand = self._stop_by_hand or Prompt("stop", f"{why}. If it is running, stop it by hand.")
        self.changes.announce()

    def _require_round(self, ticket: str, action: Action) -> None:
        if self.campaign.round is None or self.campaign.round.ticket != ticket:
            raise Stale("The parts to make have changed. Look again before you start.")
        self.situation.require(action)

    @asynccontextmanager
    async def command(self) -> AsyncIterator[None]:
        async with self._turn:
            if self._closing:
                raise Refused("dialin is shutting down.")
            try:
                yield
            except MachineError as error:
                self.tell(str(error))
                raise Refused(str(error)) from error

    def _allowed(self, recipe: Mapping[str, object]) -> None:
        self.campaign.definition.space.check(recipe)

    async def _ask(self, step: Step) -> dict[str, Recipe]:
        actual = await self._helper.ask(step, self.last_recipe)
        if self.workshop:
            await self.workshop.carry_out(step)
        return actual
