"""The rules of a campaign, with no I/O."""

import pytest
from stories import Story

from dialin.controller.campaigns import answers, rounds
from dialin.controller.campaigns.evidence import gather
from dialin.controller.campaigns.lifecycle import MOVES, Move, PartState, after
from dialin.controller.campaigns.wants import want
from dialin.controller.errors import Invalid, Stale
from dialin.controller.inference import jobs


def test_an_unlisted_move_is_refused_by_name():
    with pytest.raises(Stale, match=r"part that is running.*'start'"):
        after(PartState.RUNNING, Move.START)


def test_a_started_part_is_planned_again_only_on_sure_knowledge():
    back = {
        move
        for (origin, move), target in MOVES.items()
        if origin in (PartState.RUNNING, PartState.UNKNOWN) and target in (PartState.PLANNED, PartState.SETTING)
    }
    assert back == {Move.NOT_STARTED}


ALL = {1, 2, 3}


@pytest.mark.parametrize(
    ("question", "said", "told"),
    [
        ("choice", ("kept", [1, 3]), [{"of": ALL, "question": "choice", "chosen": {1, 3}}]),
        ("best", ("kept", [2]), [{"of": ALL, "question": "best", "chosen": {2}}]),
        ("ranking", ("order", [2, 3, 1]), [{"of": ALL, "order": [2, 3, 1]}]),
        ("ranking", ("tied",), [{"of": ALL, "question": "best", "chosen": ALL, "tied": True}]),
        ("best", ("trade_off", [1, 2]), [{"of": ALL, "question": "choice", "chosen": {1, 2}, "trade_off": True}]),
        ("choice", ("all_bad",), [{"of": ALL, "question": "choice", "chosen": set()}]),
        ("choice", ("skip",), []),
        ("pass", ("kept", [3]), [{"of": ALL, "passed": {3}}]),
        ("pass", ("all_bad",), [{"of": ALL, "passed": set()}]),
        ("measure", ("values", [], [], [2], {1: 5.0, 3: 7.0}), [{"of": {1, 3}, "values": {1: 5, 3: 7}}]),
        ("ranking", ("order", [3, 1], [2]), [{"of": {2}, "failed": {2}}, {"of": {1, 3}, "order": [3, 1]}]),
        ("best", ("kept", [3], [], [1, 2]), []),
        ("choice", ("skip", [], [1, 2, 3]), [{"of": ALL, "failed": ALL}]),
    ],
)
def test_each_answer_reaches_the_optimiser_with_its_meaning(question, said, told):
    story = Story(question).make_all()
    story.say(*said)
    assert story.told() == told
    proposed, _ = jobs.propose(gather(story.campaign), None, want(story.campaign))
    assert len(proposed.earlier) + len(proposed.new) == 3
    assert set(proposed.earlier) <= set(want(story.campaign).at_hand)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("choice", ("order", [1, 2, 3])),
        ("choice", ("kept", [])),
        ("choice", ("kept", [7])),
        ("choice", ("kept", [1], [1])),
        ("choice", ("tied", [1])),
        ("choice", ("skip", [1])),
        ("best", ("kept", [1, 2])),
        ("ranking", ("order", [1, 2])),
        ("measure", ("values", [], [], [], {1: 1.0})),
    ],
)
def test_an_answer_that_makes_no_sense_changes_nothing(question, said):
    story = Story(question).make_all()
    with pytest.raises(Invalid):
        story.say(*said)
    assert not story.campaign.answers


def test_a_repeat_counts_once_and_another_answer_is_stale():
    story = Story().make_all()
    story.say("kept", [1, 2])
    story.say("kept", [2, 1])
    with pytest.raises(Stale):
        story.say("kept", [3])
    assert len(story.campaign.answers) == 1


def test_an_undone_answer_reaches_the_model_no_more_and_a_late_retry_does_not_bring_it_back():
    story = Story().make_all()
    answer = story.say("kept", [1], failed=[2], showing=1)
    assert len(want(story.campaign).at_hand) == 2
    for _ in range(2):
        story.add(*answers.undo(story.campaign, answer))
    with pytest.raises(Stale):
        story.say("kept", [1], failed=[2], showing=1)
    assert (story.told(), len(want(story.campaign).at_hand), story.campaign.open_question.showing) == ([], 3, 2)


def test_the_model_learns_actual_values_numbers_and_failures_but_no_mishaps():
    story = Story()
    story.move(1, Move.SET, Move.START, actual={"x": 1.3})
    story.move(1, Move.FINISH, measurements={"time": 40.0})
    story.move(2, Move.SET, Move.START, Move.INTERRUPT, Move.FAIL)
    story.move(3, Move.SET, Move.START, Move.INTERRUPT, Move.SPOIL)
    story.add(*rounds.close(story.campaign))
    assert story.told() == [{"of": {2}, "failed": {2}}, {"of": {1.3}, "values": {"time": [40.0]}}]
    assert story.campaign.open_question is None  # one part is nothing to compare


def test_codes_stay_unique_and_short_in_a_long_campaign():
    story = Story()
    for _ in range(50):
        story.add(rounds.plan(story.campaign, "choice", [], [{"x": 1}] * 40))
    codes = {part.code for part in story.campaign.parts.values()}
    assert len(codes) == 2003
    assert max(map(len, codes)) == 4


def test_a_recipe_that_is_not_allowed_is_never_planned():
    with pytest.raises(ValueError, match="outside"):
        rounds.plan(Story().campaign, "choice", [], [{"x": 10}])
