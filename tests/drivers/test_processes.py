"""The simulated metal printer and espresso machine, as things to be tuned."""

from xml.etree import ElementTree

import numpy as np
import pytest
from shipped_machines import limits, profile, simulated

from dialin.drivers.interface import Job

BOTH = pytest.mark.parametrize("name", ["lpbf", "coffee"])


def random_recipes(name, count):
    rng = np.random.default_rng(0)
    columns = {
        key: (rng.choice(span.values, count) if span.values else rng.uniform(span.low, span.high, count)).tolist()
        for key, span in limits(name).items()
    }
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


@BOTH
def test_criteria_compete_some_recipes_fail_and_the_start_is_plausible(name):
    simulator, recipes = simulated(name).simulator, random_recipes(name, 4000)
    start = {key: table["start"] for key, table in profile(name)["settings"].items()}
    fails = simulator.true_failures(recipes)
    criteria = simulator.true_criteria(recipes)[~fails]
    assert 0.02 < fails.mean() < 0.5
    assert not (criteria >= np.quantile(criteria, 0.95, axis=0)).all(axis=1).any()
    assert not simulator.true_failures([start])[0]
    assert simulator.true_criteria([start]).min() > np.median(criteria.min(axis=1))


@BOTH
def test_a_part_differs_from_its_twin_but_not_from_itself_after_a_restart(name):
    simulator, recipe = simulated(name).simulator, simulated(name).recipes[0]
    assert simulator.part("A", recipe).criteria != simulator.part("B", recipe).criteria
    assert simulator.part("A", recipe) == simulated(name).simulator.part("A", recipe)


@BOTH
def test_each_part_can_be_judged_even_far_outside_the_ranges(name):
    simulator, recipes = simulated(name).simulator, random_recipes(name, 20)
    for factor in (0, 100):
        recipes.append({key: value if isinstance(value, str) else value * factor for key, value in recipes[0].items()})
    for code, recipe in enumerate(recipes):
        part = simulator.part(str(code), recipe)
        assert np.isfinite([*part.criteria, *part.measurements.values()]).all()
        assert part.notes or ElementTree.fromstring(part.svg).tag.endswith("svg")


def test_old_beans_run_faster_and_taste_flatter():
    simulator = simulated("coffee").simulator
    rested, old = (
        simulator.process.make(simulator.process.nominal | {"bean_age": days}, np.random.default_rng(0))
        for days in (7, 40)
    )
    assert old.measurements["shot_time"] < rested.measurements["shot_time"]
    assert old.criteria[0] < rested.criteria[0]


def test_a_plate_is_made_by_hand_in_one_go():
    setup = simulated("lpbf-plate")
    setup.simulator.load([Job(f"P{slot}", slot, recipe) for slot, recipe in enumerate(setup.recipes)])
    setup.simulator.press_start()
    densities = [setup.simulator.part(code, {}).measurements["density"] for code in ("P0", "P1")]
    assert 100 > densities[0] > densities[1] > 99
    assert (setup.simulator.starts, setup.simulator.made_with) == (1, setup.recipes[1])
