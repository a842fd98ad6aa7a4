import numpy as np
import pytest
from exact_posteriors import unbeaten
from hypothesis import given, settings
from hypothesis import strategies as st

from dialin.models import Categorical, Optimiser, Real
from dialin.models.talk import readings
from dialin.models.talk.model import METHODS

SETTINGS = {"a": Real(0, 1), "b": Real(0, 1)}
THREE = [{"a": a, "b": 0.5} for a in (0.1, 0.5, 0.9)]


def utility(options, peak=(0.15, 0.8)):
    return -np.array([np.hypot(option["a"] - peak[0], option["b"] - peak[1]) for option in options])


@pytest.mark.parametrize("method", METHODS)
def test_each_method_drives_the_loop_to_the_peak(method):
    measuring = method == "regression"
    optimiser = Optimiser(SETTINGS, "measure" if measuring else "best", size=4, inference=method)
    for _ in range(6):
        options = optimiser.ask()
        values = utility(options)
        optimiser.tell(options, **({"values": values} if measuring else {"chosen": [values.argmax()]}))
    assert utility(optimiser.recommend())[0] > -0.12
    assert optimiser.criteria == 1


@pytest.mark.parametrize("criteria", [1, 2])
def test_choices_reveal_the_number_of_criteria(criteria):
    rng, optimiser = np.random.default_rng(0), Optimiser({"x": Real(0, 1)}, size=3, inference="variational-elliptical")
    for x in rng.random((25, 3)):
        looks = rng.normal([np.cos(5 * x), np.sin(5 * x)][:criteria], 0.05)
        optimiser.tell([{"x": each} for each in x], chosen=np.flatnonzero(unbeaten(looks)))
    assert optimiser.criteria == criteria
    assert [score.criteria for score in optimiser.scores()] == list(range(1, criteria + 2))
    assert all(len(score.pointwise) == len(score.pareto_k) == 25 for score in optimiser.scores())
    chances = optimiser.choice_probabilities([{"x": x} for x in (0.02, 0.3, 0.7)])
    assert [chance > 0.5 for chance in chances] == [True, criteria == 2, False]
    assert len(optimiser.ask()) == 3


def test_regression_trades_off_named_outcomes():
    optimiser = Optimiser(SETTINGS, "measure", 12, inference="regression", outcomes={"up": "higher", "down": "lower"})
    options = optimiser.ask()
    optimiser.tell(options, values={"up": utility(options, (0.1, 0.5)), "down": -1e4 * utility(options, (0.9, 0.5))})
    spread = optimiser.recommend(4)
    assert optimiser.criteria == 2
    assert all(abs(recipe["b"] - 0.5) < 0.2 for recipe in spread)
    assert np.ptp([recipe["a"] for recipe in spread]) > 0.3


@pytest.mark.parametrize(
    ("method", "said", "cause"),
    [
        ("regression", {"chosen": [0]}, "one chosen part"),
        ("laplace", {"chosen": [0, 1]}, "several kept parts"),
        ("laplace", {"chosen": [0], "remembered": True}, "from memory"),
        ("variational", {"values": [1, 2, 3]}, "numbers"),
        ("elliptical", {"order": [0, 1, 2]}, "a ranking"),
        ("ep", {"chosen": [0], "failed": [1]}, "could not be made"),
        ("skew", {"values": {"speed": [1, 2, 3]}}, "named outcomes"),
        ("variational-elliptical", {"chosen": [0, 1], "tied": True}, "a tie"),
    ],
)
def test_a_method_says_what_it_cannot_take(method, said, cause):
    optimiser, untold = (Optimiser(SETTINGS, inference=method) for _ in range(2))
    with pytest.raises(ValueError, match=f"'{method}' cannot take .*{cause}.* It takes"):
        optimiser.tell(THREE, **said)
    assert optimiser.ask() == untold.ask()


def test_limits_of_size_are_named(monkeypatch):
    with pytest.raises(ValueError, match="more than 12 parts"):
        Optimiser(SETTINGS, inference="variational-elliptical").tell(THREE * 5, chosen=[0, 1])
    monkeypatch.setattr(readings, "MOST_READINGS", 1)
    optimiser = Optimiser(SETTINGS, inference="skew")
    optimiser.tell(THREE, chosen=[0])
    with pytest.raises(ValueError, match="takes 1 numbers and comparisons, not 2"):
        optimiser.ask()


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=4)
@given(data=st.data())
def test_repeats_and_contradictions_give_probabilities(method, data):
    optimiser = Optimiser({"a": Real(0, 1), "b": Categorical(["p", "q"])}, "best", 2, inference=method, criteria=1)
    recipe = st.fixed_dictionaries({"a": st.sampled_from([0.0, 0.5, 0.5 + 1e-9, 3.0]), "b": st.sampled_from("pq")})
    said = [{"values": [1.0, 1.0, 1.0]}, {"values": [0.0, 1e9, None]}] * (method in ("regression", "ep", "skew"))
    said += [{"chosen": [0]}, {"chosen": [2]}, {"chosen": []}, {"passed": [0, 1, 2]}] * (method != "regression")
    said += [{"chosen": [0, 1, 2]}] * (method == "variational-elliptical")
    for options in data.draw(st.lists(st.lists(recipe, min_size=3, max_size=3), min_size=1, max_size=6)):
        optimiser.tell(options, **data.draw(st.sampled_from(said)))
    assert sum(optimiser.choice_probabilities([{"a": 0.2, "b": "p"}, {"a": 0.9, "b": "q"}])) == pytest.approx(1)
    for option in optimiser.ask():
        optimiser.space.check(option)
