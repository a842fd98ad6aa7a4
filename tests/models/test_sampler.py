"""The default engine samples the posterior that it claims to."""

from dataclasses import replace

import numpy as np
import pytest
from exact_posteriors import CAMPAIGNS, GRID, HYPOTHESIS, errors, evidence_of, unbeaten

from dialin.models import Optimiser, Real, Space
from dialin.models.answers import Kind
from dialin.models.engine import chain, fit, moves, solver
from dialin.models.evidence import SLIP
from dialin.models.peak import Peaks, shape_size
from dialin.models.posterior import Posterior
from dialin.models.prior import Prior

SPACE = Space({"a": Real(0, 1), "b": Real(0, 1)})
POINTS = np.array([[0.1, 0.2], [0.15, 0.25], [0.5, 0.5], [0.55, 0.45], [0.9, 0.3], [0.4, 0.9]])
QUESTIONS = [
    ("choice", [0, 1, 2]),
    ("best", [2, 3, 4]),
    ("ranking", [0, 3, 5]),
    ("pass", [4]),
    ("choice", [1, 2, 3, 5]),
]
PRIOR = Prior(np.zeros(2, bool), peaked=True)


def reply(question, looks, threshold, rng):
    """What the operator of the model says, and the order in which the engine will hold the looks."""
    count, slips = looks.shape[1], rng.random() < SLIP
    order = rng.permutation(count) if slips else np.argsort(-looks.sum(axis=0))
    if question == "ranking":
        return {"order": order}, order
    if question == "best":
        return {"chosen": order[:1]}, range(count)
    if question == "pass":
        return {"passed": [0] * int(rng.integers(2) if slips else (looks > 0).all())}, range(count)
    leads = looks[:, :, None] - looks[:, None, :]
    beaten = ((leads > 0).all(axis=0) & (leads > threshold).any(axis=0)).any(axis=0)
    return {"chosen": np.flatnonzero(rng.integers(1, 2**count) >> np.arange(count) & 1 if slips else ~beaten)}, range(
        count
    )


def draw_world(criteria, rng):
    """Parameters from the prior and answers from the parameters, without the solver."""
    hypers, shapes = rng.standard_normal((criteria, PRIOR.size)), rng.standard_normal((criteria, shape_size(2)))
    thresholds = moves.THRESHOLD_MEDIAN * np.exp(moves.THRESHOLD_SPREAD * rng.standard_normal(20))
    threshold = thresholds[rng.exponential(size=20) > (thresholds / (1.0 if criteria == 1 else 0.4)) ** 4][0]
    hypotheses = [PRIOR.at(hyper) for hyper in hypers]
    f = np.array(
        [
            rng.multivariate_normal(h.process.mean(POINTS), h.process.covariance(POINTS, POINTS), method="cholesky")
            + Peaks(h.peak, shape[None]).heights(POINTS)[0]
            + rng.normal(0, h.part_noise, len(POINTS))
            for h, shape in zip(hypotheses, shapes, strict=True)
        ]
    )
    told, held = [], []
    for question, rows in QUESTIONS:
        looks = rng.normal(f[:, rows], [[h.look_noise * max(len(rows) / 2, 1) ** h.crowding] for h in hypotheses])
        said, order = reply(question, looks, threshold, rng)
        told.append((question, POINTS[rows], said))
        held.append(looks[:, list(order)])
    return evidence_of(SPACE, told).judgements(), chain.ChainState(hypers, np.hstack(held), shapes, threshold)


def statistics(looks, state):
    u = state.looks[0]
    steps = np.diff(u)[looks.block[1:] == looks.block[:-1]]
    summit = state.shapes[0, :2]
    return [
        *state.hypers[0],
        *state.hypers[0] ** 2,
        *summit**2,
        summit[0] * np.tanh(u[looks.blocks.starts[1] + 2] - u[looks.blocks.starts[1]]),
        (state.shapes[0] ** 2).mean(),
        np.log(state.threshold),
        np.log(np.abs(steps)).mean(),
        np.tanh(u[looks.blocks.starts[3]]) ** 2,
        (np.diff(state.looks[:, looks.block == 2].sum(axis=0)) > 0).any(),
        np.log(np.abs((u[2] - u[1]) - (u[-3] - u[-4]))),
    ]


