"""Which answers a question takes, and when one is a repeat."""

from dialin.controller.campaigns import records, typed
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import QuestionKind
from dialin.controller.campaigns.lifecycle import QuestionState
from dialin.controller.errors import Invalid, Stale

VERDICTS: dict[QuestionKind, list[records.Verdict]] = {
    "best": ["kept", "tied", "trade_off", "all_bad", "skip"],
    "choice": ["kept", "tied", "trade_off", "all_bad", "skip"],
    "ranking": ["order", "tied", "trade_off", "all_bad", "skip"],
    "pass": ["kept", "all_bad", "skip"],
    "measure": ["values", "skip"],
}


def answer(campaign: Campaign, said: records.Answered, showing: int | None) -> list[records.Record]:
    """The record of an answer; none if it only repeats the one that stands."""
    question = campaign.questions.get(said.question)
    if question is None:
        raise Stale("That question is not part of this campaign.")
    if showing is not None and showing != question.showing:
        raise Stale("That answer was taken back. Please answer again.")
    if question.state is QuestionState.ANSWERED:
        if _meaning(question.answers[-1].record) == _meaning(said):
            return []
        raise Stale("That question has been answered already, perhaps on another tablet.")
    check(question.kind, [part.id for part in question.parts], said)
    return [said]


def undo(campaign: Campaign, answer_id: str, ask_again: bool | None = None) -> list[records.Record]:
    """The record that takes back an answer; none if that was done already."""
    answer = campaign.answers.get(answer_id)
    if answer is None:
        raise Stale("That answer is not part of this campaign.")
    if answer.undone:
        return []
    if campaign.status == "finished":
        raise Stale("This campaign is finished. Resume it first.")
    if ask_again is None:  # the parts of an old question may be long gone
        ask_again = answer is campaign.standing[-1] and answer.key == answer.record.id
    return [records.Undone(answer=answer_id, ask_again=ask_again)]


def _meaning(said: records.Answered) -> tuple[object, ...]:
    parts = said.parts if said.verdict == "order" else sorted(said.parts)
    return said.verdict, parts, said.values, sorted(said.failed), sorted(said.mishap)


def check(kind: QuestionKind, shown: list[str], said: records.Answered) -> None:
    if said.verdict not in VERDICTS[kind]:
        raise Invalid(f"A {kind} question takes {', '.join(VERDICTS[kind])}; not {said.verdict}.")
    named = [*said.parts, *said.values, *said.failed, *said.mishap]
    if not set(named) <= set(shown):
        raise Invalid("The answer names a part that is not in the question.")
    if len(set(named)) < len(named):
        raise Invalid("The answer names a part twice.")
    if said.values and said.verdict != "values":
        raise Invalid(f"The verdict {said.verdict} takes no values.")
    count, left = len(said.parts), len(shown) - len(said.failed) - len(said.mishap)
    for value in said.values.values():
        typed.check_number("The number", value)
    match said.verdict:
        case "kept" if kind == "best" and count != 1:
            raise Invalid("Pick just one part, or say that they are tied.")
        case "kept" if count == 0:
            raise Invalid("Keep at least one part, or say that all are bad.")
        case "order" if count != left:
            raise Invalid("Put every part in order.")
        case "tied" | "trade_off" if (count or left) < 2:
            raise Invalid("That answer needs two or more parts.")
        case "values" if len(said.values) != left:
            raise Invalid("Give a number for every part.")
        case "all_bad" | "skip" if count:
            raise Invalid(f"The verdict {said.verdict} names no parts.")
