"""Corrections, revisions, imports and the blind check, with no I/O."""

import weakref
from itertools import pairwise, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stories import Story, job

from dialin.controller.campaigns import amendments, answers, checking, imports, records, revisions, rounds, wants
from dialin.controller.campaigns.changeovers import with_few_changeovers
from dialin.controller.campaigns.definition import Definition, Job
from dialin.controller.campaigns.evidence import gather
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.campaigns.records import PastAnswer, PastRun
from dialin.controller.campaigns.shelf import AWAKE
from dialin.controller.errors import Invalid, Refused
from dialin.controller.inference import jobs

DENSITY = {"outcomes": {"density": {"goal": "higher"}}}


def amend(story, x, **what):
    story.add(*amendments.amend(story.campaign, records.Amended(part=story.ids[x], **what)))


@pytest.mark.parametrize(
    ("question", "said", "void", "told"),
    [
        ("best", ("kept", [1]), 1, []),
        ("best", ("kept", [1]), 2, [{"of": {1, 3}, "question": "best", "chosen": {1}}]),
        ("choice", ("kept", [1, 2]), 1, []),  # 3 may have lost to 1 alone
        ("choice", ("tied", [1, 2]), 1, [{"of": {2, 3}, "question": "choice", "chosen": {2}}]),
        ("ranking", ("order", [3, 1, 2]), 1, [{"of": {2, 3}, "order": [3, 2]}]),
        ("pass", ("kept", [1]), 1, [{"of": {2, 3}, "passed": set()}]),
        ("best", ("kept", [1], [2]), 2, [{"of": {1, 3}, "question": "best", "chosen": {1}}]),
    ],
)
def test_a_voided_part_teaches_nothing_and_leaves_only_what_still_follows(question, said, void, told):
    story = Story(question).make_all()
    story.say(*said)
    before = story.told()
    amend(story, void, void=True)
    assert story.told() == told
    assert story.ids[void] not in wants.want(story.campaign).at_hand
    amend(story, void, void=False)
    assert story.told() == before


def test_a_lab_number_is_told_once_as_it_stands_and_a_correction_rewrites_the_part():
    story = Story(of=job(tables=DENSITY)).make_all()
    story.say("kept", [1])
    for density in (9.96, 99.6, 99.6):
        amend(story, 2, numbers={"density": density})
    amend(story, 1, actual={"x": 1.3}, note=" chipped ")
    assert story.told() == [
        {"of": {1.3, 2, 3}, "question": "choice", "chosen": {1.3}},
        {"of": {2}, "values": {"density": [99.6]}},
    ]
    assert sum(entry.record.kind == "amended" for entry in story.entries) == 3
    amend(story, 2, numbers={"density": None})
    assert len(story.told()) == 1


@pytest.mark.parametrize("what", [{"actual": {"x": 183}}, {"actual": {"y": 1}}, {"numbers": {"densty": 1}}])
def test_a_mistyped_amendment_is_refused(what):
    with pytest.raises(Invalid):
        amend(Story(of=job(tables=DENSITY)).make_all(), 1, **what)


def test_each_part_keeps_the_conditions_of_its_day_and_beans_age():
    conditions = {"lot": {"start": "A"}, "age": {"low": 0, "high": 60, "start": 7, "per_day": 1}}
    story = Story(of=job(tables={"conditions": conditions}))
    story.move(1, Move.SET, Move.START, Move.FINISH)
    story.time = "2027-01-04T09:00:00+00:00"
    story.add(*amendments.set_conditions(story.campaign, {"lot": 12}, story.time))
    story.make_all().say("kept", [1])
    tell = gather(story.campaign).tells[-1]
    by_x = {option["x"]: values for option, values in zip(tell["options"], tell["conditions"], strict=True)}
    assert by_x == {1: {"lot": "A", "age": 7}, 2: {"lot": "12", "age": 10}, 3: {"lot": "12", "age": 10}}


