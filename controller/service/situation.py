"""What a machine's screen should show and allow at one instant, decided without I/O."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from dialin.controller.campaigns import checking
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.errors import Refused
from dialin.controller.service.prompts import Prompt, ask_outcome
from dialin.drivers.interface import Capabilities

Phase = Literal["preparing", "thinking", "ready", "making", "judging", "checked", "restoring", "paused", "finished"]
Action = Literal[
    "arm", "disarm", "frame", "start", "answer", "undo", "replan", "check", "adopt", "pause", "finish", "resume"
]

_BUSY = "The machine is at work. Wait, or stop it."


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
    misfit: str | None  # why the campaign cannot run with the profile as it now reads

    @property
    def to_push_back(self) -> bool:
        return bool((self.book.disturbed and self.book.production) or (self.book.adopting and self.can.written))

    @cached_property
    def prompt(self) -> Prompt | None:
        """The most pressing thing to ask of a person."""
        if self.waiting_for or self.making:
            return self.waiting_for
        if unknown := self.campaign.in_state(PartState.UNKNOWN):
            return ask_outcome(unknown)
        campaign = self.campaign
        if campaign.status != "running" and self.book.disturbed_by_hand:
            wired = self.book.production.keys() | self.can.in_job | (self.can.written if campaign.applied else set())
            usual = campaign.applied or campaign.definition.start or {}
            if values := {name: value for name, value in usual.items() if name not in wired}:
                step = f"restore-{campaign.id}-{self.book.trials}"
                text = (
                    "Set the adopted recipe by hand."
                    if campaign.applied
                    else "Put the production settings back by hand."
                )
                return Prompt("restore", text, step, values=values, before=self.book.last_recipe)
        return None

    @cached_property
    def phase(self) -> Phase:
        campaign = self.campaign
        if self.making or campaign.in_state(PartState.SETTING, PartState.RUNNING):
            return "making"
        if campaign.status != "running":
            return "restoring" if self.to_push_back or self.prompt else campaign.status
        if campaign.in_state(PartState.UNKNOWN):
            return "making"
        if campaign.open_question:
            return "judging"
        if campaign.round and not campaign.round.abandoned and campaign.in_state(PartState.PLANNED):
            return "ready"
        if campaign.check and not campaign.round and checking.is_done(campaign.check):
            return "checked"
        return "thinking" if self.engine_ready else "preparing"

    @property
    def actions(self) -> list[Action]:
        return [action for action in get_args(Action) if self._objections[action] is None]

    def require(self, action: Action) -> None:
        if objection := self._objections[action]:
            raise Refused(objection)

    def require_rest(self) -> None:
        """For whatever changes the campaign under the machine."""
        if self.making or self.framing or self.campaign.in_state(PartState.SETTING, PartState.RUNNING):
            raise Refused(_BUSY)
        if unknown := self.campaign.in_state(PartState.UNKNOWN):
            raise Refused(f"Say first how part {unknown[0].code} came out.")

    @cached_property
    def _objections(self) -> dict[Action, str | None]:
        campaign, prompt = self.campaign, self.prompt
        finished, resting = campaign.status == "finished", campaign.status != "running"
        question = campaign.open_question
        busy = (self.making or self.framing, _BUSY)
        over = (resting, f"This campaign is {campaign.status}.")
        disarmed = (not self.armed, "Arm the machine first.")
        origin_wanted = prompt is not None and prompt.kind == "confirm" and self.campaign.in_state(PartState.SETTING)
        rules: dict[Action, list[tuple[object, str]]] = {
            "arm": [
                (self.armed, "The machine is armed already."),
                (self.link_problem, f"The machine cannot be reached. {self.link_problem}"),
                (self.making or self.campaign.in_state(PartState.RUNNING), "The machine is still stopping."),
                (prompt and prompt.kind == "stop", "Confirm first that the machine has stopped."),
                (resting and not self.to_push_back, over[1]),
                (not resting and self.misfit, self.misfit or ""),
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
                (self.misfit, self.misfit or ""),
                (prompt, "Do the step on the screen first."),
                (self.phase != "ready", "There is nothing to make now."),
            ],
            "answer": [(self.phase != "judging", "No question is waiting.")],
            "undo": [(finished, over[1]), (not campaign.standing, "There is no answer to undo.")],
            "replan": [
                over,
                busy,
                (question and question.purpose == "trial", "Answer or skip the question first."),
                (self.phase not in ("ready", "judging", "checked"), "There is nothing to leave now."),
            ],
            "check": [over, busy, (not campaign.definition.start, "There is no starting recipe to check against.")],
            "adopt": [busy],
            "pause": [over, busy],
            "finish": [(finished, over[1]), busy],
            "resume": [(not resting, "This campaign is running already.")],
        }
        return {action: next((why for applies, why in checks if applies), None) for action, checks in rules.items()}
