"""The records of the journal. A campaign's state is these, applied in order."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from dialin.controller.campaigns.definition import Definition, QuestionKind
from dialin.controller.campaigns.lifecycle import Move
from dialin.models import Recipe

Verdict = Literal["kept", "order", "values", "tied", "trade_off", "all_bad", "skip"]
Purpose = Literal["trial", "plate", "check"]
Mark = Literal[
    "armed",
    "disarmed",
    "stopped",
    "framed",
    "jogged",
    "started",
    "restored",
    "restored_by_hand",
    "paused",
    "finished",
    "resumed",
    "replanned",
]

SERVICE = "service"  # the actor of whatever no person did


def new_id() -> str:
    """Random, so that an answer queued for one database never fits a question in another."""
    return secrets.token_hex(8)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Defined(Frozen):
    """Opens a campaign, or gives it the next version of its settings."""

    kind: Literal["defined"] = "defined"
    definition: Definition
    profile: Definition | None = None  # as the file then read, if the file was the cause


class Installed(Frozen):
    """A hand-set machine that was added on the page, and so has no profile."""

    kind: Literal["installed"] = "installed"
    name: str


class NewPart(Frozen):
    id: str
    code: str
    planned: Recipe


class Planned(Frozen):
    """A round: the parts to make, and the question to ask of them and of earlier ones."""

    kind: Literal["planned"] = "planned"
    round: str
    question: QuestionKind
    earlier: list[str]
    new: list[NewPart]
    purpose: Purpose = "trial"


class Edited(Frozen):
    """Planned recipes, changed by hand."""

    kind: Literal["edited"] = "edited"
    recipes: dict[str, Recipe]  # by part


class Moved(Frozen):
    kind: Literal["moved"] = "moved"
    part: str
    move: Move
    actual: Recipe | None = None
    measurements: dict[str, float] = {}
    reason: str = ""


class Closed(Frozen):
    """Nothing more will be made for this round."""

    kind: Literal["closed"] = "closed"
    round: str


class Asked(Frozen):
    kind: Literal["asked"] = "asked"
    id: str
    question: QuestionKind
    parts: list[str]  # in the order shown
    purpose: Purpose = "trial"
    remembered: list[str] = []  # those of them that no longer exist
    outcome: str | None = None  # what the numbers of a `measure` question are; by default, a score


class Answered(Frozen):
    kind: Literal["answered"] = "answered"
    id: str
    question: str
    verdict: Verdict
    parts: list[str]
    values: dict[str, float]
    failed: list[str]
    mishap: list[str]
    from_memory: bool = False


class Undone(Frozen):
    kind: Literal["undone"] = "undone"
    answer: str
    ask_again: bool = True


class Amended(Frozen):
    """What a person adds to a part, or puts right. What is left out stays as it was."""

    kind: Literal["amended"] = "amended"
    part: str
    actual: Recipe = {}
    conditions: Recipe = {}
    numbers: dict[str, float | None] = {}  # None takes one back
    passed: bool | None = None
    void: bool | None = None  # it teaches nothing
    gone: bool | None = None  # it cannot be shown again, but what was said of it stands
    note: str = ""


class Noted(Frozen):
    """A note on the campaign as a whole."""

    kind: Literal["noted"] = "noted"
    text: str


class Conditions(Frozen):
    """Today's conditions, for the parts made from now on."""

    kind: Literal["conditions"] = "conditions"
    values: Recipe


class Note(Frozen):
    text: str
    time: str = ""
    actor: str = ""


class PastRun(Frozen):
    """A part that was made elsewhere. Its `key` is the same whenever the same run is imported."""

    key: str
    actual: Recipe
    planned: Recipe | None = None
    code: str = ""  # replaced if it is empty or taken
    time: str = ""
    status: Literal["made", "failed", "mishap"] = "made"
    void: bool = False
    passed: bool | None = None
    numbers: dict[str, float] = {}
    conditions: Recipe = {}
    notes: list[Note] = []


class PastAnswer(Frozen):
    """An answer that was given elsewhere. It names parts by key."""

    key: str
    question: QuestionKind
    shown: list[str]
    verdict: Verdict
    parts: list[str] = []
    values: dict[str, float] = {}
    failed: list[str] = []
    mishap: list[str] = []
    outcome: str | None = None
    from_memory: bool = False
    undone: bool = False
    time: str = ""
    actor: str = ""

    def said(self, id: str, ids: Mapping[str, str]) -> Answered:
        """As the answer to the question `id`, given each part's id by its key."""
        return Answered(
            id=id,
            question=id,
            verdict=self.verdict,
            parts=[ids[key] for key in self.parts],
            values={ids[key]: value for key, value in self.values.items()},
            failed=[ids[key] for key in self.failed],
            mishap=[ids[key] for key in self.mishap],
            from_memory=self.from_memory,
        )


class Imported(Frozen):
    """A whole file or test grid: all of it or none."""

    kind: Literal["imported"] = "imported"
    id: str
    source: str
    runs: list[PastRun]
    answers: list[PastAnswer] = []
    notes: list[Note] = []
    at_hand: bool = False  # the parts exist, and can be judged


class Retracted(Frozen):
    """Takes back an import."""

    kind: Literal["retracted"] = "retracted"
    batch: str


class CheckBegun(Frozen):
    """The blind check: `pairs` parts of each recipe, judged against each other."""

    kind: Literal["check_begun"] = "check_begun"
    recipe: Recipe
    against: Recipe
    pairs: int


class Adopted(Frozen):
    """Signs a recipe off, which finishes the campaign."""

    kind: Literal["adopted"] = "adopted"
    recipe: Recipe
    apply: bool  # leave it on the machine, in place of the old production settings


class Production(Frozen):
    """What the machine held before the campaign first changed it."""

    kind: Literal["production"] = "production"
    values: Recipe


class Marked(Frozen):
    """Something that happened to the machine, or to the campaign as a whole."""

    kind: Mark


Record = Annotated[
    Defined
    | Installed
    | Planned
    | Edited
    | Moved
    | Closed
    | Asked
    | Answered
    | Undone
    | Amended
    | Noted
    | Conditions
    | Imported
    | Retracted
    | CheckBegun
    | Adopted
    | Production
    | Marked,
    Field(discriminator="kind"),
]


@dataclass(frozen=True)
class Entry:
    """A record with its place in the world."""

    time: str
    machine: str
    campaign: str
    actor: str
    settings_version: int
    record: Record
