"""The legal moves of a part and of a question. Any other move is refused.

A part is `running` from the moment that the intent to start it is on disk. No move leads from there back to `planned`
except on sure knowledge that nothing was started, which is why a start is sent at most once.
"""

from enum import StrEnum
from typing import TypeVar

from dialin.controller.errors import Stale


class PartState(StrEnum):
    PLANNED = "planned"
    SETTING = "setting"
    RUNNING = "running"
    MADE = "made"
    FAILED = "failed"  # because of its settings: teaches the model
    MISHAP = "mishap"  # bad luck: teaches nothing
    UNKNOWN = "unknown"  # a person must look
    DROPPED = "dropped"


class QuestionState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"


RUN = (PartState.MADE, PartState.FAILED, PartState.MISHAP)


class Move(StrEnum):
    SET = "set"
    START = "start"
    FINISH = "finish"
    FAIL = "fail"
    SPOIL = "spoil"
    INTERRUPT = "interrupt"  # a stop, a fault, a lost link or a restart
    NOT_STARTED = "not_started"
    DROP = "drop"
    RETRACT = "retract"  # its import was taken back
    WITHDRAW = "withdraw"
    ANSWER = "answer"
    UNDO = "undo"


MOVES: dict[tuple[StrEnum, Move], StrEnum] = {
    (PartState.PLANNED, Move.SET): PartState.SETTING,
    (PartState.PLANNED, Move.DROP): PartState.DROPPED,
    (PartState.SETTING, Move.START): PartState.RUNNING,
    (PartState.SETTING, Move.INTERRUPT): PartState.PLANNED,
    (PartState.RUNNING, Move.FINISH): PartState.MADE,
    (PartState.RUNNING, Move.INTERRUPT): PartState.UNKNOWN,
    (PartState.RUNNING, Move.NOT_STARTED): PartState.PLANNED,
    (PartState.UNKNOWN, Move.FINISH): PartState.MADE,
    (PartState.UNKNOWN, Move.FAIL): PartState.FAILED,
    (PartState.UNKNOWN, Move.SPOIL): PartState.MISHAP,
    (PartState.UNKNOWN, Move.NOT_STARTED): PartState.PLANNED,
    (PartState.MADE, Move.RETRACT): PartState.DROPPED,
    (PartState.FAILED, Move.RETRACT): PartState.DROPPED,
    (PartState.MISHAP, Move.RETRACT): PartState.DROPPED,
    (QuestionState.OPEN, Move.WITHDRAW): QuestionState.WITHDRAWN,
    (QuestionState.WITHDRAWN, Move.ANSWER): QuestionState.ANSWERED,  # from a tablet that was offline
    (QuestionState.OPEN, Move.ANSWER): QuestionState.ANSWERED,
    (QuestionState.ANSWERED, Move.UNDO): QuestionState.OPEN,
}

State = TypeVar("State", PartState, QuestionState)


def after(state: State, move: Move) -> State:
    if (state, move) not in MOVES:
        what = "part" if isinstance(state, PartState) else "question"
        raise Stale(f"A {what} that is {state} cannot take the move '{move}'.")
    return type(state)(MOVES[state, move])
