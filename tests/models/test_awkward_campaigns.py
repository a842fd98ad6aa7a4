"""Whatever the settings and whatever is said, suggestions are allowed and beliefs are finite."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialin.models import Categorical, Integer, Levels, Optimiser, Real, Space

KINDS = [
    Real(0, 1),
    Real(0, 1e-5),
    Real(-1e4, 1e4),
    Real(1e-5, 1e4, log=True),
    Real(8, 9.8, step=0.1),
    Real(0, 1, step=0.3),
    Integer(0, 1),
    Integer(1, 20),
    Levels([0.02, 0.03, 0.06]),
    Categorical(["only"]),
    Categorical(["N2", "O2", "air"]),
]
QUESTIONS = st.sampled_from(["best", "choice", "ranking", "pass", "measure", "auto"])


def check_sound(optimiser, size):
    options, advice = optimiser.ask(), optimiser.recommend(3)
    assert 1 <= len(options) <= size
    assert len({str(option) for option in options}) == len(options)
    assert len(advice) == len({str(recipe) for recipe in advice}) >= min(2, optimiser.space.count)
    for recipe in options + advice:
        optimiser.space.check(recipe)
    assert all(0 <= chance <= 1 for chance in optimiser.choice_probabilities(options))
    assert np.isfinite(optimiser.predict(advice)).all()
    return options


@st.composite
def anything_said(draw, count):
    places = draw(st.permutations(range(count)))
    some = places[: draw(st.integers(0, count))]
    numbers = st.lists(st.sampled_from([0, 1e-9, 1, 1, -3e7, None]), min_size=count, max_size=count)
    special = [{"chosen": some, "tied": True}, {"chosen": some, "trade_off": True}] if len(some) > 1 else []
    plain = [{"chosen": some}, {"order": places}, {"passed": some}, {"failed": some}, {"skipped": True}]
    measured = [{"values": draw(numbers)}, {"values": {"wear": draw(numbers), "rate": draw(numbers)}}]
    return draw(st.sampled_from(plain + special + measured))


def really_made(space, recipe, shift):
    """Nearly the recipe, off its steps, or far outside its bounds."""
    numeric = [name for name, setting in space.settings.items() if not isinstance(setting, Categorical)]
    return recipe | {
        name: recipe[name] + shift * (space.settings[name].high - space.settings[name].low) for name in numeric
    }


@settings(max_examples=30)
@given(st.lists(st.sampled_from(KINDS), min_size=1, max_size=5), QUESTIONS, st.integers(2, 7), st.data())
def test_any_campaign_stays_sound(kinds, question, size, data):
    space = Space({f"s{n}": kind for n, kind in enumerate(kinds)})
    optimiser = Optimiser(space, question, size)
    for _ in range(2):
        options = optimiser.ask()
        for _ in range(data.draw(st.integers(1, 3))):
            shifts = data.draw(st.lists(st.sampled_from([0, 0, 1e-12, 0.013, 3, 1e6]), min_size=1, max_size=6))
            made = [really_made(space, data.draw(st.sampled_from(options)), shift) for shift in shifts]
            optimiser.tell(made, **data.draw(anything_said(len(made))))
    check_sound(optimiser, size)


@settings(max_examples=15)
@given(QUESTIONS, st.floats(0.3, 3), st.sampled_from([None, 0.15]), st.sampled_from([0.002, 0.5]), st.data())
def test_no_suggestion_breaks_a_constraint_a_shared_setting_or_the_move_limit(question, ratio, move, slack, data):
    kinds = {"a": Real(0, 10), "b": Real(1, 3, step=0.1), "c": Levels([1, 2, 4]), "gas": Categorical(["N2", "O2"])}
    space = Space(kinds, [f"abs(a / b - {ratio}) <= {slack}", "gas == 'N2' or c > 1"], shared=["c"])
    made = [{"a": 2 * ratio, "b": 2.0, "c": 2, "gas": "N2"}]
    optimiser = Optimiser(space, question, 4, start=made[0], max_move=move)
    for count in (None, 12, None):
        new = optimiser.propose(count=count).new
        space.check_batch(new)
        for recipe in new + optimiser.recommend(2):
            space.check(recipe)
            assert np.abs(space.encode(made) - space.encode([recipe]))[:, :3].max(axis=1).min() <= (move or 1) + 1e-6
        if new:
            optimiser.tell(new[:5], **data.draw(anything_said(len(new[:5]))))
        made += new[:5]


@pytest.mark.parametrize("keeps", [slice(None), slice(0)], ids=["all", "none"])
def test_an_operator_who_always_says_the_same_is_shown_new_parts(keeps):
    optimiser, seen = Optimiser({"a": Real(0, 1), "b": Real(0, 1)}, size=4), set()
    for _ in range(6):
        options = optimiser.ask()
        optimiser.tell(options, chosen=range(4)[keeps])
        seen |= {(round(option["a"], 1), round(option["b"], 1)) for option in options}
    check_sound(optimiser, 4)
    assert len(seen) > 10


def test_cycles_and_contradictions_leave_it_undecided():
    optimiser, parts = Optimiser({"x": Real(0, 1)}, "best", 2), [{"x": 0.2}, {"x": 0.5}, {"x": 0.8}]
    for n in range(12):
        optimiser.tell([parts[n % 3], parts[(n + 1) % 3]], chosen=[0])
        optimiser.tell([parts[0], parts[2]], chosen=[n % 2])
    check_sound(optimiser, 2)
    assert 0.2 < optimiser.choice_probabilities([parts[0], parts[2]])[0] < 0.8


def best_found(kinds, utility, rounds, size=5):
    optimiser = Optimiser({f"s{n}": kind for n, kind in enumerate(kinds)}, "ranking", size)
    for _ in range(rounds):
        options = optimiser.ask()
        optimiser.tell(options, order=np.argsort([-utility(*option.values()) for option in options]))
    check_sound(optimiser, size)
    return list(optimiser.recommend()[0].values())


def test_an_optimum_on_the_bounds_is_reached():
    assert best_found([Real(8, 9.8, step=0.1), Real(0, 1, step=0.05)], lambda a, b: a - 2 * b, 6) == [9.8, 0]


def test_tiny_and_huge_ranges_count_alike():
    tiny, huge = best_found([Real(0, 1e-5), Real(0, 1e4)], lambda a, b: -np.hypot(a * 1e5 - 0.2, b / 1e4 - 0.7), 6)
    assert (tiny * 1e5, huge / 1e4) == pytest.approx((0.2, 0.7), abs=0.08)


def test_only_categories():
    kinds = [Categorical([*"abcd"]), Categorical([*"xyz"]), Categorical([True, False])]
    assert best_found(kinds, lambda p, q, r: "bdac".index(p) + 1.3 * "zxy".index(q) + 0.7 * r, 5) == ["c", "y", True]


def test_fewer_recipes_than_parts_in_a_question():
    assert best_found([Integer(1, 3)], lambda n: -abs(n - 2.2), 3) == [2]


def test_twelve_settings_of_twenty_steps():
    target = np.array([2, 17] * 6)
    found = best_found([Integer(0, 19)] * 12, lambda *x: -np.linalg.norm(x - target), 12)
    assert np.linalg.norm(found - target) < 0.75 * np.linalg.norm(9.5 - target)


def test_history_outside_todays_bounds_teaches_but_is_not_shown():
    optimiser = Optimiser({"x": Real(0, 1, step=0.1)}, "ranking", 3, new=1)
    optimiser.tell([{"x": x} for x in (1.4, 1.13, 0.87, 0.52, 0.1)], order=range(5))
    check_sound(optimiser, 3)
    assert optimiser.recommend()[0]["x"] >= 0.9
