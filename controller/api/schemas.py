"""What the HTTP API takes and gives.

Every refusal is a `Problem`. Ids are opaque text. Sending the same answer, undo, start or step reply twice counts
once and succeeds both times. The content security policy allows only files from the service: no inline script or style.
"""

from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StrictInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from dialin.controller.campaigns.campaign import Status
from dialin.controller.campaigns.definition import MAX_PARTS, MAX_PLATE, Job, Name, QuestionKind
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.records import Note, Purpose, Verdict
from dialin.controller.errors import Invalid
from dialin.controller.health.faults import Fault
from dialin.controller.profiles.explaining import explain
from dialin.controller.service.prompts import Kind, Reply
from dialin.controller.service.situation import Action, Phase

Id = Annotated[str, Field(min_length=1, max_length=64)]
Ids = Annotated[list[Id], Field(max_length=MAX_PARTS)]
Value = StrictInt | FiniteFloat | Annotated[str, Field(max_length=200)]
Values = Annotated[dict[Name, Value], Field(max_length=64)]
NoteText = Annotated[str, Field(max_length=2000)]
ProblemCode = Literal[
    "stale", "refused", "invalid", "not_found", "forbidden", "storage", "engine", "unpaired", "busy", "internal"
]


def _explained(tables: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(tables)
    except ValidationError as error:
        raise Invalid(f"{explain(error, Job)}.") from error


GivenJob = Annotated[Job, WrapValidator(_explained)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RoundRequest(Request):
    """Names the round that the person saw, so that a late tap cannot start the next one."""

    round: Id


class FrameRequest(RoundRequest):
    move: Id = "frame"


class StepReply(Request):
    """A person's reply to the step on show."""

    step: Id
    reply: Reply = "done"
    actual: dict[str, Value] = Field(
        default={}, max_length=64, description="For a `set` step: values really set, where they differ from the plan."
    )
    actual_by_part: dict[Name, Values] = Field(
        default={}, max_length=MAX_PLATE, description="The same for `parts`, by code."
    )
    for_all: bool = Field(default=False, description="For an `outcome` step: the same goes for its `others`.")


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
    from_memory: bool = Field(default=False, description="Some of the parts were no longer there: trusted less.")


class UndoRequest(Request):
    """Takes back any answer."""

    answer: Id = Field(description="`campaign.last_answer` of the state, or an id from the history.")
    ask_again: bool | None = Field(default=None, description="Show its question again. By default, only the last one.")


class RecipeRequest(Request):
    """The settings to change. A shared one changes for the whole round."""

    recipe: Values


class Amendment(Request):
    """What to add to a part or put right. What is left out stays as it was."""

    actual: Values = {}
    conditions: Values = {}
    numbers: dict[Name, FiniteFloat | None] = Field(default={}, max_length=16, description="Null takes one back.")
    void: bool | None = Field(default=None, description="It teaches nothing. False brings it back.")
    gone: bool | None = Field(default=None, description="It cannot be shown again; what was said of it stands.")
    note: NoteText = ""


class NoteRequest(Request):
    text: NoteText


class ConditionsRequest(Request):
    """Today's conditions, some or all."""

    values: Values


class Axis(Request):
    setting: Name
    values: list[Value] = Field(min_length=1, max_length=26)


class Grid(Request):
    """A test grid. Its cells get the codes A1, A2, ... with a letter for each row `down` and a number `across`."""

    across: Axis
    down: Axis
    rest: Values = Field(default={}, description="The other settings; by default, as in the starting recipe.")
    passed: list[Id] | None = Field(
        default=None, max_length=26 * 26, description="Codes of the acceptable cells. Null: judge it in small sets."
    )


class NewCampaign(Request):
    """`job` has the tables of a profile: take it from a preset or another campaign, and give it a new name."""

    job: GivenJob
    grid: Grid | None = None


class NewMachine(NewCampaign):
    name: Name


class JobRequest(Request):
    job: GivenJob
    version: int = Field(description="The `version` that was edited, so that nobody's change is overwritten.")


class RetractRequest(Request):
    batch: Id = Field(description="An id from `imports` of the campaign.")


class CheckRequest(Request):
    recipe: Values
    pairs: int = Field(default=3, ge=1, le=12)


class AdoptRequest(Request):
    recipe: Values
    apply: bool = Field(default=False, description="Leave it on the machine, in place of the old production settings.")


class Problem(BaseModel):
    """Why a request was refused. `stale` (409): the screen was out of date; `refused` (409): not possible now."""

    code: ProblemCode
    message: str = Field(description="Plain words, fit to show to the operator.")


class Engine(BaseModel):
    """The numerical engine, which is compiled on first use: `done` of `total` steps (0 of 0 until that is known)."""

    ready: bool
    done: int
    total: int
    views: int = Field(description="Grows when something that was asked for with `wait=false` has been worked out.")


class SettingValue(BaseModel):
    """One setting of a recipe, with what an input field needs."""

    name: str
    label: str
    value: Value
    unit: str
    choices: list[Value] | None = Field(description="For categories and value lists.")
    step: float | None
    low: float | None = None
    high: float | None = None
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
    number: int = 1
    columns: int = Field(default=1, description="Of the row or plate, whose positions run row by row.")
    purpose: Purpose = "trial"
    outdated: bool = Field(default=False, description="More has been learned since it was planned: offer `replan`.")


class PlannedPart(RoundPart):
    settings: list[SettingValue] = Field(description="`changed` is against the part before.")
    editable: bool


class Plan(BaseModel):
    """Empty between rounds."""

    parts: list[PlannedPart]
    shared: list[str] = Field(description="Names of the settings that all parts have in common.")


class StepPart(BaseModel):
    code: str
    position: int
    settings: list[SettingValue]


class Step(BaseModel):
    """Something that a person must do or tell before the work goes on. Show it whatever the phase.

    set: set `settings` by hand and correct the values. confirm: such as "the bed is clear". start: start the machine by
    hand. outcome: say how the part came out. stop: stop the machine by hand. restore: put `settings` back by hand.
    """

    id: str
    kind: Kind
    text: str
    part: str | None = Field(description="The code of the part that it is about.")
    settings: list[SettingValue] = Field(description="Where one start makes several parts, those common to all.")
    parts: list[StepPart] = Field(
        default=[], description="The settings that differ within such a start, as on a plate."
    )
    others: int = Field(default=0, description="For `outcome`: how many more parts wait for the same question.")
    replies: list[Reply] = Field(description="One button each. `failed` is bad settings; `mishap` is bad luck.")


class ShownPart(BaseModel):
    """A part as the judge sees it: no settings. Only simulated machines give pictures and notes."""

    id: str
    code: str
    picture: str | None = Field(description="The address of an image.")
    notes: str | None = Field(description="Tasting notes, as plain text.")
    round: int | None = Field(default=None, description="The number of the round that made it.")
    position: int | None = Field(default=None, description="Its place in its row or on its plate.")
    remembered: bool = Field(default=False, description="In a question: it is gone, and is compared from memory.")


class OutcomeInfo(BaseModel):
    name: str
    label: str
    unit: str
    goal: Literal["higher", "lower"] | None
    low: float | None
    high: float | None
    source: Literal["computed", "machine", "typed"]


class Question(BaseModel):
    id: str
    showing: int = Field(description="Goes up each time that an undo brings the question back.")
    kind: QuestionKind
    parts: list[ShownPart] = Field(description="In shuffled order.")
    verdicts: list[Verdict] = Field(description="The answers that this kind of question takes.")
    purpose: Purpose = "trial"
    outcome: OutcomeInfo | None = Field(default=None, description="For `measure`. Null: a score, higher is better.")
    unjudged: int = Field(default=0, description="For a plate: parts that have been in no answered set yet.")


class CheckResult(BaseModel):
    """The blind check. Counts are null until it is `done`, so that it stays blind."""

    done: bool
    pairs: int
    judged: int
    recipe: list[SettingValue] | None
    wins: int | None
    losses: int | None
    verdict: Literal["better", "worse", "unclear"] | None
    text: str


class CampaignSummary(BaseModel):
    id: str
    name: str
    answers: int
    parts: int = Field(description="Parts that were run, whatever came of them.")
    last_answer: str | None = Field(description="The id to undo.")
    status: Status = "running"
    revision: int = Field(default=0, description="Grows whenever the history or the advice may have changed.")
    opened: str = ""
    conditions: list[SettingValue] = Field(default=[], description="Today's. With no `low`, it takes any text.")
    advice: str | None = Field(default=None, description="Set once more parts seem unlikely to help.")
    check: CheckResult | None = None
    adopted: list[SettingValue] | None = None


class ListedCampaign(BaseModel):
    id: str
    name: str
    status: Status
    opened: str
    answers: int
    parts: int
    adopted: bool


class ImportSummary(BaseModel):
    id: str
    source: str
    time: str
    actor: str
    parts: int
    retracted: bool


class CampaignDetail(CampaignSummary):
    machine: str
    job: Job
    version: int
    wired: list[str] = Field(description="Settings that are sent to the machine, so cannot be removed or renamed.")
    outcomes: list[OutcomeInfo]
    notes: list[Note]
    imports: list[ImportSummary]


class Preset(BaseModel):
    id: str
    name: str
    job: Job


class MachineState(BaseModel):
    """All that the operator's screen shows of one machine.

    preparing: the engine is compiling or loading. thinking: it is choosing the next parts. ready: `round` waits for
    arm and start. making: `round` is under way. judging: `question` waits. restoring: production settings are being
    put back, or wait for the machine to be armed. checked: the blind check is done; adopt, replan or finish.
    paused, finished: until `resume`.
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
    moves: dict[str, str] = Field(description="What `frame` can do, such as home and jog: each name with its label.")
    notice: str | None = Field(description="What last went wrong, until the next arm, start or answer.")
    faults: list[Fault] = Field(default=[], description="Of the computer, such as a full disk.")
    engine: Engine
    campaign: CampaignSummary
    round: Round | None
    step: Step | None
    question: Question | None


class Prediction(OutcomeInfo):
    """What a recipe should give: `value`, and most likely from `least` to `most`."""

    value: float
    least: float
    most: float


class Window(BaseModel):
    """How far one setting may move, with the others held, while parts still pass or are about as good."""

    name: str
    low: float
    high: float


class RecommendedRecipe(BaseModel):
    settings: list[SettingValue]
    part: ShownPart | None = Field(description="A part that was made with just this recipe, if there is one.")
    nearest: ShownPart | None = Field(default=None, description="Otherwise, the part that comes closest.")
    sureness: str = Field(default="", description="In plain words.")
    chance_better: float | None = Field(default=None, description="That it beats the starting recipe.")
    chance_acceptable: float = Field(default=1, description="That it can be made, passes and is within the limits.")
    window: list[Window] = []
    outcomes: list[Prediction] = []
    strengths: list[float] = Field(default=[], description="Its level on each hidden criterion; higher is better.")


class Importance(BaseModel):
    name: str
    label: str
    share: float


class Advice(BaseModel):
    stop: bool = Field(description="More parts are unlikely to help.")
    chance_of_gain: float
    text: str


class WorkedOut(BaseModel):
    up_to_date: bool = Field(default=True, description="False only under `wait=false`.")


class Recommendation(WorkedOut):
    """The best recipe so far, or with several criteria a few trade-offs. Empty until something has been learned."""

    answers: int
    criteria: int = Field(description="How many hidden criteria the operator seems to use.")
    criteria_text: str = ""
    recipes: list[RecommendedRecipe]
    start: list[SettingValue] | None = Field(description="The production recipe that the campaign began with.")
    importance: list[Importance] = Field(default=[], description="Largest first.")
    advice: Advice | None = None


class ProgressPoint(BaseModel):
    code: str
    merit: float | None = Field(description="As the model now sees its recipe; no unit. Null if the part failed.")
    best: float | None = Field(description="The highest so far.")


class Progress(WorkedOut):
    """One point for each part, in the order made."""

    points: list[ProgressPoint]
    start: float | None = Field(description="The merit of the starting recipe.")


class MapAxis(BaseModel):
    name: str
    label: str
    unit: str
    log: bool
    values: list[Value]


class MapPoint(BaseModel):
    code: str
    x: Value
    y: Value
    failed: bool


class Map(WorkedOut):
    """Two settings, with the others held at a recommended recipe. Grids are [y][x], and null where not allowed."""

    x: MapAxis
    y: MapAxis
    worth: list[list[float | None]]
    spread: list[list[float | None]] = Field(description="The uncertainty of `worth`.")
    acceptable: list[list[float | None]] = Field(description="The chance that a part is made, passes and is in limits.")
    around: list[SettingValue]
    points: list[MapPoint] = Field(description="The newest 1,000 parts.")


class PartHistory(ShownPart):
    status: PartState = Field(description="Also `failed` or `mishap` if an answer said so.")
    planned: dict[str, Value]
    actual: dict[str, Value] | None
    measurements: dict[str, float] = Field(description="Reported, typed and computed.")
    time: str = ""
    conditions: dict[str, Value] = {}
    passed: bool | None = Field(default=None, description="As an import or a test grid said.")
    void: bool = False
    gone: bool = False
    source: str | None = Field(default=None, description="The file or grid that it came from.")
    remarks: list[Note] = Field(default=[], description="People's notes.")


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
    """The newest `limit` of each, after skipping `offset`; oldest first. `code` keeps those that begin so."""

    units: dict[str, str] = Field(description="Of each setting, outcome and condition.")
    parts: list[PartHistory]
    answers: list[AnswerHistory]
    total_parts: int = 0
    total_answers: int = 0


class Deed(BaseModel):
    time: str
    actor: str
    text: str


class Activity(BaseModel):
    """Who armed, started, answered and changed what. Newest first."""

    deeds: list[Deed]
    total: int
