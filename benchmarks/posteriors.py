"""How far each method of inference is from the exact posterior, and the talk's choice likelihood from the exact one.

    python benchmarks/posteriors.py [--seeds 5]

All methods get the same fixed kernel and noise; the default engine also goes without its slips and its threshold. The
exact posterior is rejection sampling, or for 40 pairs a chain of the skew process 40 times longer than usual. Errors
are root mean squares over pairs of 11 points and over seeds, so a sampler's include its Monte Carlo error.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from exact_posteriors import CAMPAIGNS, GRID, HYPOTHESIS, NOISE, SPACE, Campaign, errors, unbeaten

from dialin.models.answers import Kind
from dialin.models.engine.fit import fit
from dialin.models.posterior import Posterior
from dialin.models.prior import Prior
from dialin.models.talk.hyperparameters import Fixed
from dialin.models.talk.likelihoods import log_likelihoods
from dialin.models.talk.readings import Readings
from dialin.models.talk.skew import skew

DRAWS = 10_000
ONE_CRITERION = ["laplace", "variational", "ep", "elliptical", "skew", "variational-elliptical", "default"]
METHODS = {"mixed": ["ep", "skew"], "choices": ["variational-elliptical", "default"]}


def many_pairs(rng):
    pairs = [rng.choice(len(GRID), 2, replace=False) for _ in range(40)]
    winners = [int(rng.normal(np.sin(6 * GRID[pair, 0]), NOISE).argmax()) for pair in pairs]
    return Campaign([("best", pair, {"chosen": [winner]}) for pair, winner in zip(pairs, winners, strict=True)])


def exact(campaign, rng):
    if len(campaign.told) < 40:
        return campaign.exact(DRAWS, rng)
    readings = Readings.of(Fixed(HYPOTHESIS), campaign.evidence.judgements())
    return Posterior([[skew(readings, rng, DRAWS)]]).draw(GRID, 2 * DRAWS, rng)


def posterior(campaign, method, seed):
    if method != "default":
        return campaign.model(method, seed).posterior
    looks = campaign.evidence.judgements()
    kinds = np.where(looks.blocks.kinds == Kind.CHOICE, Kind.TRADE_OFF, looks.blocks.kinds)
    looks = replace(looks, blocks=looks.blocks._replace(kinds=kinds, slips=np.full(len(kinds), 1e-12)))
    return fit(looks, [Pinned(SPACE.categorical)] * campaign.criteria, None, np.random.default_rng(seed)).posterior


class Pinned(Prior):
    """For the default engine, whose chains move hyperparameters that here change nothing."""

    def at(self, hyper):
        return HYPOTHESIS


def posterior_table(seeds):
    print("| Answers | Method | Error in chance of beating | In means (exact sd) | In spreads | Time (ms) |")
    print("|---" * 6 + "|")
    rng = np.random.default_rng(0)
    for name, campaign in (CAMPAIGNS | {"40 pairs": many_pairs(rng)}).items():
        began = time.process_time()
        truth = exact(campaign, rng)
        print(f"| {name} | exact | | | | {1000 * (time.process_time() - began):.0f} |")
        for method in METHODS.get(name, ONE_CRITERION):
            found, times = [], []
            for seed in range(seeds):
                began = time.process_time()
                fitted = posterior(campaign, method, seed)
                times.append(time.process_time() - began)
                found.append(errors(fitted.draw(GRID, 2 * DRAWS, rng), truth))
            cells = [f"{error:.3f} |" for error in np.sqrt(np.mean(np.square(found), axis=0))]
            cells[1:] = cells[1:] if campaign.criteria == 1 else ["|", "|"]  # several criteria have no order
            print(f"| {name} | {method} |", *cells, f"{1000 * np.median(times):.0f} |", flush=True)


def likelihood_errors(parts, criteria, spread, rng):
    """Over one question's answers: the talk's sum, its total variation from the exact, and its mean log ratio."""
    u, bits = rng.normal(0, spread, (criteria, parts)), 1 << np.arange(parts)
    seen = unbeaten(rng.normal(u, 1, (DRAWS, *u.shape))) @ bits
    truth = np.bincount(seen, minlength=2**parts)[1:] / DRAWS
    marks = (np.arange(1, 2**parts)[:, None] & bits > 0).astype(np.int64)
    each = np.ones(len(marks), np.int64)
    logs = log_likelihoods(np.tile(u.T, (1, len(marks), 1, 1)).copy(), Kind.CHOICE * each, parts * each, marks)[0][0]
    return np.exp(logs).sum(), np.abs(np.exp(logs) - truth).sum() / 2, truth @ (logs - np.log(truth + 1e-300))


def likelihood_table():
    print("\n| Parts | Criteria | Spread of utilities / σ | Sum over answers | Total variation | Talk's / exact |")
    print("|---" * 6 + "|")
    rng = np.random.default_rng(0)
    for parts, criteria in [(2, 2), (3, 2), (5, 2), (5, 3), (8, 3)]:
        for spread in (1, 10):
            total, gap, log_ratio = np.mean(
                [likelihood_errors(parts, criteria, spread, rng) for _ in range(40)], axis=0
            )
            print(f"| {parts} | {criteria} | {spread} | {total:.2f} | {gap:.3f} | {np.exp(log_ratio):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5)
    posterior_table(parser.parse_args().seeds)
    likelihood_table()
