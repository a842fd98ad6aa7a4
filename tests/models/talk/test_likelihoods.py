import itertools

import numpy as np
import pytest
from exact_posteriors import says, unbeaten
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_ndtr, logsumexp, ndtr

from dialin.models.answers import Kind
from dialin.models.talk.likelihoods import log_likelihoods
from dialin.models.talk.normal import normal_cdf

DRAWS = 200_000


def likelihood(kind, u, marked):
    """For (criteria, parts) utilities, the log likelihood and its gradient."""
    marks = np.isin(np.arange(u.shape[1]), marked).astype(np.int64)
    values, slopes = log_likelihoods(u.T[None, None].copy(), np.array([kind]), np.array([len(marks)]), marks[None])
    return values[0, 0], slopes[0, 0].T


def assert_frequency(chance, happened):
    assert abs(happened.mean() - chance) < 4.5 * np.sqrt(chance * (1 - chance) / len(happened)) + 1e-5


def log_integral(gaps):
    """log ∫ N(v) Π Φ(gap + v) dv, by brute force."""
    v = np.arange(-12, 12 + max(0, -min(gaps)), 0.02)
    return logsumexp(log_ndtr(np.add.outer(gaps, v)).sum(axis=0) - v**2 / 2) + np.log(0.02 / np.sqrt(2 * np.pi))


def test_the_table_is_the_normal_cdf():
    x = np.random.default_rng(0).uniform(-60, 9, 2000)
    rates = np.exp(-(x**2) / 2 - log_ndtr(x)) / np.sqrt(2 * np.pi)
    np.testing.assert_allclose([normal_cdf(each) for each in x], np.c_[ndtr(x), log_ndtr(x), rates], rtol=0, atol=1e-9)


@pytest.mark.parametrize("parts", [2, 3, 5, 12])
def test_best_is_how_often_a_simulated_operator_picks_it(parts):
    rng = np.random.default_rng(parts)
    u = rng.normal(0, 1, (1, parts))
    winners = rng.normal(u, 1, (DRAWS, parts)).argmax(axis=1)
    chances = [np.exp(likelihood(Kind.BEST, u, [i])[0]) for i in range(parts)]
    assert sum(chances) == pytest.approx(1, abs=1e-7)
    for i, chance in enumerate(chances):
        assert_frequency(chance, winners == i)


def test_best_of_several_criteria_is_on_their_sum():
    rng = np.random.default_rng(0)
    u = rng.normal(0, 1, (3, 4))
    winners = rng.normal(u, 1, (DRAWS, 3, 4)).sum(axis=1).argmax(axis=1)
    assert_frequency(np.exp(likelihood(Kind.BEST, u, [2])[0]), winners == 2)


@pytest.mark.parametrize("criteria", [1, 2])
def test_labels_are_how_often_a_simulated_operator_gives_them(criteria):
    rng = np.random.default_rng(criteria)
    u = rng.normal(0.5, 1, (criteria, 3))
    looks = rng.normal(u, 1, (DRAWS, criteria, 3))
    for passed in [[], [1], [0, 2], [0, 1, 2]]:
        assert_frequency(np.exp(likelihood(Kind.PASS, u, passed)[0]), says(looks, {"passed": passed}))