def test_narrowed_bounds_and_an_added_setting_keep_the_history_and_drop_the_plan():
    story = Story()
    story.move(3, Move.SET, Move.START, Move.FINISH, measurements={"time": 1.0})
    story.revise(
        job(
            tables={
                "settings": {"x": {"low": 0, "high": 2, "unit": "mm"}, "gas": {"choices": ["N2", "O2"], "was": "air"}}
            }
        )
    )
    story.add(*rounds.drop_abandoned(story.campaign))
    story.add(*rounds.close(story.campaign))
    assert [story.campaign.parts[story.ids[x]].state for x in (1, 2, 3)] == ["dropped", "dropped", "made"]
    assert gather(story.campaign).tells[0]["options"] == [{"x": 3, "gas": "air"}]
    assert not story.campaign.definition.allows({"x": 1, "gas": "air"})


@pytest.mark.parametrize(
    ("edited", "words"),
    [
        (job(unit="inch"), "was in mm"),
        (Job(settings={"y": {"low": 0, "high": 9}}), "cannot be removed"),
        (job(tables={"settings": {"x": {"low": 0, "high": 9, "unit": "mm"}, "y": {"low": 0, "high": 1}}}), "`was`"),
        (job(tables={"campaign": {"learn_from": ["3 mm"]}}), "no campaign '3 mm'"),
    ],
)
def test_an_edit_that_would_misread_history_is_refused(edited, words):
    with pytest.raises(Invalid, match=words):
        Story().make_all().revise(edited)


def test_the_move_limit_outlives_bounds_that_leave_the_start_out():
    rules = {"campaign": {"size": 2, "max_move": 0.1}}
    story = Story(of=job(tables=rules, start=1), recipes=())
    story.revise(job(tables=rules, start=1, low=4))
    proposed, _ = jobs.propose(gather(story.campaign), None, wants.want(story.campaign))
    assert [4 <= recipe["x"] <= 4.501 for recipe in proposed.new] == [True, True]


def test_campaigns_that_are_not_in_use_are_packed_away_and_come_back_the_same():
    story = Story().make_all()
    story.say("kept", [1], failed=[2])
    told, part, held, gone = story.told(), story.ids[1], story.campaign, weakref.ref(story.campaign)

    def open_others(first):
        for name in map(str, range(first, first + AWAKE)):
            defined = records.Defined(definition=Definition.of(job(tables={"campaign": {"name": name}}), 0))
            story.book.apply(records.Entry("now", "m", name, "test", 1, defined))

    open_others(0)
    assert story.campaign is held
    del held
    open_others(AWAKE)
    label = story.book.campaigns.labels[0]
    assert (gone(), label.status, label.answers, label.runs) == (None, "paused", 1, 3)
    assert (story.book.campaigns.with_part(part).id, story.told()) == ("c", told)


def test_an_edited_profile_does_not_undo_what_was_changed_on_the_page():
    merged = revisions.merged(job(), job(high=8, tables=DENSITY), job(low=2, tables={"constraints": {"c": "x < 7"}}))
    x = merged.settings["x"]
    assert (x.low, x.high, list(merged.outcomes), merged.constraints) == (2, 8, ["density"], {"c": "x < 7"})


def test_an_import_adds_only_what_is_new_and_can_be_taken_back():
    story = Story(recipes=())
    runs = [PastRun(key=f"row{x}", actual={"x": x}, passed=x < 5, code="same") for x in (1, 20)]
    said = PastAnswer(key="a", question="best", shown=["row1", "row20"], verdict="kept", parts=["row20"])
    for _ in range(2):
        story.add(*imports.add(story.campaign, "old.csv", runs, [said]))
    told = [{"of": {1, 20}, "passed": {1}}, {"of": {1, 20}, "question": "best", "chosen": {20}}]
    assert (story.told(), len({part.code for part in story.campaign.parts.values()})) == (told, 2)
    assert wants.want(story.campaign).at_hand == []
    story.add(*imports.retract(story.campaign, *story.campaign.imports))
    assert (gather(story.campaign).tells, story.campaign.runs) == ([], 0)
    story.add(*imports.add(story.campaign, "old.csv", runs, [said]))
    assert story.told() == told


