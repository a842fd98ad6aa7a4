"""A campaign's state: its records, applied in order."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from dialin.controller.campaigns import records
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import RUN, Move, PartState, QuestionState, after
from dialin.controller.campaigns.things import Answer, Batch, Check, Part, Question, Round
from dialin.models import Recipe

MAX_ANSWERS = 5000
MAX_RUNS = 50_000

Status = Literal["running", "paused", "finished"]


@dataclass
class Review:
    """Parts that were made in one go, and are being judged in small sets."""

    parts: list[Part]
    questions: list[Question] = field(default_factory=list)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Campaign:
    def __init__(self, id: str, definition: Definition, opened: str = "") -> None:
        self.id, self.opened = id, opened
        self.definition = definition
        self.settings_version = 1
        self.status: Status = "running"
        self.parts: dict[str, Part] = {}
        self.questions: dict[str, Question] = {}
        self.answers: dict[str, Answer] = {}
        self.imports: dict[str, Batch] = {}
        self.notes: list[records.Note] = []
        self.round: Round | None = None
        self.review: Review | None = None
        self.check: Check | None = None
        self.adopted: Recipe | None = None
        self.applied: Recipe | None = None  # adopted, and left on the machine
        self.lessons: list[
            Round | Batch | Answer | Part
        ] = []  # oldest first; a part stands for what was added to it later
        self.deeds: list[records.Entry] = []  # what people did, and each version of the settings
        self.revision = 0  # grows whenever a proposal or recommendation under way would go out of date
        self.wants_parts = False  # the operator has had enough of questions about the same parts
        self.entries = 0
        self.runs = 0  # parts that were run, whatever came of them
        self._rounds = 0
        self._open: dict[str, Question] = {}
        self._conditions: dict[str, tuple[float | str, str]] = {}  # each as last given, and when

    @property
    def name(self) -> str:
        return self.definition.campaign.name

    @property
    def standing(self) -> list[Answer]:
        return [answer for answer in self.answers.values() if not answer.undone]

    @property
    def open_question(self) -> Question | None:
        """The oldest, since an undo may reopen one while the next is waiting."""
        return min(self._open.values(), key=lambda question: question.number, default=None)

    def in_state(self, *states: PartState) -> list[Part]:
        """Of the present round."""
        return [part for part in self.round.new if part.state in states] if self.round else []

    def is_dropped(self, part: Part) -> bool:
        """Or about to be. Its recipe may have no meaning under today's settings."""
        abandoned = self.round is not None and self.round.abandoned
        return part.state is PartState.DROPPED or (part.state is PartState.PLANNED and abandoned)

    def conditions_at(self, time: str) -> Recipe:
        values: Recipe = {}
        for name, table in self.definition.conditions.items():
            value, since = self._conditions.get(name, (table.start, time))
            if table.per_day and not isinstance(value, str):
                days = (datetime.fromisoformat(time) - datetime.fromisoformat(since)).total_seconds() / 86400
                value += table.per_day * round(max(days, 0))
            values[name] = value
        return values

    def admit(self, record: records.Record) -> None:
        """Raise unless the record is a legal move, so that none that is not reaches the journal."""
        match record:
            case records.Moved():
                after(self.parts[record.part].state, record.move)
            case records.Answered():
                after(self.questions[record.question].state, Move.ANSWER)
            case records.Undone():
                after(self.answers[record.answer].question.state, Move.UNDO)

    def apply(self, entry: records.Entry) -> None:
        self.entries += 1
        if entry.actor != records.SERVICE or isinstance(entry.record, records.Defined):
            self.deeds.append(entry)
        match record := entry.record:
            case records.Defined():
                self._define(record.definition, entry)
            case records.Planned():
                self._plan(record)
            case records.Edited():
                assert self.round
                self.round.edits += 1
                for id, recipe in record.recipes.items():
                    self.parts[id].planned = recipe
            case records.Moved():
                self._move(record, entry.time)
            case records.Closed():
                self._close()
            case records.Asked():
                self._ask(record)
            case records.Answered():
                self._answer(Answer(record.id, record, self.questions[record.question], entry.time, entry.actor))
            case records.Undone():
                self._undo(self.answers[record.answer], record.ask_again)
            case records.Amended():
                self._amend(record, entry)
            case records.Noted():
                self.notes.append(records.Note(text=record.text, time=entry.time, actor=entry.actor))
            case records.Conditions():
                self._conditions |= {name: (value, entry.time) for name, value in record.values.items()}
                self._learn(replan=True)
            case records.Imported():
                self._import(record, entry)
            case records.Retracted():
                self._retract(self.imports[record.batch])
            case records.CheckBegun():
                self._leave_off()
                self.check = Check(record.recipe, record.against, record.pairs)
            case records.Adopted():
                self.adopted, self.status = record.recipe, "finished"
                self.applied = record.recipe if record.apply else self.applied
            case records.Marked():
                self._mark(record.kind)

    def _mark(self, kind: records.Mark) -> None:
        match kind:
            case "paused" | "finished":
                self.status = kind
            case "resumed":
                if self.status == "finished" and self.check:
                    self._leave_off()
                self.status = "running"
            case "replanned":
                self._leave_off()
            case "started" if self.round:
                self.round.begun = True

    def _learn(self, replan: bool = False) -> None:
        """Parts that are planned rest on what was known then. Once they are begun, only a person gives them up."""
        self.revision += 1
        if (round := self.round) and round.purpose != "check":
            round.outdated = True
            on_paper = round.purpose == "plate" and round.number > 1  # its sheet may have been printed
            round.abandoned |= replan and not (round.begun or round.edits or on_paper)

    def _leave_off(self) -> None:
        for question in [question for question in self._open.values() if question.purpose != "trial"]:
            self._turn(question, Move.WITHDRAW)
        if self.round:
            self.round.abandoned = True
        self.review = self.check = None
        self.wants_parts = True
        self.revision += 1

    def _define(self, definition: Definition, entry: records.Entry) -> None:
        old, self.definition, self.settings_version = self.definition, definition, entry.settings_version
        for name, condition in definition.conditions.items():
            if (
                name not in self._conditions
                or name not in old.conditions
                or old.conditions[name].start != condition.start
            ):
                self._conditions[name] = condition.start, entry.time
        for name in old.conditions.keys() - definition.conditions.keys():  # it may come back as another kind
            for part in self.parts.values():
                part.conditions = {key: value for key, value in part.conditions.items() if key != name}
        if old.settings.keys() != definition.settings.keys():
            self.adopted, self.applied = (r and definition.completed(r) for r in (self.adopted, self.applied))
            for part in self.parts.values():
                part.planned = definition.completed(part.planned)
                part.actual = part.actual and definition.completed(part.actual)
        if self.check:
            self._leave_off()
        if self.round:
            self.round.abandoned = True
        self._learn()

    def _plan(self, record: records.Planned) -> None:
        number = self._rounds + 1
        new = [Part(p.id, p.id, p.code, p.planned, number, place) for place, p in enumerate(record.new, 1)]
        self.parts.update((part.id, part) for part in new)
        earlier = [self.parts[id] for id in record.earlier]
        self.round = Round(record.round, number, record.question, record.purpose, earlier, new)
        self.review = None
        if self.check:
            self.check.parts += new

    def _move(self, record: records.Moved, time: str) -> None:
        part = self.parts[record.part]
        part.state, part.reason = after(part.state, record.move), record.reason
        part.actual = None if part.state is PartState.PLANNED else record.actual or part.actual
        part.measurements |= record.measurements
        self.runs += part.state in RUN
        part.interruptions += record.move in (Move.INTERRUPT, Move.NOT_STARTED)
        if record.move is Move.START:
            part.time, part.conditions = time, self.conditions_at(time)
            self.wants_parts = False

    def _close(self) -> None:
        assert self.round
        round, self.round = self.round, None
        if any(part.state is not PartState.DROPPED for part in round.new):
            self._rounds += 1
            self.lessons.append(round)
            if round.purpose == "plate":
                self.review = Review(round.new)
        self.revision += 1

    def _ask(self, record: records.Asked) -> None:
        parts = [self.parts[id] for id in record.parts]
        question = Question(
            record.id, len(self.questions), record.question, parts, record.purpose, record.remembered, record.outcome
        )
        self.questions[record.id] = self._open[record.id] = question
        if within := {"plate": self.review, "check": self.check, "trial": None}[record.purpose]:
            within.questions.append(question)

    def _turn(self, question: Question, move: Move) -> None:
        question.state = after(question.state, move)
        self._open.pop(question.id, None)
        if question.state is QuestionState.OPEN:
            self._open[question.id] = question

    def _answer(self, answer: Answer) -> None:
        self._turn(answer.question, Move.ANSWER)
        answer.question.answers.append(answer)
        self.answers[answer.record.id] = answer
        self.lessons.append(answer)
        answer.write_off(True)
        self.wants_parts |= answer.record.verdict == "skip"
        self._learn()

    def _undo(self, answer: Answer, ask_again: bool) -> None:
        self._turn(answer.question, Move.UNDO)
        if not ask_again:
            self._turn(answer.question, Move.WITHDRAW)
        answer.undone = True
        answer.write_off(False)
        self._learn(replan=ask_again)

    def _amend(self, record: records.Amended, entry: records.Entry) -> None:
        part = self.parts[record.part]
        if record.actual:
            part.actual = part.recipe | record.actual
        part.conditions = part.conditions | record.conditions
        if record.numbers:
            part.late |= record.numbers.keys() - part.measurements.keys()
            numbers = part.measurements | record.numbers
            part.measurements = {name: number for name, number in numbers.items() if number is not None}
        if record.numbers or record.passed is not None:
            self.lessons.append(part)
        part.passed = part.passed if record.passed is None else record.passed
        part.void = part.void if record.void is None else record.void
        part.gone = part.gone if record.gone is None else record.gone
        if record.note:
            part.notes.append(records.Note(text=record.note, time=entry.time, actor=entry.actor))
        if record != records.Amended(part=part.id, note=record.note):
            self._learn()

    def _import(self, record: records.Imported, entry: records.Entry) -> None:
        def id_of(key: str) -> str:
            return hashlib.blake2s(f"{record.id} {key}".encode(), digest_size=8).hexdigest()

        parts = [
            Part(
                id_of(run.key),
                run.key,
                run.code,
                run.planned or run.actual,
                state=PartState(run.status),
                actual=run.actual,
                measurements=dict(run.numbers),
                conditions=run.conditions,
                time=run.time,
                passed=run.passed,
                void=run.void,
                gone=not record.at_hand,
                source=record.source,
                notes=list(run.notes),
            )
            for run in record.runs
        ]
        self.parts.update((part.id, part) for part in parts)
        batch = self.imports[record.id] = Batch(record.id, record.source, entry.time, entry.actor, parts)
        self.lessons.append(batch)
        self.runs += len(parts)
        self.notes += record.notes
        ids = {part.key: part.id for part in self.parts.values()} if record.answers else {}
        for past in record.answers:
            id = id_of(f"answer {past.key}")
            shown = [ids[key] for key in past.shown]
            self._ask(records.Asked(id=id, question=past.question, parts=shown, outcome=past.outcome))
            said = past.said(id, ids)
            answer = Answer(past.key, said, self.questions[id], past.time or entry.time, past.actor or entry.actor)
            self._answer(answer)
            batch.answers.append(answer)
            if past.undone:
                self._undo(answer, ask_again=False)
        if record.at_hand and (unjudged := [part for part in parts if part.passed is None]):
            self.review = Review(unjudged)
        self._learn(replan=True)

    def _retract(self, batch: Batch) -> None:
        batch.retracted = True
        for answer in batch.answers:
            if not answer.undone:
                self._undo(answer, ask_again=False)
        for part in batch.parts:
            part.state = after(part.state, Move.RETRACT)
        self.runs -= len(batch.parts)
        for question in [question for question in self._open.values() if set(question.parts) & set(batch.parts)]:
            self._turn(question, Move.WITHDRAW)
        self._learn(replan=True)
