"""The regret figure and the simulated operator, against sums done the long way."""

from collections import Counter

import numpy as np
import pytest

from dialin.controller.campaigns.definition import Job
from dialin.controller.simulation.judge import NOISE, SLIPS, judge
from dialin.controller.simulation.truth import LENIENCE, Truth
from dialin.drivers.simulators.base import Process, SimulatedPart

SPREAD = 12**-0.5  # of a uniform number from 0 to 1


class Slope(Process):
    """Higher x is better, until it fails above 0.8. A second criterion, if there is one, wants the opposite."""

    def __init__(self, criteria):
        self.nominal, self._signs = {"x": 0.5}, [1, -1][:criteria]

    def truth(self, columns):
        return np.outer(columns["x"], self._signs)

    def fails(self, columns):
        return columns["x"] > 0.8

    def make(self, recipe, rng):
        raise NotImplementedError


def truth(criteria, question="choice", **tables):
    return Truth(Slope(criteria), Job(settings={"x": {"low": 0, "high": 1}}, campaign={"question": question}, **tables))


def test_with_one_criterion_regret_is_the_gap_to_the_best_recipe_that_works():
    slope = truth(1)
    assert slope.regret([{"x": 0.5}, {"x": 0.7}]) == pytest.approx(0.3 / SPREAD, rel=0.01)
    assert slope.regret([{"x": 0.8}]) == pytest.approx(0, abs=1e-3)
    assert slope.regret([{"x": 0.9}]) == pytest.approx(0.8 / SPREAD, rel=0.01)


def test_where_parts_pass_the_goal_is_the_cheapest_recipe_that_does():
    slope = truth(1, "pass", outcomes={"cost": {"formula": "x", "goal": "lower"}})
    lowest = 0.5 - LENIENCE * SPREAD
    spread = (0.8 - lowest) * SPREAD
    assert slope.regret([{"x": 0.6}]) == pytest.approx((0.6 - lowest) / spread, rel=0.02)
    assert slope.regret([{"x": 0.3}]) == pytest.approx((0.8 - lowest) / spread, rel=0.02)


def test_what_a_constraint_forbids_is_no_part_of_the_goal():
    assert truth(1, constraints={"c": "x <= 0.6"}).regret([{"x": 0.3}]) == pytest.approx(0.5 / SPREAD, rel=0.02)


def test_with_two_criteria_each_taste_takes_its_favourite():
    def loss(x, a, b):
        return 2 * max(a * (0.8 - x), b * x) / SPREAD

    tastes = np.random.default_rng(0).dirichlet([1, 1], 16)
    expected = np.mean([min(loss(0.2, a, b), loss(0.7, a, b)) - loss(0.8 * a, a, b) for a, b in tastes])
    assert truth(2).regret([{"x": 0.2}, {"x": 0.7}]) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("gap", "wrong"), [(10, 0), (NOISE * 2**0.5, 0.1587)])
def test_the_operator_errs_as_often_as_noise_and_slips_say(gap, wrong):
    parts = {"low": SimulatedPart((0,)), "high": SimulatedPart((gap * SPREAD,)), "lost": SimulatedPart((9,), True)}
    slope, rng = truth(1), np.random.default_rng(0)
    said = [judge("best", parts, slope, rng) for _ in range(5000)]
    assert all(answer["failed"] == ["lost"] for answer in said)
    share = Counter(answer["parts"][0] for answer in said)["low"] / len(said)
    expected = SLIPS / 2 + (1 - SLIPS) * wrong
    assert share == pytest.approx(expected, abs=3 * (expected / len(said)) ** 0.5)