def drift(criteria, worlds):
    """Geweke's test, a world at a time: moves from an exact draw must leave every joint statistic as it was."""
    rng, changes = np.random.default_rng(criteria), []
    for _ in range(worlds):
        looks, state = draw_world(criteria, rng)
        sampler = chain.Chain(solver.Layout.of(looks), [PRIOR] * criteria, state, rng)
        for _ in range(3):
            sampler.rescale(2)
            sampler.stretch(proposals=6, steps=2, scores=1)
        changes.append(np.subtract(statistics(looks, sampler.state), statistics(looks, state)))
    assert (np.std(changes, axis=0) > 0).all(), "something never moved"
    return np.abs(np.mean(changes, axis=0) / np.std(changes, axis=0) * np.sqrt(worlds)).max()


@pytest.mark.parametrize("criteria", [1, 2])
def test_the_moves_keep_the_joint_distribution(criteria):
    assert drift(criteria, 400) < 4


def forgets_the_determinant(monkeypatch):
    whiten = solver._whiten
    monkeypatch.setattr(solver, "_whiten", lambda *arguments: (*whiten(*arguments)[:2], 0.0))


def slips_too_easily(monkeypatch):
    walk = moves.walk
    monkeypatch.setattr(
        moves, "walk", lambda u, law, lines, b, *rest: walk(u, law, lines, b._replace(slips=b.slips**0.1), *rest)
    )


def shapes_peaks_blindly(monkeypatch):
    reshape = chain.reshape
    monkeypatch.setattr(chain, "reshape", lambda *a: reshape(*a[:6], a[6]._replace(noise=30 * a[6].noise), *a[7:]))


@pytest.mark.parametrize("plant", [forgets_the_determinant, slips_too_easily, shapes_peaks_blindly])
def test_a_planted_bug_breaks_the_joint_distribution(plant, monkeypatch):
    plant(monkeypatch)
    assert drift(1, 400) > 4


class Unchanging:
    size = 1

    def at(self, hyper):
        return HYPOTHESIS


@pytest.mark.parametrize("name", ["pairs", "batches", "labels", "choices"])
def test_the_chain_agrees_with_rejection_sampling(name):
    campaign, rng = CAMPAIGNS[name], np.random.default_rng(0)
    looks = campaign.evidence.judgements()
    kinds = np.where(looks.blocks.kinds == Kind.CHOICE, Kind.TRADE_OFF, looks.blocks.kinds)  # no threshold
    looks = replace(looks, blocks=looks.blocks._replace(kinds=kinds, slips=np.full(len(kinds), 1e-12)))
    state = chain.ChainState(np.zeros((campaign.criteria, 1)), rng.normal(0, 0.1, (campaign.criteria, len(looks))))
    sampler = chain.Chain(solver.Layout.of(looks), [Unchanging()] * campaign.criteria, state, rng)
    sampler.settle(0)
    sampler.advance(1, 0, 50)
    posterior = Posterior([sampler.stretch(0, 100, scores=20).functions for _ in range(20)])
    chance, mean, spread = errors(posterior.draw(GRID, 8000, rng), campaign.exact(4000, rng))
    assert chance < 0.02
    assert campaign.criteria > 1 or (mean < 0.08 and spread < 0.05)


def told_of_a_circle(count, **options):
    rng, optimiser = np.random.default_rng(0), Optimiser({"x": Real(-2, 2)}, size=3, **options)
    for x in rng.uniform(-2, 2, (count, 3)):
        looks = rng.normal([np.cos(2 * x), -np.sin(2 * x)], 0.1)
        optimiser.tell([{"x": value} for value in x], chosen=np.flatnonzero(unbeaten(looks)))
    return optimiser


def test_leave_one_out_agrees_with_cross_validation():
    optimiser = told_of_a_circle(40)
    quick, slow = optimiser.scores(), optimiser.scores(folds=5)
    assert optimiser.criteria == 2
    assert slow[1].total > slow[0].total + 10
    assert quick[1].total == pytest.approx(slow[1].total, abs=2 * slow[1].standard_error)
    assert np.corrcoef(quick[1].pointwise, slow[1].pointwise)[0, 1] > 0.5
    assert quick[1].pareto_k.shape == (40,)


def test_chains_that_disagree_run_on(monkeypatch):
    ratios = iter([3.0, 1.0])
    monkeypatch.setattr(fit, "r_hat", lambda *_: next(ratios))
    assert told_of_a_circle(4, criteria=1).diagnostics() == {"criteria 1": (1.0, 2)}


def test_r_hat_tells_chains_apart():
    def stretches(question, said):
        looks = evidence_of(SPACE, [(question, POINTS, said)] * 3).judgements()
        return fit.fit(looks, [PRIOR], None, np.random.default_rng(0)).stretches

    up, down = stretches("ranking", {"order": range(6)}), stretches("ranking", {"order": range(5, -1, -1)})
    assert fit.r_hat(up, POINTS) < fit.AGREEMENT < fit.r_hat([up[0], down[0]], POINTS)
