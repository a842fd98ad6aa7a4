"""The prior and the solver against the textbook formulas, in plain numpy."""

import numpy as np
import pytest
from exact_posteriors import evidence_of
from scipy import stats
from sklearn.gaussian_process.kernels import Matern

from dialin.models import Real, Space
from dialin.models.engine.solver import Layout, Solver
from dialin.models.kernel import Kernel
from dialin.models.peak import Peaks, shape_size
from dialin.models.prior import Prior

SPACE = Space({name: Real(0, 1) for name in "abc"})
ORDERED = np.zeros(3, bool)


def mixed_looks(rng, parts=9):
    points = rng.random((parts, 3))
    told = [("best", points[rng.choice(parts, 2 + n % 3, replace=False)], {"chosen": [0]}) for n in range(parts)]
    return evidence_of(SPACE, [*told, ("pass", points[:3], {"passed": [1]})]).judgements()


def dense_law(looks, hypothesis):
    """Differences within each comparison, and the other looks as they are: the map, and their mean and covariance."""
    x, sizes = looks.points[looks.part], np.diff(looks.blocks.starts)
    noise = hypothesis.look_noise * np.repeat(np.maximum(sizes / 2, 1) ** hypothesis.crowding, sizes)
    same_part = looks.part[:, None] == looks.part
    covariance = hypothesis.process.covariance(x, x) + hypothesis.part_noise**2 * same_part + np.diag(noise**2)
    blocks = np.split(np.eye(len(x)), looks.blocks.starts[1:-1])
    seen = np.concatenate([np.diff(block, axis=0) if len(block) > 1 else block for block in blocks])
    return seen, seen @ hypothesis.process.mean(x), seen @ covariance @ seen.T


def test_the_kernel_is_matern_plus_a_quadratic_trend():
    rng = np.random.default_rng(0)
    x, y, rates, shares = rng.random((7, 3)), rng.random((5, 3)), np.array([0.5, 3, 20]), np.array([0.2, 0.3, 0.5])
    kernel = Kernel(ORDERED, rates, shares, local=1.3, level=0.7, slope=0.4, curve=2.0)
    dot = (2 * x - 1) * shares @ (2 * y - 1).T
    assert kernel.covariance(x, y) == pytest.approx(
        1.3 * Matern(1 / rates, nu=2.5)(x, y) + 0.7 + 0.4 * dot + 2 * dot**2
    )
    assert kernel.variance(x) == pytest.approx(kernel.covariance(x, x).diagonal())


def test_a_peak_is_highest_at_its_summit_and_has_about_its_stated_height():
    rng = np.random.default_rng(0)
    prior = Prior(ORDERED, peaked=True)
    peaks = Peaks(prior.at(prior.typical()).peak, rng.standard_normal((200, shape_size(3))))
    elsewhere = peaks.heights(rng.random((2000, 3)))
    assert (peaks.heights(peaks.summits).diagonal() >= elsewhere.max(axis=1)).all()
    assert np.median(elsewhere.std(axis=1)) == pytest.approx(peaks.prior.height, rel=0.1)


def test_the_density_of_looks_is_that_of_their_differences():
    rng = np.random.default_rng(1)
    looks, prior, gaps = mixed_looks(rng), Prior(ORDERED), []
    for _ in range(5):
        hypothesis, u = prior.at(rng.standard_normal(prior.size)), rng.normal(0, 0.3, len(looks))
        seen, mean, covariance = dense_law(looks, hypothesis)
        exact = stats.multivariate_normal(mean, covariance).logpdf(seen @ u)
        gaps.append(Solver(Layout.of(looks), hypothesis).log_density(u) - exact)
    assert np.ptp(gaps) < 1e-4


@pytest.mark.parametrize(("parts", "rank", "tolerance"), [(9, 128, 1e-5), (120, 80, 0.06)])
def test_the_function_given_the_looks_is_regression(parts, rank, tolerance):
    rng = np.random.default_rng(2)
    looks, prior, x = mixed_looks(rng, parts), Prior(ORDERED), rng.random((20, 3))
    hypothesis = prior.at(prior.typical(-1))
    process, u = hypothesis.process, np.sin(3 * looks.points[looks.part]).sum(axis=1)
    seen, mean, covariance = dense_law(looks, hypothesis)
    cross = process.covariance(x, looks.points[looks.part]) @ seen.T
    gain = cross @ np.linalg.inv(covariance)
    function = Solver(Layout.of(looks, rank), hypothesis).conditional(u[None])
    assert function.mean(x) == pytest.approx(process.mean(x) + gain @ (seen @ u - mean), abs=tolerance)
    assert function.covariance(x, x) == pytest.approx(process.covariance(x, x) - gain @ cross.T, abs=tolerance)
