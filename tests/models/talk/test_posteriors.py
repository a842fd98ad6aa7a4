import functools

import numpy as np
import pytest
from exact_posteriors import CAMPAIGNS, GRID, HYPOTHESIS, NOISE, SPACE, Campaign, errors, evidence_of
from scipy import stats
from scipy.optimize import minimize
from scipy.special import log_ndtr
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from dialin.models import Real, Space
from dialin.models.kernel import Kernel
from dialin.models.posterior import Posterior
from dialin.models.prior import Hypothesis, Prior
from dialin.models.talk import features
from dialin.models.talk.elliptical import elliptical, refine
from dialin.models.talk.ep import propagate
from dialin.models.talk.features import Problem
from dialin.models.talk.hyperparameters import Fixed
from dialin.models.talk.laplace import Laplace, laplace
from dialin.models.talk.readings import Readings
from dialin.models.talk.regression import regression
from dialin.models.talk.sites import Sites
from dialin.models.talk.skew import positive_draws, skew
from dialin.models.talk.variational import Variational, variational

FIXED = Fixed(HYPOTHESIS)
PRIOR_COVARIANCE = HYPOTHESIS.process.covariance(GRID, GRID)
PAIRS = np.array([np.eye(len(GRID))[rows].T @ [1, -1] for _, rows, _ in CAMPAIGNS["pairs"].told]) / (NOISE * 2**0.5)


@functools.cache
def exact(name):
    return CAMPAIGNS[name].exact(1500 if name == "mixed" else 4000, np.random.default_rng(0))


def errors_of(posterior, name):
    return errors(posterior.draw(GRID, 8000, np.random.default_rng(0)), exact(name))


def assert_exact(posterior, name):
    chance, mean, spread = errors_of(posterior, name)
    assert chance < 0.025 and mean < 0.12 and spread < 0.07


def readings(name, family=FIXED):
    evidence = CAMPAIGNS[name].evidence
    return Readings.of(family, evidence.judgements(), evidence.measurements("value") if evidence.outcomes else None)


def problem(name, family=FIXED):
    return Problem(CAMPAIGNS[name].evidence.judgements(), family, as_choices=name == "choices")


@pytest.mark.parametrize("noise", [1e-3, 0.3])
def test_regression_is_scikit_learns(noise):
    rng, space = np.random.default_rng(0), Space({"a": Real(0, 1), "b": Real(0, 1)})
    x, new = space.snap(rng.random((30, 2))), rng.random((20, 2))
    x[1] = x[0]
    y, lengths = np.sin(5 * x[:, 0]) + x[:, 1] + rng.normal(0, noise, len(x)), np.array([0.3, 0.8])
    kernel = Kernel(space.categorical, 1 / lengths, np.full(2, 0.5), local=2.0, level=0.7)
    looks = evidence_of(space, [("measure", x, {"values": y})]).measurements("value")
    ours = regression(Readings.of(Fixed(Hypothesis(kernel, noise, 0.0)), None, looks))
    theirs = GaussianProcessRegressor(2.0 * kernels.Matern(lengths, nu=2.5) + 0.7, alpha=noise**2, optimizer=None)
    mean, covariance = theirs.fit(x, y).predict(new, return_cov=True)
    np.testing.assert_allclose(ours.function.mean(new), mean, atol=1e-6)
    np.testing.assert_allclose(ours.function.covariance(new, new), covariance, atol=1e-6)
    assert ours.log_evidence == pytest.approx(theirs.log_marginal_likelihood_value_, abs=1e-6)


def test_laplace_is_the_mode_and_its_curvature():
    precision = np.linalg.inv(PRIOR_COVARIANCE)
    found = minimize(lambda f: f @ precision @ f / 2 - log_ndtr(PAIRS @ f).sum(), np.zeros(len(GRID)), tol=1e-9)
    z = PAIRS @ found.x
    rate = stats.norm.pdf(z) / stats.norm.cdf(z)
    covariance = np.linalg.inv(precision + (PAIRS.T * rate * (rate + z)) @ PAIRS)
    fit = laplace(problem("pairs"))
    np.testing.assert_allclose(fit.gaussian.functions[0].mean(GRID), found.x, atol=1e-3)
    np.testing.assert_allclose(fit.gaussian.functions[0].covariance(GRID, GRID), covariance, atol=1e-3)
    assert fit.log_evidence == pytest.approx(np.linalg.slogdet(covariance @ precision)[1] / 2 - found.fun, abs=1e-3)


def test_variational_reaches_the_highest_bound():
    """Against a direct climb, over a mean and one curvature for each pair (Opper and Archambeau 2009)."""
    precision, (nodes, weights) = np.linalg.inv(PRIOR_COVARIANCE), np.polynomial.hermite_e.hermegauss(60)

    def bound(mean, covariance):
        z = (PAIRS @ mean)[:, None] + np.sqrt(np.diag(PAIRS @ covariance @ PAIRS.T))[:, None] * nodes
        ratio = precision @ covariance
        divergence = np.trace(ratio) + mean @ precision @ mean - len(mean) - np.linalg.slogdet(ratio)[1]
        return (log_ndtr(z) @ weights).sum() / weights.sum() - divergence / 2

    def depth(flat):
        return -bound(flat[: len(GRID)], np.linalg.inv(precision + (PAIRS.T * np.exp(flat[len(GRID) :])) @ PAIRS))

    highest = -minimize(depth, np.zeros(len(GRID) + len(PAIRS))).fun
    (function,) = variational(problem("pairs"), 1, np.random.default_rng(0)).gaussian.functions
    assert highest - 0.05 < bound(function.mean(GRID), function.covariance(GRID, GRID)) <= highest


