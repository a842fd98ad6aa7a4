import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialin.models import Categorical, Formula, Integer, Levels, Outcome, Real, Space

SETTINGS = {
    "power": Real(100, 400, step=5),
    "speed": Real(400, 1600),
    "passes": Integer(1, 4),
    "gas": Categorical(["N2", "O2"], retired=["air"]),
}
RECIPE = {"power": 200, "speed": 800.0, "passes": 2, "gas": "N2"}


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: Real(2, 1), "must be below"),
        (lambda: Real(0, math.inf), "finite"),
        (lambda: Real(0, 1, step=2), "at most the range"),
        (lambda: Real(0, 1, log=True), "log scale"),
        (lambda: Integer(0.5, 3), "whole"),
        (lambda: Levels([1, 1]), "different"),
        (lambda: Categorical("abc"), "must be a list"),
        (lambda: Categorical(["a"], retired=["a"]), "different"),
        (lambda: Outcome("up"), "'higher', 'lower' or None"),
        (lambda: Outcome(low=2, high=1), "must be below"),
        (lambda: Space({}), "1 to 64"),
        (lambda: Space(SETTINGS, shared=["layer"]), "'layer'"),
    ],
)
def test_a_bad_description_is_refused_with_its_cause(make, says):
    with pytest.raises(ValueError, match=says):
        make()


def test_decimal_steps_come_out_as_people_write_them():
    assert Real(8, 9.8, step=0.1).values() == [tenths / 10 for tenths in range(80, 99)]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"power": 405}, "outside 100 to 400"),
        ({"power": 202}, "steps of 5"),
        ({"passes": 1.5}, "steps of 1"),
        ({"gas": "air"}, "not one of"),
        ({"speed": math.nan}, "finite"),
        ({"sped": 1}, "unknown setting 'sped'"),
        ({"speed": 1600}, "'energy'"),
    ],
)
def test_the_check_names_what_is_wrong(change, says):
    space = Space(SETTINGS, {"energy": "power / speed >= 0.2"})
    space.check(RECIPE)
    with pytest.raises(ValueError, match=says):
        space.check(RECIPE | change)


def test_history_may_be_off_the_steps_outside_the_bounds_or_retired():
    space = Space(SETTINGS)
    history = [RECIPE, RECIPE | {"power": 202}, RECIPE | {"speed": 2000}, RECIPE | {"gas": "air"}]
    assert np.isfinite(space.encode(history)).all()
    assert [space.allows(recipe) for recipe in history] == [True, False, False, False]


def test_a_batch_shares_its_shared_settings():
    space = Space(SETTINGS, shared=["gas"])
    space.check_batch([RECIPE, RECIPE | {"power": 300}])
    with pytest.raises(ValueError, match="gas is shared"):
        space.check_batch([RECIPE, RECIPE | {"gas": "O2"}])


@pytest.mark.parametrize(
    "text",
    [
        "power / (speed * passes) ** 0.5 - 3 % passes + power // 7",
        "40 <= power / speed * 200 <= 120",
        "gas == 'N2' and not passes > 2 or speed < 500",
        "(1 if gas != 'O2' else 2.5) * max(power, speed / 3, 250) + min(1, abs(-passes))",
        "sqrt(speed) * log(power) - log10(speed) + exp(-passes)",
    ],
)
def test_formulas_agree_with_python(text):
    space, formula = Space(SETTINGS), Formula(text, SETTINGS)
    for recipe in space.decode(space.survey[:40]):
        assert formula(recipe) == pytest.approx(float(eval(text, vars(math) | recipe)))


def test_a_limit_that_holds_on_paper_holds():
    Space({"a": Real(0, 1, step=0.1), "b": Real(0, 1, step=0.1)}, ["a + b <= 0.3"]).check({"a": 0.1, "b": 0.2})


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("powr > 1", "unknown setting 'powr'"),
        ("power ^ 2 > 1", r"\*\*"),
        ("power > 1,5", "point, not a comma"),
        ("gas == 'o2'", "no setting has the choice 'o2'"),
        ("power", "must compare"),
        ("power = 3", "cannot read"),
        ("open('N2') > 1", "unknown function 'open'"),
        ("power.real > 1", "Attribute is not available"),
        ("-" * 400 + "power < 1", "nested"),
        ("power + " * 100 + "1 > 0", "at most 500"),
        ("power > 400", "satisfies constraint 'mine'"),
    ],
)
def test_a_bad_constraint_is_refused_by_name(text, says):
    with pytest.raises(ValueError, match=says) as refusal:
        Space(SETTINGS, {"fine": "speed > 500", "mine": text})
    assert "'mine'" in str(refusal.value)


def test_constraints_that_only_clash_together_are_all_named():
    with pytest.raises(ValueError, match="all of the constraints 'fast', 'slow'"):
        Space(SETTINGS, {"fast": "speed > 900", "slow": "speed < 800"})


@given(st.lists(st.floats(0.02, 0.98), min_size=5, max_size=5))
def test_a_tiny_allowed_region_is_found(centre):
    settings = {f"x{i}": Real(0, 1) for i in range(5)}
    space = Space(settings, [f"abs(x{i} - {middle}) < 0.002" for i, middle in enumerate(centre)])
    assert np.abs(space.survey - centre).max() < 0.002