@pytest.mark.parametrize(("criteria", "kept"), [(1, 3), (2, 1), (2, 2), (3, 4), (4, 11)])
def test_each_factor_of_a_choice_is_how_often_its_event_happens(criteria, kept):
    rng = np.random.default_rng(kept)
    u = rng.normal(0, 1, (criteria, kept + 1))
    looks = rng.normal(u, 1, (DRAWS // 4, *u.shape))
    among_kept = likelihood(Kind.CHOICE, u[:, :-1], range(kept))[0]
    assert_frequency(np.exp(likelihood(Kind.CHOICE, u, range(kept))[0] - among_kept), ~unbeaten(looks)[:, -1])

    beats = {(i, j): ndtr((u[:, i] - u[:, j]) / np.sqrt(2)).prod() for i, j in itertools.permutations(range(kept), 2)}
    assert among_kept == pytest.approx(sum(np.log1p(-chance) for chance in beats.values()), abs=1e-6)
    for (i, j), chance in itertools.islice(beats.items(), 3):
        assert_frequency(chance, (looks[:, :, i] > looks[:, :, j]).all(axis=1))


@pytest.mark.parametrize("spread", [0.1, 3, 30, 300])
@pytest.mark.parametrize("parts", [2, 4, 12, 48])
def test_best_is_right_in_the_tails(parts, spread):
    u = np.random.default_rng(parts).normal(0, spread, (1, parts))
    for winner in (u.argmin(), 0):
        expected = log_integral(u[0, winner] - np.delete(u[0], winner))
        assert likelihood(Kind.BEST, u, [winner])[0] == pytest.approx(expected, rel=1e-9, abs=1e-6)


@pytest.mark.parametrize("behind", [0, 5, 40, 400])
def test_a_choice_is_right_in_the_tails(behind):
    """Two of the kept parts trail the rejected one on different criteria, and the third on both."""
    gaps = np.array([[-1.0, 0.5], [0.5, -1.0], [-0.7, -0.7]]) * behind + np.random.default_rng(0).normal(
        0, 0.01, (3, 2)
    )
    subsets = [list(subset) for size in (1, 2, 3) for subset in itertools.combinations(range(3), size)]
    terms = [sum(log_integral(column) for column in gaps[subset].T) for subset in subsets]
    expected = logsumexp(terms, b=[(-1) ** (len(subset) + 1) for subset in subsets])
    with_rejected = likelihood(Kind.CHOICE, np.c_[gaps.T, [0, 0]], [0, 1, 2])[0]
    assert with_rejected - likelihood(Kind.CHOICE, gaps.T, [0, 1, 2])[0] == pytest.approx(expected, abs=1e-6)


def test_eleven_kept_parts_do_not_cancel():
    """Of twelve equal parts with one criterion, a given one is ahead of all the others one time in twelve."""
    u = np.zeros((1, 12))
    beaten = likelihood(Kind.CHOICE, u, range(11))[0] - likelihood(Kind.CHOICE, u[:, 1:], range(11))[0]
    assert np.exp(beaten) == pytest.approx(11 / 12, abs=1e-7)


def test_keeping_a_part_that_is_far_behind_is_unlikely_but_finite():
    u = np.array([[0.0, 100.0], [0.0, 100.0]])
    assert likelihood(Kind.CHOICE, u, [0, 1])[0] == pytest.approx(np.log(2) + log_ndtr(-100 / np.sqrt(2)))


def test_a_larger_choice_is_refused():
    with pytest.raises(ValueError, match="too many parts"):
        likelihood(Kind.CHOICE, np.zeros((2, 13)), range(12))


@given(
    kind=st.sampled_from([Kind.BEST, Kind.CHOICE, Kind.PASS]),
    parts=st.integers(2, 12),
    criteria=st.integers(1, 4),
    spread=st.sampled_from([0.0, 0.5, 3.0, 50.0]),
    seed=st.integers(0, 1000),
)
def test_gradients_are_finite_differences(kind, parts, criteria, spread, seed):
    rng = np.random.default_rng(seed)
    u, direction = rng.normal(0, spread, (criteria, parts)), rng.normal(0, 1, (criteria, parts))
    marked = rng.permutation(parts)[: 1 if kind == Kind.BEST else rng.integers(1, parts + 1)]
    value, slope = likelihood(kind, u, marked)
    up, down = (likelihood(kind, u + step * direction, marked)[0] for step in (1e-4, -1e-4))
    assert -np.inf < value < 1e-7
    assert (slope * direction).sum() == pytest.approx((up - down) / 2e-4, rel=1e-4, abs=1e-3)