@pytest.mark.parametrize("name", ["pairs", "batches", "labels", "mixed"])
def test_expectation_propagation_has_nearly_the_exact_moments(name):
    _, mean, spread = errors_of(CAMPAIGNS[name].model("ep").posterior, name)
    assert mean < 0.06 and spread < 0.06


@pytest.mark.parametrize("name", ["pairs", "batches", "labels"])
def test_expectation_propagation_has_nearly_the_orthant_probability(name):
    fit = propagate(readings(name), np.zeros(0))
    mean, covariance = fit.law
    orthant = stats.multivariate_normal(cov=covariance, seed=0, maxpts=20_000).cdf(mean)
    assert fit.log_evidence == pytest.approx(np.log(orthant), abs=0.1)


@pytest.mark.parametrize("name", ["pairs", "batches", "labels", "mixed"])
def test_the_skew_process_is_rejection_sampling(name):
    assert_exact(Posterior([[skew(readings(name), np.random.default_rng(1), draws=2000)]]), name)


def test_linear_slices_are_rejection_sampling_from_a_poor_start():
    rng = np.random.default_rng(0)
    mean, covariance = rng.normal(0.5, 1, 6), stats.wishart(8, np.eye(6) / 8).rvs(random_state=rng) + 0.5
    proposed = rng.multivariate_normal(mean, covariance, 300_000)
    wanted = proposed[(proposed > 0).all(axis=1)]
    draws = positive_draws(mean, np.linalg.inv(covariance), np.full(6, 9.0), 2000, rng)
    assert all(stats.ks_2samp(a, b).pvalue > 1e-3 for a, b in zip(draws.T, wanted.T, strict=True))


@pytest.mark.parametrize("name", ["pairs", "batches", "labels"])
def test_elliptical_slices_are_rejection_sampling(name):
    assert_exact(Posterior(elliptical(problem(name), np.random.default_rng(1), draws=640)), name)


@pytest.mark.parametrize("name", ["pairs", "choices"])
def test_slices_around_a_variational_fit_are_rejection_sampling(name):
    rng = np.random.default_rng(1)
    fit = variational(problem(name), CAMPAIGNS[name].criteria, rng).gaussian
    assert_exact(Posterior([fit.features.functions(refine(fit, rng, draws=4000))]), name)


def test_the_check_against_rejection_sampling_can_fail():
    with pytest.raises(AssertionError):
        assert_exact(CAMPAIGNS["pairs"].model("laplace").posterior, "pairs")
    with pytest.raises(AssertionError):
        assert_exact(Campaign(CAMPAIGNS["pairs"].told[:-1]).model("skew").posterior, "pairs")


def fits_at(method, name):
    prior = Prior(SPACE.categorical)
    if method == "ep":
        return functools.partial(propagate, readings(name, prior)), prior.size + (name == "mixed")
    posed = problem(name, prior)
    if method == "laplace":
        return lambda hyper: Laplace(posed, hyper[None]), prior.size
    return lambda hyper: Variational(posed, hyper[None], Sites.flat((1, *posed.shape))), prior.size


@pytest.mark.parametrize(
    ("method", "name"), [("ep", "mixed"), ("laplace", "pairs"), ("laplace", "batches"), ("variational", "pairs")]
)
def test_the_slope_of_the_evidence_is_finite_differences(method, name, monkeypatch):
    monkeypatch.setattr("dialin.models.talk.variational.TOLERANCE", 1e-9)
    fit, size = fits_at(method, name)
    hyper, steps = np.random.default_rng(0).normal(0, 0.5, size), 0.02 * np.eye(size)
    differences = [(fit(hyper + step).log_evidence - fit(hyper - step).log_evidence) / 0.04 for step in steps]
    np.testing.assert_allclose(fit(hyper).slope().ravel(), differences, atol=0.02)


def test_few_features_are_nearly_all(monkeypatch):
    x = np.random.default_rng(0).random((40, 2, 1))
    told = [("best", pair, {"chosen": [int(np.sin(6 * pair).argmax())]}) for pair in x]
    looks = evidence_of(SPACE, told).judgements()
    (whole,) = laplace(Problem(looks, FIXED)).gaussian.functions
    monkeypatch.setattr(features, "RANK", 20)
    (few,) = laplace(Problem(looks, FIXED)).gaussian.functions
    assert len(few.basis) == 20
    np.testing.assert_allclose(few.mean(GRID), whole.mean(GRID), atol=0.01)
    np.testing.assert_allclose(few.variance(GRID), whole.variance(GRID), atol=0.01)
