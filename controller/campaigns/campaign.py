"""A campaign's state: its records, applied in order."""

from dataclasses import dataclass, field

from dialin.controller.campaigns import records
from dialin.controller.campaigns.definition import Definition, QuestionKind
from dialin.controller.campaigns.lifecycle import Move, PartState, QuestionState, after, is_settled
from dialin.models import Recipe


@dataclass
class Part:
    id: str
    code: str
    position: int  # in its round, from 1
    planned: Recipe
    state: PartState = PartState.PLANNED
    actual: Recipe | None = None
    measurements: dict[str, float] = field(default_factory=dict)
    reason: str = ""  # for its last move
    interruptions: int = 0

    @property
    def recipe(self) -> Recipe:
        """What was really made, as far as anyone knows."""
        return self.actual or self.planned


@dataclass
class Round:
    id: str
    question: QuestionKind
    earlier: list[Part]
    new: list[Part]

    @property
    def ticket(self) -> str:
        """What a start must quote. It changes at each interruption, so that a late repeat starts nothing."""
        return f"{self.id}-{sum(part.interruptions for part in self.new)}"

    @property
    def unsettled(self) -> list[Part]:
        return [part for part in self.new if not is_settled(part.state)]


@dataclass
class Answer:
    record: records.Answered
    time: str
    actor: str
    undone: bool = False


@dataclass
class Question:
    id: str
    kind: QuestionKind
    parts: list[Part]
    state: QuestionState = QuestionState.OPEN
    answers: list[Answer] = field(default_factory=list)  # all but the last were undone

    @property
    def showing(self) -> int:
        return 1 + sum(answer.undone for answer in self.answers)


class Campaign:
    def __init__(self, id: str, definition: Definition) -> None:
        self.id = id
        self.definition = definition
        self.settings_version = 1
        self.parts: dict[str, Part] = {}
        self.questions: dict[str, Question] = {}
        self.answers: dict[str, Answer] = {}
        self.round: Round | None = None
        self.lessons: list[Round | Answer] = []  # closed rounds and standing answers, oldest first
        self.revision = 0  # grows whenever a proposal or recommendation under way would go out of date
        self.finished = False

    @property
    def standing(self) -> list[Answer]:
        return [lesson for lesson in self.lessons if isinstance(lesson, Answer)]

    @property
    def open_question(self) -> Question | None:
        """The oldest, since an undo may reopen one while the next is waiting."""
        return next((question for question in self.questions.values() if question.state is QuestionState.OPEN), None)

    @property
    def at_hand(self) -> list[Part]:
        """Parts that were made, less those that an answer wrote off."""
        gone = {part for answer in self.standing for part in (*answer.record.failed, *answer.record.mishap)}
        return [part for part in self.parts.values() if part.state is PartState.MADE and part.id not in gone]

    def in_state(self, *states: PartState) -> list[Part]:
        """Of the present round."""
        return [part for part in self.round.new if part.state in states] if self.round else []

    def admit(self, record: records.Record) -> None:
        """Raise unless the record is a legal move, so that none that is not reaches the journal."""
        match record:
            case records.Moved():
                after(self.parts[record.part].state, record.move)
            case records.Answered():
                after(self.questions[record.question].state, Move.ANSWER)
            case records.Undone():
                after(self.questions[self.answers[record.answer].record.question].state, Move.UNDO)

    def apply(self, entry: records.Entry) -> None:
        match record := entry.record:
            case records.Defined():
                self.definition, self.settings_version = record.definition, entry.settings_version
                self.revision += 1
            case records.Planned():
                new = [Part(part.id, part.code, place, part.planned) for place, part in enumerate(record.new, 1)]
                self.parts.update((part.id, part) for part in new)
                self.round = Round(record.round, record.question, [self.parts[id] for id in record.earlier], new)
            case records.Moved():
                self._move(record)
            case records.Closed():
                assert self.round
                self.lessons.append(self.round)
                self.round = None
                self.revision += 1
            case records.Asked():
                parts = [self.parts[id] for id in record.parts]
                self.questions[record.id] = Question(record.id, record.question, parts)
            case records.Answered():
                self._answer(Answer(record, entry.time, entry.actor))
            case records.Undone():
                self._undo(self.answers[record.answer])
            case records.Marked(kind="finished" | "resumed"):
                self.finished = record.kind == "finished"

    def _move(self, record: records.Moved) -> None:
        part = self.parts[record.part]
        part.state, part.reason = after(part.state, record.move), record.reason
        part.actual = None if part.state is PartState.PLANNED else record.actual or part.actual
        part.measurements |= record.measurements
        part.interruptions += record.move in (Move.INTERRUPT, Move.NOT_STARTED)

    def _answer(self, answer: Answer) -> None:
        question = self.questions[answer.record.question]
        question.state = after(question.state, Move.ANSWER)
        question.answers.append(answer)
        self.answers[answer.record.id] = answer
        self.lessons.append(answer)
        self.revision += 1

    def _undo(self, answer: Answer) -> None:
        question = self.questions[answer.record.question]
        question.state = after(question.state, Move.UNDO)
        answer.undone = True
        self.lessons = [lesson for lesson in self.lessons if lesson is not answer]
        self.revision += 1
