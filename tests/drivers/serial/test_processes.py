from xml.etree import ElementTree

import numpy as np
import pytest

from dialin.controller.profiles.loading import load, shipped
from dialin.drivers.simulators.registry import create_simulator


@pytest.fixture(params=["laser", "fdm", "edm"])
def machine(request):
    """The process, the starting recipe, and allowed recipes at random."""
    profile = load(shipped()[request.param])
    space = profile.job.space
    points = space.snap(np.random.default_rng(0).random((1000, len(space))))
    recipes = space.decode(points[space.satisfied(points)])
    return create_simulator(request.param, profile.machine).process, profile.job.start, recipes


def test_some_recipes_fail_and_none_is_best_at_everything(machine):
    process, start, recipes = machine
    fails = process.fails(process.columns(recipes))
    assert 0.03 < fails.mean() < 0.5
    assert not process.fails(process.columns([start]))[0]
    criteria = process.truth(process.columns(recipes))[~fails]
    near_best = criteria > criteria.max(axis=0) - 0.5 * criteria.std(axis=0)
    assert not near_best.all(axis=1).any()


def test_each_part_has_a_picture_of_its_own(machine):
    process, start, recipes = machine
    rng = np.random.default_rng(0)
    parts = [process.make(recipe, rng) for recipe in (start, start, *recipes[:60])]
    assert {part.failed for part in parts} == {True, False}
    assert len({part.svg for part in parts}) == len(parts)
    for part in parts:
        assert ElementTree.fromstring(part.svg).tag.endswith("svg") and "nan" not in part.svg
