"""What the HTTP API takes and gives.

    GET  /api/machines                              -> list[MachineState]
    GET  /api/machines/{machine}                    -> MachineState
    GET  /api/machines/{machine}/events             server-sent events: each unnamed event is a whole MachineState,
                                                    sent at once, on every change, and at least every 5 s
    POST /api/machines/{machine}/arm                -> MachineState
    POST /api/machines/{machine}/disarm             -> MachineState
    POST /api/machines/{machine}/stop               -> MachineState    never refused; also disarms
    POST /api/machines/{machine}/frame              RoundRequest -> MachineState
    POST /api/machines/{machine}/start              RoundRequest -> MachineState
    POST /api/machines/{machine}/steps              StepReply -> MachineState
    POST /api/campaigns/{campaign}/answers          AnswerRequest -> MachineState
    POST /api/campaigns/{campaign}/undo             UndoRequest -> MachineState
    POST /api/campaigns/{campaign}/finish           -> MachineState    puts the production settings back
    POST /api/campaigns/{campaign}/resume           -> MachineState    carries on with a finished campaign
    GET  /api/campaigns/{campaign}/recommendation   -> Recommendation  may take a second or so
    GET  /api/campaigns/{campaign}/history          -> History
    GET  /api/parts/{part}/picture                  an image, for an <img>

Every refusal is a `Problem`. Ids are opaque text. Sending the same answer, undo, start or step reply twice counts
once and succeeds both times. The content security policy allows only files from the service: no inline script or style.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictInt

from dialin.controller.campaigns.definition import MAX_PARTS, QuestionKind
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.records import Verdict
from dialin.controller.service.prompts import Kind, Reply
from dialin.controller.service.situation import Action, Phase

Id = Annotated[str, Field(min_length=1, max_length=64)]
Ids = Annotated[list[Id], Field(max_length=MAX_PARTS)]
Value = StrictInt | FiniteFloat | Annotated[str, Field(max_length=200)]
ProblemCode = Literal["stale", "refused", "invalid", "not_found", "forbidden", "storage", "engine"]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RoundRequest(Request):
    """Names the round that the person saw, so that a late tap cannot start the next one."""

    round: Id


class StepReply(Request):
    """A person's reply to the step on show."""

    step: Id
    reply: Reply = "done"
    actual: dict[str, Value] = Field(
        default={}, max_length=64, description="For a `set` step: values really set, where they differ from the plan."
    )


class AnswerRequest(Request):
    """What the operator said of a question's parts, which are named by id.

    | verdict | `parts` | for |
    |---|---|---|
    | kept | the best one, those that no other beats, or the acceptable ones | best, choice, pass |
    | order | every part that is not under `failed` or `mishap`, best first | ranking |
    | values | none; `values` has a number for each part, higher is better | measure |
    | tied | the two or more best, which cannot be told apart; none means all | best, choice, ranking |
    | trade_off | two or more that are each better in their own way; none means all | best, choice, ranking |
    | all_bad | none | all but measure |
    | skip | none | all |
    """

    question: Id
    verdict: Verdict
    parts: Ids = []
    values: dict[Id, FiniteFloat] = Field(default={}, max_length=MAX_PARTS)
    failed: Ids = Field(default=[], description="Could not be made because of their settings: teaches the model.")
    mishap: Ids = Field(default=[], description="Spoilt by bad luck: teaches nothing.")
    showing: int | None = Field(
        default=None, description="The question's `showing`, so that a late retry cannot bring back an undone answer."
    )


class UndoRequest(Request):
    """Takes back the last answer; its question is then shown again."""

    answer: Id = Field(description="`campaign.last_answer` of the state.")


class Problem(BaseModel):
    """Why a request was refused. `stale` (409): the screen was out of date; `refused` (409): not possible now."""

    code: ProblemCode
    message: str = Field(description="Plain words, fit to show to the operator.")


class Engine(BaseModel):
    """The numerical engine, which is compiled on first use: `done` of `total` steps (0 of 0 until that is known)."""

    ready: bool
    done: int
    total: int


