"""The numbers that stand for simulated answers, against the answers worked out plainly."""

import numpy as np
import pytest

from dialin.models.answers import Kind
from dialin.models.verdicts import replies


def plainly(kind, looks, threshold):
    if kind == Kind.CHOICE:
        leads = looks[:, :, None] - looks[:, None]
        return tuple(((leads > 0).all(axis=0) & (leads > threshold).any(axis=0)).any(axis=0))
    if kind == Kind.PASS:
        return tuple((looks > 0).all(axis=0))
    order = tuple(np.argsort(-looks.sum(axis=0)))
    return order if kind == Kind.ORDER else order[0]


@pytest.mark.parametrize("kind", [Kind.BEST, Kind.ORDER, Kind.PASS, Kind.CHOICE])
@pytest.mark.parametrize(("criteria", "shown"), [(1, [4]), (2, [0, 5, 2]), (3, [7, 1, 0, 3])])
def test_two_draws_get_one_number_just_if_they_give_one_answer(kind, criteria, shown):
    looks, options = np.random.default_rng(0).standard_normal((300, criteria, 10)), np.array([9, 6, 8])
    for option, numbers in zip(options, replies(int(kind), looks, np.array(shown), options, 0.4), strict=True):
        answers = [plainly(kind, draw[:, [*shown, option]], 0.4) for draw in looks]
        assert len(set(zip(numbers, answers, strict=True))) == len(set(numbers)) == len(set(answers)) > 1
