"""The records of the journal. A campaign's state is these, applied in order."""

import secrets
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from dialin.controller.campaigns.definition import Definition, QuestionKind
from dialin.controller.campaigns.lifecycle import Move
from dialin.models import Recipe

Verdict = Literal["kept", "order", "values", "tied", "trade_off", "all_bad", "skip"]
Mark = Literal[
    "armed", "disarmed", "stopped", "framed", "started", "restored", "restored_by_hand", "finished", "resumed"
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


class Answered(Frozen):
    kind: Literal["answered"] = "answered"
    id: str
    question: str
    verdict: Verdict
    parts: list[str]
    values: dict[str, float]
    failed: list[str]
    mishap: list[str]


class Undone(Frozen):
    kind: Literal["undone"] = "undone"
    answer: str


class Production(Frozen):
    """What the machine held before the campaign first changed it."""

    kind: Literal["production"] = "production"
    values: Recipe


class Marked(Frozen):
    """Something that happened to the machine, or to the campaign as a whole."""

    kind: Mark


Record = Annotated[
    Defined | Planned | Moved | Closed | Asked | Answered | Undone | Production | Marked, Field(discriminator="kind")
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