class SettingValue(BaseModel):
    """One setting of a recipe, with what an input field needs."""

    name: str
    label: str
    value: Value
    unit: str
    choices: list[Value] | None = Field(description="For categories and value lists.")
    step: float | None
    changed: bool = Field(description="Differs from the part before (in a step) or from the starting recipe.")


class RoundPart(BaseModel):
    id: str
    code: str
    status: PartState
    position: int = Field(description="Its place in the row or on the plate, from 1.")


class Round(BaseModel):
    """The new parts to make before the next question."""

    id: str
    parts: list[RoundPart]


class Step(BaseModel):
    """Something that a person must do or tell before the work goes on. Show it whatever the phase.

    set: set `settings` by hand and correct the values. confirm: such as "the bed is clear". start: start the machine by
    hand. outcome: say how the part came out. stop: stop the machine by hand. restore: put `settings` back by hand.
    """

    id: str
    kind: Kind
    text: str
    part: str | None = Field(description="The code of the part that it is about.")
    settings: list[SettingValue]
    replies: list[Reply] = Field(description="One button each. `failed` is bad settings; `mishap` is bad luck.")


class ShownPart(BaseModel):
    """A part as the judge sees it: no settings. Only simulated machines give pictures and notes."""

    id: str
    code: str
    picture: str | None = Field(description="The address of an image.")
    notes: str | None = Field(description="Tasting notes, as plain text.")


class Question(BaseModel):
    id: str
    showing: int = Field(description="Goes up each time that an undo brings the question back.")
    kind: QuestionKind
    parts: list[ShownPart] = Field(description="In shuffled order.")
    verdicts: list[Verdict] = Field(description="The answers that this kind of question takes.")


class CampaignSummary(BaseModel):
    id: str
    name: str
    answers: int
    parts: int = Field(description="Parts that were run, whatever came of them.")
    last_answer: str | None = Field(description="The id to undo.")


class MachineState(BaseModel):
    """All that the operator's screen shows of one machine.

    preparing: the engine is compiling or loading. thinking: it is choosing the next parts. ready: `round` waits for
    arm and start. making: `round` is under way. judging: `question` waits. restoring: production settings are being
    put back, or wait for the machine to be armed. finished: the campaign is over.
    """

    id: str
    name: str
    revision: int = Field(description="Grows with each change: ignore a reply that is older than the state on show.")
    simulated: bool
    connected: bool
    link_problem: str | None = Field(description="Why the machine is away, in plain words.")
    armed: bool
    phase: Phase
    actions: list[Action] = Field(description="What would be accepted now. Stop always is.")
    notice: str | None = Field(description="What last went wrong, until the next arm, start or answer.")
    engine: Engine
    campaign: CampaignSummary
    round: Round | None
    step: Step | None
    question: Question | None


class RecommendedRecipe(BaseModel):
    settings: list[SettingValue]
    part: ShownPart | None = Field(description="A part that was made with just this recipe, if there is one.")


class Recommendation(BaseModel):
    """The best recipe so far, or with several criteria a few trade-offs. Empty before the first answer."""

    answers: int
    criteria: int = Field(description="How many hidden criteria the operator seems to use.")
    recipes: list[RecommendedRecipe]
    start: list[SettingValue] | None = Field(description="The production recipe that the campaign began with.")


class PartHistory(ShownPart):
    status: PartState
    planned: dict[str, Value]
    actual: dict[str, Value] | None
    measurements: dict[str, float]


class AnswerHistory(BaseModel):
    """Parts are named by code."""

    id: str
    time: str = Field(description="ISO 8601, UTC.")
    actor: str
    kind: QuestionKind
    verdict: Verdict
    shown: list[str]
    parts: list[str]
    values: dict[str, float]
    failed: list[str]
    mishap: list[str]
    undone: bool


class History(BaseModel):
    """Oldest first."""

    units: dict[str, str] = Field(description="Of each setting and measurement.")
    parts: list[PartHistory]
    answers: list[AnswerHistory]
