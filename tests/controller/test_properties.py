"""Whatever people type or take back, no forbidden recipe gets to a machine, and no undone answer to the model."""

import asyncio
from contextlib import suppress
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st
from stories import Story

from dialin.controller.campaigns import answers, records, rounds
from dialin.controller.campaigns.definition import Job
from dialin.controller.campaigns.evidence import gather
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.errors import Invalid, Refused
from dialin.controller.service.making import make_round
from dialin.controller.storage.journal import RECORD
from dialin.drivers.machine import Machine
from dialin.drivers.manual import ManualConfig


def plate_job(highest=9):
    return Job(
        settings={
            "x": {"type": "integer", "low": 1, "high": highest},
            "hatch": {"low": 0.1, "high": 0.5, "step": 0.1},
            "layer": {"levels": [1, 2, 4], "shared": True},
        },
        constraints={"energy": "x * layer <= 12"},
        campaign={"size": 2},
    )


def is_allowed(recipe, highest):
    """Written apart from the product's check."""
    x, hatch, layer = (Fraction(str(recipe[name])) for name in ("x", "hatch", "layer"))
    return x in range(1, highest + 1) and hatch * 10 in range(1, 6) and layer in (1, 2, 4) and x * layer <= 12


class MemoryLedger:
    def __init__(self, story):
        self._story = story

    async def record(self, campaign, actor, *new):
        self._story.add(*new)

    async def decide(self, campaign, actor, decision):
        self._story.add(*(new := decision()))
        return new


def handed_to_the_machine(story):
    asked = []

    async def person(step):
        asked.extend(step.values.values())

    async def make():
        machine = Machine(
            ManualConfig(driver="manual", row=3), allowed=story.campaign.definition.space.check, ask=person
        )
        await machine.open()
        await machine.arm()
        await make_round(story.campaign, machine, machine.capabilities, MemoryLedger(story), None)
        await machine.close()

    asyncio.run(make())
    return asked


anything = st.integers(-1, 13) | st.floats(allow_nan=False) | st.sampled_from([0.1, 0.25, 0.1 + 0.2, 0.5, 2.0, "2", ""])
edits = st.tuples(
    st.integers(0, 2), st.dictionaries(st.sampled_from(["x", "hatch", "layer", "y"]), anything, max_size=2)
)
likely = st.tuples(st.integers(0, 2), st.dictionaries(st.sampled_from(["x", "layer"]), st.integers(1, 9), max_size=2))


@given(st.lists(edits | likely, max_size=12), st.sampled_from([9, 9, 9, 4]))
def test_no_edit_or_revision_gets_a_forbidden_recipe_to_the_machine(edits, highest):
    story = Story(of=plate_job(), recipes=[{"x": x, "hatch": 0.2, "layer": 2} for x in (1, 2, 5)])
    parts = story.campaign.round.new
    for place, changes in edits:
        with suppress(Invalid, Refused):
            story.add(*rounds.edit(story.campaign, parts[place], changes))
        assert all(is_allowed(part.planned, 9) for part in parts)
    if highest != 9:
        story.revise(plate_job(highest))
        story.add(*rounds.drop_abandoned(story.campaign))
    made = handed_to_the_machine(story)
    assert len(made) == (3 if highest == 9 else 0)
    assert all(is_allowed(recipe, highest) and recipe["layer"] == made[0]["layer"] for recipe in made)


verdicts = st.sampled_from(
    [("kept", [1]), ("kept", [2, 3]), ("tied", [1, 2]), ("all_bad",), ("kept", [1], [2]), ("kept", [3], [], [1])]
)


@given(st.lists(st.tuples(verdicts, st.booleans(), st.booleans()), min_size=1, max_size=6), st.randoms())
def test_the_model_is_told_the_same_as_if_undone_answers_had_never_been_given(said, chance):
    def answered(wanted):
        story = Story().make_all()
        ids = []
        for verdict in wanted:
            story.add(rounds.ask(story.campaign, "choice", list(story.ids.values()), "trial"))
            ids.append(story.say(*verdict))
        return story, ids

    story, ids = answered([verdict for verdict, _, _ in said])
    undone = [(id, again) for id, (_, undo, again) in zip(ids, said, strict=True) if undo]
    for id, again in chance.sample(undone, len(undone)):
        story.add(*answers.undo(story.campaign, id, again))
    never, _ = answered([verdict for verdict, undo, _ in said if not undo])
    assert story.told() == never.told()

    stored = [
        records.Entry(**vars(e) | {"record": RECORD.validate_json(e.record.model_dump_json())}) for e in story.entries
    ]
    assert gather(Logbook(stored).current).tells == gather(story.campaign).tells
