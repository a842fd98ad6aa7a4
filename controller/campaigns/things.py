"""What a campaign is made of: parts, rounds, questions and answers."""

from dataclasses import dataclass, field

from dialin.controller.campaigns import records
from dialin.controller.campaigns.definition import QuestionKind
from dialin.controller.campaigns.lifecycle import RUN, PartState, QuestionState
from dialin.models import Recipe


@dataclass(eq=False, slots=True)
class Part:
    id: str
    key: str  # stays the same through export and import
    code: str
    planned: Recipe
    round: int | None = None  # from 1; None if it was imported
    position: int = 0  # in its round, from 1
    state: PartState = PartState.PLANNED
    actual: Recipe | None = None
    measurements: dict[str, float] = field(default_factory=dict)
    late: set[str] = field(default_factory=set)  # the measurements that were added afterwards
    conditions: Recipe = field(default_factory=dict)
    time: str = ""  # of its start
    passed: bool | None = None  # as a file or a test grid said
    void: bool = False
    gone: bool = False
    source: str | None = None  # the file or grid that it came from
    notes: list[records.Note] = field(default_factory=list)
    write_offs: dict[str, PartState] = field(default_factory=dict)  # by the standing answer that said so
    reason: str = ""  # for its last move
    interruptions: int = 0

    @property
    def recipe(self) -> Recipe:
        """What was really made, as far as anyone knows."""
        return self.actual or self.planned

    @property
    def status(self) -> PartState:
        """Its state, unless an answer has since called it a failure or a mishap."""
        if self.write_offs and self.state is PartState.MADE:
            return next(reversed(self.write_offs.values()))
        return self.state

    @property
    def teaches(self) -> bool:
        return not self.void and self.status in (PartState.MADE, PartState.FAILED)

    @property
    def at_hand(self) -> bool:
        return not (self.void or self.gone) and self.status is PartState.MADE


@dataclass(eq=False)
class Round:
    id: str
    number: int
    question: QuestionKind
    purpose: records.Purpose
    earlier: list[Part]
    new: list[Part]
    begun: bool = False
    edits: int = 0
    outdated: bool = False  # more was learned after it was planned
    abandoned: bool = False  # its unstarted parts are about to be dropped

    @property
    def ticket(self) -> str:
        """What a start must quote. It changes at each interruption or edit, so that a late repeat starts nothing."""
        return f"{self.id}-{self.edits + sum(part.interruptions for part in self.new)}"

    @property
    def unsettled(self) -> list[Part]:
        return [part for part in self.new if part.state not in (*RUN, PartState.DROPPED)]


@dataclass(eq=False)
class Question:
    id: str
    number: int
    kind: QuestionKind
    parts: list[Part]
    purpose: records.Purpose
    remembered: list[str]
    outcome: str | None
    state: QuestionState = QuestionState.OPEN
    answers: list["Answer"] = field(default_factory=list)  # all but the last were undone

    @property
    def showing(self) -> int:
        return 1 + sum(answer.undone for answer in self.answers)

    @property
    def said(self) -> records.Answered | None:
        return self.answers[-1].record if self.state is QuestionState.ANSWERED else None


@dataclass(eq=False)
class Answer:
    key: str  # stays the same through export and import
    record: records.Answered
    question: Question
    time: str
    actor: str
    undone: bool = False

    @property
    def from_memory(self) -> bool:
        return self.record.from_memory or bool(self.question.remembered)

    def write_off(self, stands: bool) -> None:
        said = self.record
        for part in self.question.parts:
            part.write_offs.pop(said.id, None)
            if stands and part.id in (*said.failed, *said.mishap):
                part.write_offs[said.id] = PartState.FAILED if part.id in said.failed else PartState.MISHAP


@dataclass(eq=False)
class Batch:
    """An imported file or test grid."""

    id: str
    source: str
    time: str
    actor: str
    parts: list[Part]
    answers: list[Answer] = field(default_factory=list)
    retracted: bool = False


@dataclass(eq=False)
class Check:
    """The blind check of a recipe against the starting one."""

    recipe: Recipe
    against: Recipe
    pairs: int
    parts: list[Part] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
