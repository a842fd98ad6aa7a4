"""The library as a user calls it."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from exact_posteriors import unbeaten

from dialin.models import Categorical, Integer, Optimiser, Real

SETTINGS = {"power": Real(100, 400, step=5), "passes": Integer(1, 4), "gas": Categorical(["N2", "O2"])}
SQUARE = {"a": Real(0, 1), "b": Real(0, 1)}
LINE = {"x": Real(0, 1)}


def hill(recipes, top=(0.8, 0.25)):
    """With a standard deviation of about 1, and 0 at its top."""
    return np.array([-4.5 * math.dist((recipe["a"], recipe["b"]), top) for recipe in recipes])


def answer(question, looks):
    return {
        "best": {"chosen": [looks.argmax()]},
        "choice": {"chosen": [looks.argmax()]},
        "ranking": {"order": np.argsort(-looks)},
        "pass": {"passed": np.flatnonzero(looks > -1.2)},
        "measure": {"values": looks},
    }[question]


def play(optimiser, rounds, utility=hill):
    rng, asked = np.random.default_rng(0), []
    for _ in range(rounds):
        asked.append(optimiser.ask())
        optimiser.tell(asked[-1], **answer(optimiser.asking, rng.normal(utility(asked[-1]), 0.1)))
    return asked


def along(*values):
    return [{"x": value} for value in values]


@pytest.mark.parametrize(
    ("question", "options", "rounds"),
    [
        ("best", {"size": 2}, 25),
        ("best", {}, 7),
        ("choice", {}, 7),
        ("ranking", {"new": 1}, 12),
        ("pass", {}, 8),
        ("measure", {"size": 4}, 5),
        ("auto", {}, 16),
        ("best", {"size": 12}, 4),
        *[("measure", {"size": 2, "acquisition": rule}, 9) for rule in ("eubo", "ei", "ucb", "thompson")],
    ],
)
def test_each_way_of_asking_finds_the_top(question, options, rounds):
    optimiser = Optimiser(SQUARE, question, **options)
    play(optimiser, rounds)
    assert hill(optimiser.recommend())[0] > (-0.9 if question == "pass" else -0.5)  # the average recipe has -2.2


@pytest.mark.parametrize(("question", "new", "expected"), [("choice", None, 4), ("ranking", 1, 1), ("pass", None, 5)])
def test_a_question_has_as_many_new_parts_as_asked_for(question, new, expected):
    first, second = play(Optimiser(SQUARE, question, new=new), 2)
    assert (len(first), len(second)) == (5, 5)
    assert sum(option not in first for option in second) == expected


def test_left_to_itself_it_asks_at_most_twice_for_each_part_and_moves_on_to_rankings():
    optimiser, made, idle = Optimiser(SQUARE, "auto"), [], []
    for options in play(optimiser, 14):
        idle.append(all(option in made for option in options))
        made += options
    assert any(idle)
    assert not any(np.logical_and(idle[1:], idle[:-1]))
    assert optimiser.asking == "ranking"


def test_an_operator_who_is_lost_among_many_parts_gets_short_rankings():
    sizes = {}
    for crowding in (0, 3):
        rng, optimiser = np.random.default_rng(0), Optimiser(SQUARE, "auto", size=6)
        pool = [dict(zip("ab", point, strict=True)) for point in rng.random((20, 2))]
        for size in [2, 6] * 25:
            shown = [pool[n] for n in rng.choice(20, size, replace=False)]
            optimiser.tell(shown, order=np.argsort(-rng.normal(hill(shown), 0.05 * (size / 2) ** crowding)))
            optimiser.diagnostics()  # the chains move on after each answer, as in a campaign
        for _ in range(3):
            optimiser.tell(pool[:2], chosen=[hill(pool[:2]).argmax()])
        sizes[crowding] = len(optimiser.ask())
    assert sizes[3] < sizes[0] == 6


def test_a_factorial_design_comes_first_and_whole():
    asked = play(Optimiser(SQUARE, "measure", size=3, design="factorial"), 4)
    made = [(recipe["a"], recipe["b"]) for options in asked for recipe in options]
    assert sorted(made[:9]) == [(a, b) for a in (0, 0.5, 1) for b in (0, 0.5, 1)]
    assert len(set(made)) == 12


def test_the_same_seed_and_calls_give_the_same_suggestions():
    runs = [play(Optimiser(SQUARE, seed=seed), 3) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_state_is_a_cache_that_travels_and_may_be_dropped():
    history = play(first := Optimiser(SQUARE, "ranking"), 6)
    state, merits = first.state, []
    for kept, told in ((state, history), (None, history), (state, history[1:])):
        optimiser = Optimiser(SQUARE, "ranking", state=kept)
        for options in told:
            optimiser.tell(options, order=np.argsort(-hill(options)))
        merits.append(hill(optimiser.recommend())[0])
    assert min(merits) > -0.3


def test_state_carries_the_chains_exactly_and_is_ignored_when_damaged():
    history = play(first := Optimiser(SQUARE, "choice"), 4)
    last, state = first.ask(), first.state
    first.tell(last, chosen=[0, 1])

    def asked(state):
        optimiser = Optimiser(SQUARE, "choice", state=state)
        rng = np.random.default_rng(0)
        for options in history:
            optimiser.tell(options, **answer("choice", rng.normal(hill(options), 0.1)))
        optimiser.tell(last, chosen=[0, 1])
        return optimiser.ask()

    assert asked(state) == first.ask() != (cold := asked(None))
    assert Optimiser(SQUARE, state=first.state).state == first.state
    for damaged in (b"", state[:-9], state[:-50] + b"A" * 20 + state[-30:], pickle.dumps(print)):
        assert asked(damaged) == cold
    with pytest.raises(ValueError, match="state must be"):
        Optimiser(SQUARE, state={})


def test_state_grows_no_faster_than_the_answers():
    rng, optimiser, sizes = np.random.default_rng(0), Optimiser(SQUARE, "best"), []
    for count in (20, 180):
        for pair in rng.random((count, 2, 2)):
            options = [dict(zip("ab", point, strict=True)) for point in pair]
            optimiser.tell(options, chosen=[hill(options).argmax()])
        optimiser.ask()
        sizes.append(len(optimiser.state))
    assert sizes[1] < 10 * sizes[0]


@pytest.mark.parametrize(
    "said",
    [
        {},
        {"chosen": [3]},
        {"chosen": [-1]},
        {"chosen": [0, 0]},
        {"chosen": [0.0]},
        {"chosen": [True]},
        {"chosen": 0},
        {"chosen": [0], "tied": True},
        {"chosen": [0], "failed": [0]},
        {"chosen": [0], "order": [0, 1, 2]},
        {"chosen": [0], "skipped": True},
        {"chosen": [0], "parts": ["a", "a", "b"]},
        {"chosen": [0], "parts": ["a"]},
        {"chosen": [0], "conditions": {"lot": 1}},
        {"chosen": [0], "question": "which"},
        {"order": [0, 1]},
        {"values": [1, 2]},
        {"values": [1, 2, math.nan]},
        {"values": {"density": [1, 2, math.inf]}},
        {"values": [1, 2, "3"]},
        {"chosen": [0], "options": []},
        {"chosen": [0], "options": [{"power": math.nan, "passes": 1, "gas": "N2"}]},
        {"chosen": [0], "options": [{"power": 100, "passes": 1, "gas": "He"}]},
        {"chosen": [0], "options": [{"power": 100, "passes": 1, "gas": "N2", "speed": 1}]},
        {"chosen": [0], "options": [{"power": 100}]},
    ],
    ids=str,
)
def test_a_bad_answer_is_refused_and_changes_nothing(said):
    optimiser = Optimiser(SETTINGS, size=3)
    options = optimiser.ask()
    with pytest.raises(ValueError):
        optimiser.tell(**{"options": options} | said)
    assert optimiser.ask() == options
    assert optimiser.propose().new == options


@pytest.mark.parametrize(
    "options",
    [
        {"question": "rank"},
        {"size": 1},
        {"size": 49},
        {"new": 6},
        {"criteria": 0},
        {"seed": -1},
        {"acquisition": "magic"},
        {"inference": "magic"},
        {"start": {"a": 2, "b": 0}},
        {"max_move": 0.1},
        {"outcomes": {"time": "less"}},
        {"conditions": {"lot": Categorical(["A"])}},
        {"conditions": {"a": Real(0, 1)}, "today": {"a": 0}},
        {"earlier": [None]},
    ],
    ids=str,
)
def test_a_bad_argument_is_refused(options):
    with pytest.raises(ValueError):
        Optimiser(SQUARE, **options)


def test_one_slip_does_not_wreck_a_campaign():
    optimiser = Optimiser(SQUARE, "ranking", new=1)
    play(optimiser, 12)
    best, worst = optimiser.recommend()[0], {"a": 0.0, "b": 1.0}
    optimiser.tell([worst, best], order=[0, 1])
    assert optimiser.chance_beats(best, worst) > 0.8
    assert hill(optimiser.recommend())[0] > -0.5


def test_a_tie_is_not_a_trade_off():
    found = {}
    for special in ("tied", "trade_off"):
        rng, optimiser = np.random.default_rng(0), Optimiser(LINE, size=2)
        for x in rng.random(12):
            optimiser.tell(along(x / 2, 1 - x / 2), chosen=[0, 1], **{special: True})
            optimiser.tell(along(0.5, 0.5 + x / 2), chosen=[0, 1] if special == "trade_off" else [0])
        found[special] = optimiser.criteria
    assert found["tied"] == 1 < found["trade_off"]


def test_all_bad_steers_away_where_a_skip_does_not():
    chances = {}
    for name, said in {"all bad": {"chosen": []}, "skip": {"skipped": True}}.items():
        optimiser = Optimiser(LINE, size=3)
        optimiser.tell(along(0.7, 0.8, 0.9), chosen=[1])
        optimiser.tell(along(0.1, 0.2, 0.3), **said)
        chances[name] = optimiser.chance_beats({"x": 0.8}, {"x": 0.2})
    assert 1 - chances["all bad"] < (1 - chances["skip"]) / 2


def test_a_comparison_from_memory_counts_for_less():
    optimiser = Optimiser(LINE, "best", size=2)
    for _ in range(4):
        optimiser.tell(along(0.45, 0.55), chosen=[0])
        optimiser.tell(along(0.45, 0.55), chosen=[1], remembered=True)
    assert optimiser.chance_beats({"x": 0.45}, {"x": 0.55}) > 0.6


@pytest.mark.parametrize("measured", [False, True])
def test_recommendations_spread_over_the_trade_offs(measured):
    goals = {"left": "lower", "right": "lower"} if measured else None
    rng, optimiser = np.random.default_rng(0), Optimiser(SQUARE, "measure" if measured else "choice", outcomes=goals)
    for _ in range(10):
        options = optimiser.ask()
        looks = rng.normal([hill(options, (0.1, 0.7)), hill(options, (0.9, 0.7))], 0.1)
        said = (
            {"values": {"left": -looks[0], "right": -looks[1]}}
            if measured
            else {"chosen": np.flatnonzero(unbeaten(looks))}
        )
        optimiser.tell(options, **said)
    a, b = np.array([list(recipe.values()) for recipe in optimiser.recommend(5)]).T
    assert optimiser.objectives == 2
    assert np.ptp(a) > 0.3
    assert np.abs(b - 0.7).mean() < 0.12
    front = [{"a": 0.3, "b": 0.7}, {"a": 0.7, "b": 0.7}]
    assert optimiser.pareto_set([*front, {"a": 0.3, "b": 0.1}]) == front
    assert optimiser.choice_probabilities([*front, {"a": 0.3, "b": 0.1}]) == pytest.approx([1, 1, 0], abs=0.3)


def test_an_operator_who_keeps_nearly_all_is_not_taken_for_blind():
    rng, optimiser = np.random.default_rng(0), Optimiser(SQUARE, "choice", criteria=2)
    for points in rng.random((40, 4, 2)):
        looks = rng.normal([points[:, 0], 0.05 * points[:, 1] - points[:, 0]], 0.01)
        optimiser.tell([dict(zip("ab", p, strict=True)) for p in points], chosen=np.flatnonzero(unbeaten(looks)))
    assert optimiser._now.posterior.threshold < 0.5
    means = optimiser.predict([{"a": a, "b": 0.5} for a in np.linspace(0, 1, 9)]).mean
    assert np.corrcoef(means)[0, 1] < -0.8


def test_a_gamble_is_not_offered_as_a_trade_off():
    optimiser, a = Optimiser(SQUARE, "measure"), np.linspace(0, 1, 12)
    made = [{"a": x, "b": b} for b in (0, 0.1, 0.2) for x in a]
    loss = np.repeat([0, 0.05, 0.2], len(a))
    optimiser.tell(made, values={"speed": np.tile(a, 3) - loss, "finish": np.tile(1 - a**2, 3) - loss})
    means = optimiser.predict(optimiser.recommend(12)).mean
    assert (means[:, :, None] - means[:, None]).min(axis=0).max() < 0.5


@pytest.mark.parametrize("question", ["choice", "ranking", "pass"])
def test_criteria_are_scored_on_request_where_one_is_taken_for_granted(question):
    play(asked := Optimiser(SQUARE, question), 5)
    play(unasked := Optimiser(SQUARE, question), 5)
    one, two, *_ = asked.scores()
    assert (one.criteria, two.criteria, asked.criteria) == (1, 2, 1)
    assert len(one.pointwise) >= 5
    assert two.total - 3 < one.total < 0
    assert asked.recommend() == unasked.recommend()


def test_numbers_inform_choices_through_a_learned_link():
    rng, optimiser = np.random.default_rng(0), Optimiser(SQUARE, "best")
    measured = [dict(zip("ab", point, strict=True)) for point in rng.random((40, 2))]
    optimiser.tell(measured, values={"roughness": 3 - hill(measured)})
    for options in np.reshape(measured[:15], (3, 5)).tolist():
        optimiser.tell(options, order=np.argsort(-hill(options)))
    assert hill(optimiser.recommend())[0] > -0.4


def test_bands_are_in_the_outcomes_units_and_hold_the_truth():
    rng, optimiser = np.random.default_rng(0), Optimiser(LINE, "measure", outcomes={"time": "lower"})
    x, grid = rng.random(25), np.linspace(0.05, 0.95, 19)
    optimiser.tell(along(*x), values={"time": rng.normal(500 + 100 * np.sin(7 * x), 5)})
    (mean,), (low,), (high,) = optimiser.predict(along(*grid), "time")
    truth = 500 + 100 * np.sin(7 * grid)
    assert np.mean((low < truth) & (truth < high)) > 0.8
    assert np.abs(mean - truth).mean() < 5
    assert np.median(high - low) < 25


def test_describing_a_job_does_not_load_the_numerics():
    code = "import sys, dialin.models as m; m.Space({'a': m.Real(0, 1)}, ['a > 0'])"
    code += "; print({'numba', 'scipy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_compiled_file_cut_short_by_a_power_cut_is_made_again(tmp_path):
    (tmp_path / "kernel.py").write_text(
        "from dialin.models.compiled import compiled\nprint(compiled(lambda x: x + 1)(1))"
    )
    for damaged in ("nothing", "nbc", "nbi"):
        files = list(tmp_path.rglob(f"*.{damaged}"))
        assert files or damaged == "nothing"
        for file in files:
            file.write_bytes(b"")
        assert subprocess.check_output([sys.executable, tmp_path / "kernel.py"], text=True) == "2\n"


def test_a_long_campaign_weighs_the_number_of_criteria_now_and_then():
    rng, optimiser, scored = np.random.default_rng(0), Optimiser(LINE, size=5), []
    for count in (40, 4, 1):
        for x in rng.random((count, 5)):
            looks = rng.normal([x, -((x - 0.3) ** 2) * 4], 0.03)
            beaten = (looks[:, :, None] > looks[:, None]).all(axis=0).any(axis=0)
            optimiser.tell(along(*x), chosen=np.flatnonzero(~beaten))
        assert optimiser.criteria == 2
        scored.append(len(optimiser.scores()[0].pointwise))
    assert scored == [40, 40, 45]


def test_an_operator_who_keeps_every_part_is_offered_a_choice_of_recipes_at_once():
    keeps, picks = Optimiser(SQUARE), Optimiser(SQUARE)
    for _ in range(4):
        keeps.tell(keeps.ask(), chosen=range(5))
        picks.tell(options := picks.ask(), chosen=[hill(options).argmax()])
    assert keeps.objectives > 1 == picks.objectives
