"""Plain words for what dialin believes, and for what people did."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.checking import Score
from dialin.controller.campaigns.lifecycle import Move

_MARKS: dict[str, str] = {
    "armed": "armed the machine",
    "disarmed": "disarmed the machine",
    "stopped": "pressed stop",
    "framed": "framed the row",
    "jogged": "moved the head",
    "started": "pressed start",
    "restored": "put the production settings back",
    "restored_by_hand": "put the production settings back by hand",
    "paused": "paused the campaign",
    "finished": "finished the campaign",
    "resumed": "resumed the campaign",
    "replanned": "asked for a new plan",
}
_OUTCOMES = {Move.FINISH: "was made", Move.FAIL: "had bad settings", Move.SPOIL: "was a mishap"}
_LIKELIHOODS = [(0.95, "Almost certainly"), (0.8, "Probably"), (0.6, "Perhaps"), (0, "Not yet known to be")]


def odds(chance: float) -> str:
    """No finer than a model of a few dozen parts deserves."""
    if chance >= 0.95:
        return "at least 19 in 20"
    return f"about {min(max(round(10 * chance), 1), 9)} in 10" if chance >= 0.05 else "under 1 in 20"


def sureness(is_start: bool, traded: bool, better: float | None, acceptable: float, tried: bool) -> str:
    sentences = []
    if is_start:
        sentences.append("Nothing has beaten the starting recipe so far.")
    elif better is not None and traded:
        sentences.append(f"The chance that it beats the starting recipe in every way at once is {odds(better)}.")
    elif better is not None:
        likelihood = next(words for least, words in _LIKELIHOODS if better >= least)
        sentences.append(f"{likelihood} better than the starting recipe: the chance is {odds(better)}.")
    sentences.append(f"The chance that a part comes out acceptable is {odds(acceptable)}.")
    if not tried:
        sentences.append("This exact recipe has not been made yet.")
    return " ".join(sentences)


def advice(chance_of_gain: float, stop: bool) -> str:
    chance = f"the chance that a clearly better recipe exists is {odds(chance_of_gain)}"
    return (
        f"More parts are unlikely to help: {chance}. Check the result and adopt it."
        if stop
        else f"Keep going: {chance}."
    )


def criteria(count: int, perhaps_more: bool) -> str:
    if count == 1 and perhaps_more:
        return "It is not yet clear whether the answers weigh several things against each other."
    if count == 1:
        return "The answers so far fit one idea of what is better."
    return f"The answers seem to weigh {count} things against each other, so no one recipe wins on all of them."


def check(score: Score, pairs: int) -> str:
    ending = {
        "better": "It beat the starting recipe.",
        "worse": "The starting recipe did better.",
        "unclear": "That shows no clear gain on the starting recipe.",
    }
    unsound = pairs - score.sound
    bad = f" Of its parts, {unsound} {'was' if unsound == 1 else 'were'} not acceptable." if unsound > 0 else ""
    tally = f"In {pairs} blind pair{'s' * (pairs > 1)}, the new recipe won {score.wins} and lost {score.losses}."
    return f"{tally}{bad} {ending[score.verdict]}"


def deed(campaign: Campaign, entry: records.Entry) -> str:
    """To follow the actor's name."""

    def codes(parts: Iterable[str]) -> str:
        return ", ".join(campaign.parts[id].code for id in parts)

    match record := entry.record:
        case records.Defined():
            return _definition(campaign, entry, record)
        case records.Installed():
            return f"added the machine {record.name}"
        case records.Edited():
            return "; ".join(f"changed {codes([id])} to {_values(recipe)}" for id, recipe in record.recipes.items())
        case records.Moved():
            return f"said that {codes([record.part])} {_OUTCOMES.get(record.move, 'was not started')}"
        case records.Answered():
            return f"judged {codes(part.id for part in campaign.questions[record.question].parts)}"
        case records.Undone():
            return (
                f"took back the answer on {codes(part.id for part in campaign.answers[record.answer].question.parts)}"
            )
        case records.Amended():
            return f"{codes([record.part])}: {'; '.join(_amendments(record))}"
        case records.Noted():
            return f"noted: {record.text}"
        case records.Conditions():
            return f"set the conditions: {_values(record.values)}"
        case records.Imported():
            return f"added {len(record.runs)} parts from {record.source}"
        case records.Retracted():
            return f"took back the parts from {campaign.imports[record.batch].source}"
        case records.CheckBegun():
            return "began the blind check"
        case records.Adopted():
            return f"adopted {_values(record.recipe)}" + (", to be left on the machine" if record.apply else "")
        case records.Production():
            return f"noted the production settings: {_values(record.values) or 'none can be read'}"
    return _MARKS[record.kind]


def _values(values: Mapping[str, object]) -> str:
    return ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}" for name, value in values.items()
    )


def _amendments(record: records.Amended) -> Iterator[str]:
    if corrected := record.actual | record.conditions:
        yield f"corrected {_values(corrected)}"
    for name, number in record.numbers.items():
        yield f"removed {name}" if number is None else f"entered {_values({name: number})}"
    for flag, yes, no in (
        (record.passed, "passed it", "did not pass it"),
        (record.void, "voided it", "brought it back"),
        (record.gone, "marked it as gone", "marked it as at hand"),
    ):
        if flag is not None:
            yield yes if flag else no
    if record.note:
        yield f"noted: {record.note}"


def _definition(campaign: Campaign, entry: records.Entry, record: records.Defined) -> str:
    versions = (deed.record for deed in campaign.deeds if deed.settings_version == entry.settings_version - 1)
    before = next((old.definition for old in versions if isinstance(old, records.Defined)), None)
    cause = " from the profile" if record.profile else ""
    if before is None:
        return f"opened the campaign{cause}"
    old, new = (job.model_dump(exclude={"seed", "retired"}) for job in (before, record.definition))
    return f"changed{cause}: {'; '.join(_changes('', old, new)) or 'nothing'}"


def _changes(key: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changes(f"{key}.{name}".lstrip("."), old.get(name), new.get(name))
    elif old != new:
        added = f"added {key}" + ("" if isinstance(new, dict) else f" = {new}")
        yield f"removed {key}" if new is None else added if old is None else f"{key} from {old} to {new}"
