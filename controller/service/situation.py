"""What a machine's screen should show and allow at one instant, decided without I/O."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.errors import Refused
from dialin.controller.service.prompts import Prompt, ask_outcome
from dialin.drivers.interface import Capabilities

Phase = Literal["preparing", "thinking", "ready", "making", "judging", "checked", "restoring", "paused", "finished"]
Action = Literal["arm", "disarm", "frame", "start", "answer", "undo", "finish", "resume"]


@dataclass(frozen=True)
class Situation:
    campaign: Campaign
    book: Logbook
    can: Capabilities
    link_problem: str | None
    armed: bool
    engine_ready: bool
    making: bool
    framing: bool
    waiting_for: Prompt | None  # a step of the run, or a stop by hand

    @property
    def to_push_back(self) -> bool:
        return self.book.disturbed and bool(self.book.production)

    @cached_property
    def prompt(self) -> Prompt | None:
        """The most pressing thing to ask of a person."""
        if self.waiting_for or self.making:
            return self.waiting_for
        if unknown := self.campaign.in_state(PartState.UNKNOWN):
            return ask_outcome(unknown[0])
        if self.campaign.finished and self.book.disturbed_by_hand:
            wired = self.book.production.keys() | self.can.in_job
            if values := {k: v for k, v in (self.campaign.definition.start or {}).items() if k not in wired}:
                step = f"restore-{self.campaign.id}-{self.book.trials}"
                text = "Put the production settings back by hand."
                return Prompt("restore", text, step, values=values, before=self.book.last_recipe)
        return None

    @cached_property
    def phase(self) -> Phase:
        campaign = self.campaign
        if self.making or campaign.in_state(PartState.SETTING, PartState.RUNNING):
            return "making"
        if campaign.finished:
            return "restoring" if self.to_push_back or self.prompt else "finished"
        if campaign.in_state(PartState.UNKNOWN):
            return "making"
        if campaign.open_question:
            return "judging"
        if campaign.in_state(PartState.PLANNED):
            return "ready"
        return "thinking" if self.engine_ready else "preparing"

    @property
    def actions(self) -> list[Action]:
        return [action for action in get_args(Action) if self._objection(action) is None]

    def require(self, action: Action) -> None:
        if objection := self._objection(action):
            raise Refused(objection)

    def _objection(self, action: Action) -> str | None:
        finished, prompt = self.campaign.finished, self.prompt
        busy = (self.making or self.framing, "The machine is at work. Wait, or stop it.")
        over = (finished, "This campaign is finished.")
        disarmed = (not self.armed, "Arm the machine first.")
        origin_wanted = prompt is not None and prompt.kind == "confirm" and self.campaign.in_state(PartState.SETTING)
        rules: dict[Action, list[tuple[object, str]]] = {
            "arm": [
                (self.armed, "The machine is armed already."),
                (self.link_problem, f"The machine cannot be reached. {self.link_problem}"),
                (self.making or self.campaign.in_state(PartState.RUNNING), "The machine is still stopping."),
                (prompt and prompt.kind == "stop", "Confirm first that the machine has stopped."),
                (finished and not self.to_push_back, over[1]),
            ],
            "disarm": [disarmed, busy],
            "frame": [
                ("frame" not in self.can.actions, "This machine cannot frame."),
                disarmed,
                (self.framing, busy[1]),
                (self.phase != "ready" and not origin_wanted, "There is no row to frame now."),
            ],
            "start": [
                disarmed,
                busy,
                over,
                (prompt, "Do the step on the screen first."),
                (self.phase != "ready", "There is nothing to make now."),
            ],
            "answer": [(self.phase != "judging", "No question is waiting.")],
            "undo": [over, (not self.campaign.standing, "There is no answer to undo.")],
            "finish": [over, busy],
            "resume": [(not finished, "This campaign is not finished.")],
        }
        return next((message for applies, message in rules[action] if applies), None)