def test_parts_that_expire_are_not_shown_again_but_the_last_may_be_remembered():
    rules = {"size": 3, "parts_keep": False}
    assert wants.want(Story(of=job(tables={"campaign": rules})).make_all().campaign).at_hand == []
    story = Story(of=job(tables={"campaign": rules | {"from_memory": True}})).make_all()
    story.say("kept", [1])
    story.add(wants.follow(story.campaign, wants.Proposed("choice", [story.ids[1]], [{"x": 5}]), (), None, ()))
    story.make_all().say("kept", [5])
    assert story.told()[-1] == {"of": {1, 5}, "question": "choice", "chosen": {5}, "remembered": True}
    assert wants.want(story.campaign).at_hand == [story.ids[5]]


@given(st.lists(st.fixed_dictionaries({name: st.integers(0, 2) for name in "abc"}), min_size=1, max_size=5))
def test_no_order_of_a_small_round_needs_fewer_changeovers(recipes):
    last = {"a": 0, "b": 0, "c": 0}

    def changeovers(order):
        return sum(one[name] != other[name] for one, other in pairwise([last, *order]) for name in "ab")

    ordered = with_few_changeovers(recipes, "ab", last)
    assert sorted(map(str, ordered)) == sorted(map(str, recipes))
    assert changeovers(ordered) == min(map(changeovers, permutations(recipes)))


def run_check(story, verdicts, pairs=3):
    """Each verdict is given the ids of the new recipe's part and of the starting one's."""
    story.add(*checking.begin(story.campaign, {"x": 2}, pairs))
    check, verdicts = story.campaign.check, iter(verdicts)
    while step := checking.advance(story.campaign, check):
        assert not checking.is_done(check)
        story.add(*step)
        if story.campaign.round:
            story.make_all()
        else:
            shown = sorted(story.campaign.open_question.parts, key=lambda part: part.planned["x"])
            story.say(*next(verdicts)(*(part.id for part in shown)))
    assert checking.is_done(check)
    return checking.score(check, story.campaign.definition)


def wins(new, old):
    return "kept", [new]


def loses(new, old):
    return "kept", [old]


def both_pass(new, old):
    return "kept", [new, old]


TIMED = {"outcomes": {"time": {"formula": "x", "goal": "lower"}}}


@pytest.mark.parametrize(
    ("question", "verdicts", "expected", "parts"),
    [
        ("choice", [wins] * 3, (3, 0, "better"), 6),
        ("choice", [wins, wins, loses], (2, 1, "unclear"), 6),
        ("choice", [loses, loses, lambda *_: ("tied",)], (0, 2, "worse"), 6),
        ("choice", [lambda new, old: ("skip", [], [], [new]), wins, wins, wins], (3, 0, "better"), 7),
        ("choice", [lambda new, old: ("skip", [], [new]), wins, wins], (2, 1, "unclear"), 6),
        ("pass", [both_pass] * 3, (3, 0, "better"), 6),
        ("pass", [both_pass, both_pass, lambda *_: ("all_bad",)], (2, 0, "unclear"), 6),
    ],
)
def test_the_blind_check_makes_both_recipes_afresh_and_counts_fairly(question, verdicts, expected, parts):
    story = Story(of=job(question, TIMED, start=5), recipes=())
    score = run_check(story, verdicts)
    assert ((score.wins, score.losses, score.verdict), story.campaign.runs) == (expected, parts)


def test_the_check_takes_only_an_allowed_recipe_and_its_parts_cannot_be_edited():
    story = Story(of=job(start=5), recipes=())
    with pytest.raises(Invalid, match="outside"):
        checking.begin(story.campaign, {"x": 10}, 3)
    story.add(*checking.begin(story.campaign, {"x": 2}, 3))
    story.add(*checking.advance(story.campaign, story.campaign.check))
    with pytest.raises(Refused):
        rounds.edit(story.campaign, story.campaign.round.new[0], {"x": 3})


def test_any_answer_can_be_undone_but_only_the_last_is_asked_again():
    story = Story().make_all()
    first = story.say("kept", [1])
    story.add(rounds.ask(story.campaign, "best", list(story.ids.values()), "trial"))
    last = story.say("kept", [2])
    story.add(*answers.undo(story.campaign, first))
    assert (story.campaign.open_question, [tell["chosen"] for tell in story.told()]) == (None, [{2}])
    story.add(*answers.undo(story.campaign, last))
    assert (story.campaign.open_question.kind, story.told()) == ("best", [])
