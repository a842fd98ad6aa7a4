"""Limits, failures, conditions, plates, earlier campaigns and the engineer's questions."""

import numpy as np
import pytest

from dialin.models import Categorical, Optimiser, Outcome, Real, Space

SQUARE = {"a": Real(0, 1), "b": Real(0, 1)}


def columns(recipes):
    return np.array([[recipe["a"], recipe["b"]] for recipe in recipes]).T


def scatter(count, seed=0):
    return [{"a": a, "b": b} for a, b in np.random.default_rng(seed).random((count, 2)).tolist()]


def hill(recipes, top=(0.8, 0.25)):
    return -4.5 * np.linalg.norm(columns(recipes).T - top, axis=1)


def measured(optimiser, recipes, top=(0.8, 0.25), **more):
    optimiser.tell(recipes, values=np.random.default_rng(0).normal(hill(recipes, top), 0.05), **more)
    return optimiser


def test_the_start_is_made_first_and_recommended_until_something_is_known():
    start = {"a": 0.3, "b": 0.9}
    optimiser = Optimiser(SQUARE, start=start)
    assert optimiser.ask()[0] == optimiser.recommend()[0] == start
    assert not optimiser.outlook().stop


def test_the_fastest_recipe_that_passes_keeps_a_margin():
    outcomes = {"time": Outcome("lower", formula="2 - a")}
    optimiser = Optimiser(SQUARE, "pass", outcomes=outcomes, start={"a": 0.2, "b": 0.5})
    for _ in range(8):
        a, b = columns(options := optimiser.ask())
        optimiser.tell(options, passed=np.flatnonzero(a < 0.7 - 2 * (b - 0.6) ** 2))
    (best,) = optimiser.recommend()
    assert 0.55 < best["a"] < 0.7 - 2 * (best["b"] - 0.6) ** 2
    assert optimiser.chance_acceptable([best, {"a": 0.95, "b": 0.6}]) == pytest.approx([0.9, 0], abs=0.12)
    low, high = optimiser.window(best)["a"]
    assert low < best["a"] <= high < 0.72
    assert optimiser.predict([best], "time").mean == pytest.approx(2 - best["a"], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_part_is_spent_on_a_recipe_that_is_slower_than_ones_that_surely_pass(seed):
    optimiser = Optimiser(SQUARE, "pass", seed=seed, outcomes={"time": Outcome("lower", formula="2 - a")})
    sure = [{"a": 0.5, "b": b} for b in (0.45, 0.5, 0.55)]
    optimiser.tell([*sure, {"a": 0.2, "b": 0.5}, {"a": 0.9, "b": 0.5}], passed=range(4))
    optimiser.tell([*sure, {"a": 0.3, "b": 0.5}, {"a": 0.7, "b": 0.1}], passed=range(4))
    assert columns(optimiser.ask())[0].min() > 0.52


def test_a_limit_on_a_measured_outcome_is_kept():
    optimiser = Optimiser(SQUARE, "measure", 4, outcomes={"rate": "higher", "density": Outcome(low=99.5)})
    for _ in range(6):
        a, b = columns(options := optimiser.ask())
        optimiser.tell(options, values={"rate": a + b, "density": 100 - a**2 - b**2})
    (a,), (b,) = columns(optimiser.recommend())
    assert a**2 + b**2 <= 0.5
    assert a + b > 0.9


def test_a_target_alone_is_aimed_at():
    optimiser = Optimiser(SQUARE, "measure", 3, outcomes={"shot": Outcome(low=25, high=32)})
    for _ in range(4):
        a, b = columns(options := optimiser.ask())
        optimiser.tell(options, values={"shot": 10 + 100 * a * b})
    assert 25 < 10 + 100 * columns(optimiser.recommend()).prod() < 32


def test_a_limit_on_a_computed_outcome_is_a_constraint():
    optimiser = Optimiser(SQUARE, outcomes={"cost": Outcome(high=0.4, formula="a + b")})
    assert columns(optimiser.ask()).sum(axis=0).max() <= 0.4
    with pytest.raises(ValueError, match="cost at most -1"):
        Optimiser(SQUARE, outcomes={"cost": Outcome(high=-1, formula="a + b")})
    with pytest.raises(ValueError, match="has no value at"):
        Optimiser(SQUARE, outcomes={"cost": Outcome(formula="log(a - 0.5)")})
    with pytest.raises(ValueError, match="computed"):
        optimiser.tell(scatter(1), values={"cost": [1]})


def test_it_learns_where_parts_fail():
    optimiser, failures = Optimiser(SQUARE, "best", 4), []
    for _ in range(12):
        options = optimiser.ask()
        fails = columns(options)[0] > 0.7
        failures.append(fails.sum())
        chosen = None if fails.all() else [np.where(fails, -np.inf, hill(options)).argmax()]
        optimiser.tell(options, chosen=chosen, failed=np.flatnonzero(fails))
    assert sum(failures[6:]) <= 3
    assert 0.5 < optimiser.recommend()[0]["a"] <= 0.7


@pytest.mark.parametrize(("lot", "top"), [("A", (0.3, 0.25)), ("B", (0.8, 0.25))])
def test_the_advice_is_for_todays_conditions(lot, top):
    optimiser = Optimiser(SQUARE, "measure", conditions={"lot": Categorical(["A", "B"])}, today={"lot": lot})
    measured(optimiser, scatter(25), (0.3, 0.25), conditions={"lot": "A"}, parts=range(25))
    measured(optimiser, scatter(25, 1), (0.8, 0.25), conditions={"lot": "B"})
    optimiser.tell(scatter(25)[:1], parts=[0], skipped=True)  # a known part keeps its own conditions
    assert hill(optimiser.recommend(), top)[0] > -0.5


def test_a_plate_is_judged_in_small_sets_until_every_part_was_seen():
    optimiser = Optimiser(Space(SQUARE, shared=["b"]), "ranking", 5)
    plate, seen = optimiser.propose(count=24).new, []
    assert len(set(columns(plate)[0])) == 24
    optimiser.tell(plate, parts=range(24), skipped=True)
    while question := optimiser.review(range(24)):
        shown = [plate[part] for part in question.earlier]
        optimiser.tell(shown, parts=question.earlier, order=np.argsort(-hill(shown)))
        seen.append(question.earlier)
    assert set().union(*seen) == set(range(24))
    assert {len(shown) for shown in seen} == {5}
    assert len(seen) <= 8


@pytest.mark.parametrize("seed", range(3))
def test_a_shared_setting_is_explored_too(seed):
    optimiser = Optimiser(Space(SQUARE, shared=["b"]), "measure", 8, seed, start={"a": 0.5, "b": 0.55})
    for _ in range(4):
        measured(optimiser, optimiser.ask(), top=(0.8, 0.15))
    assert optimiser.recommend()[0]["b"] == pytest.approx(0.15, abs=0.1)


def test_pending_recipes_are_not_planned_again():
    optimiser = measured(Optimiser({"a": Real(0, 1, step=0.1), "b": Real(0, 1, step=0.1)}, "measure"), scatter(10))
    pending = optimiser.propose().new
    assert not any(recipe in pending for recipe in optimiser.propose(pending=pending).new)


def test_parts_that_are_gone_are_not_shown():
    optimiser = Optimiser(SQUARE, "ranking", 3, new=1)
    optimiser.tell(scatter(4), parts=["w", "x", "y", "z"], order=range(4))
    proposal = optimiser.propose(at_hand=["z"])
    assert (proposal.earlier, len(proposal.new)) == (["z"], 2)


def test_an_earlier_campaign_is_followed_until_it_misleads():
    old = measured(Optimiser({"a": Real(0, 2), "b": Real(-1, 1)}, "measure"), scatter(40))
    optimiser = Optimiser(SQUARE, "measure", earlier=[old])
    assert hill(optimiser.recommend())[0] > -0.5
    measured(optimiser, scatter(15, 1), top=(0.2, 0.8))
    assert hill(optimiser.recommend(), (0.2, 0.8))[0] > -0.6


def test_the_engineers_view_shows_what_matters():
    optimiser, recipes = Optimiser(SQUARE, "measure"), scatter(30)
    optimiser.tell(recipes[:3], values=-((columns(recipes[:3])[0] - 0.6) ** 2))
    assert optimiser.outlook().chance_of_gain > 0.3
    optimiser.tell(recipes[3:], values=-((columns(recipes[3:])[0] - 0.6) ** 2))
    (best,) = optimiser.recommend()
    assert optimiser.outlook().stop
    assert optimiser.importance()["a"] > 0.95
    window = optimiser.window(best)
    assert window["b"] == (0, 1)
    assert window["a"] == pytest.approx((0.45, 0.75), abs=0.08)
    view = optimiser.landscape("a", "b", best, size=11)
    assert view.worth.shape == view.spread.shape == view.acceptable.shape == (11, 11)
    assert view.x[view.worth.mean(axis=0).argmax()] == pytest.approx(0.6)
    assert optimiser.merit([best])[0] > 0 > optimiser.merit([{"a": 0, "b": 0}])[0]
