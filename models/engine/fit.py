"""Several independent chains on one table of looks, warm where a cache allows, and longer where they disagree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from dialin.models.answers import Kind
from dialin.models.engine import cold_start
from dialin.models.engine.chain import Chain, ChainState, Stretch
from dialin.models.engine.solver import Layout
from dialin.models.evidence import Looks
from dialin.models.peak import Peaks, shape_size
from dialin.models.posterior import Conditional, Posterior
from dialin.models.prior import Prior
from dialin.models.settings import Floats

CHAINS = 2
AGREEMENT = 1.3  # chains whose R-hat is above this run on
MOST_ROUNDS = 3
_MANY_TIES = 10
_STUCK = 8.0  # a chain that predicts the answers so much worse than another, in log units, is on a lesser peak
_GROWTH = 1.4  # with several criteria, a fresh start challenges the chains each time the looks have grown by this


@dataclass(frozen=True)
class Carried:
    """The chains' last states, and which looks they belong to."""

    fingerprint: bytes
    states: Sequence[ChainState]
    challenged: int  # the number of looks at the last fresh start

    def fits(self, looks: Looks, priors: Sequence[Prior]) -> bool:
        """Whether these looks are the same ones with only a few added."""
        known = self.states[0].looks.shape[1]
        return (
            self.states[0].hypers.shape == (len(priors), priors[0].size)
            and known <= len(looks) <= known + max(24, min(known // 4, 200))
            and self.fingerprint == looks.fingerprint(known)
        )


@dataclass(frozen=True)
class Fit:
    stretches: list[list[Stretch]]  # by chain
    carried: Carried
    r_hat: float
    rounds: int  # more than 1 if the chains disagreed

    @cached_property
    def posterior(self) -> Posterior:
        stretches = [stretch for chain in self.stretches for stretch in chain]
        probes = stretches[-1].functions[0].basis[:48]
        shapes = [_standard(np.array([f.mean(probes) for f in stretch.functions])) for stretch in stretches]
        # Criteria have no names, so each stretch's are put in the order that best matches the last one's.
        orders = [linear_sum_assignment(shapes[-1] @ shape.T, maximize=True)[1] for shape in shapes]
        return Posterior(
            [[stretch.functions[e] for e in order] for stretch, order in zip(stretches, orders, strict=True)],
            float(np.mean([stretch.state.threshold for stretch in stretches])),
            float(np.mean([stretch.crowding for stretch in stretches])),
        )

    @property
    def left_out(self) -> Floats:
        """(draws, blocks) log likelihoods."""
        return np.asarray(np.log(np.concatenate([stretch.left_out for chain in self.stretches for stretch in chain])))


def _standard(rows: Floats) -> Floats:
    standard: Floats = (rows - rows.mean(axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-12)
    return standard


def r_hat(stretches: Sequence[Sequence[Stretch]], points: Floats, floor: float = 0.05) -> float:
    """Gelman and Rubin's ratio, pooled over the points, for the mean of the criteria: it ignores their order.

    Spreads under `floor`, in standard deviations of the utility, are too small to matter.
    """
    each = [[np.mean([f.means(points) for f in stretch.functions], axis=0) for stretch in chain] for chain in stretches]
    draws = np.reshape(each, (len(stretches), -1, len(points)))
    draws -= draws.mean(axis=2, keepdims=True)
    between, within = draws.mean(axis=1).var(axis=0, ddof=1).mean(), draws.var(axis=1).mean()
    return math.sqrt(1 + between / (within + floor**2))


def _merit(stretches: Sequence[Stretch]) -> float:
    return float(np.log(np.concatenate([stretch.left_out for stretch in stretches])).mean(axis=0).sum())


def _cold(layout: Layout, priors: Sequence[Prior], count: int, rng: np.random.Generator) -> list[Chain]:
    if (numbers := layout.looks.numbers) is not None:
        starts = [(priors[0].typical()[None], numbers[None])] * count
    else:
        starts = cold_start.peaks(layout, priors, count, rng)
    chains = [Chain(layout, priors, ChainState(*start), rng) for start in starts]
    # One criterion explains several kept parts by the threshold alone, which falls far faster than it can rise.
    ties = len(priors) == 1 and np.count_nonzero(layout.looks.kept(Kind.CHOICE, Kind.TIE) > 1) >= _MANY_TIES
    for chain in chains:
        if numbers is None:
            chain.threshold *= 6 if ties else 1
            chain.u += rng.normal(0, 0.1, chain.u.shape)  # or the fit would pass for an operator with no noise
        chain.adopt_looks(6)
        if numbers is None:
            chain.settle(0, tries=300)
    return chains


def fit(
    looks: Looks, priors: Sequence[Prior], carried: Carried | None, rng: np.random.Generator, scoring: bool = False
) -> Fit:
    """Sample the posterior of as many functions as there are priors. `scoring` leaves each answer out more often."""
    layout, several = Layout.of(looks), len(priors) > 1
    scores = 4 if scoring else int(looks.may_show_criteria)
    thrift = min(max(math.sqrt(300 / len(looks)), 0.4), 1) * (0.6 if scores else 1)
    proposals, steps = math.ceil(5 * thrift), max(math.ceil(8 * thrift), 4)
    length, between = 4 if scores else 5, 0 if scores else 1

    def run(chain: Chain, warm_up: int) -> list[Stretch]:
        chain.advance(warm_up, proposals, steps)
        stretches = []
        for _ in range(length):
            chain.advance(between, proposals, steps // 2)
            stretches.append(chain.stretch(proposals, steps, scores))
        return stretches

    if carried and carried.fits(looks, priors):
        states, challenged = carried.states, carried.challenged
        if looks.numbers is not None:
            states = tuple(replace(state, looks=looks.numbers[None]) for state in states)
        chains = [Chain(layout, priors, state, rng) for state in states]
        if states[0].shapes is None and chains[0].state.shapes is not None:  # the prior has just gained its peak
            for chain in chains:
                chain.adopt_looks(6)
        seen = [run(chain, 1 + 2 * (looks.numbers is not None)) for chain in chains]
        if several and scores and len(looks) > max(_GROWTH * challenged, 40):
            challenged, worst = len(looks), int(np.argmin([_merit(stretches) for stretches in seen]))
            (fresh,) = _cold(layout, priors, 1, rng)
            if _merit(stretches := run(fresh, 8)) > _merit(seen[worst]):
                chains[worst], seen[worst] = fresh, stretches
    else:
        chains, challenged = _cold(layout, priors, CHAINS, rng), len(looks)
        seen = [run(chain, 8) for chain in chains]

    probes = layout.points[:: -(-len(layout.points) // 16)]
    for rounds in range(1, MOST_ROUNDS + 1):
        merits = [_merit(stretches) if scores else 0.0 for stretches in seen]
        worst, best = int(np.argmin(merits)), int(np.argmax(merits))
        stuck = merits[best] - merits[worst] > _STUCK + len(looks) / 100
        disagreement = r_hat(seen, probes)
        if rounds == MOST_ROUNDS or not (stuck or disagreement > AGREEMENT + 0.3 * several):
            break
        if stuck:
            chains[worst] = Chain(layout, priors, chains[best].state, rng)
            seen[worst] = run(chains[worst], 2)
        else:
            seen = [(stretches + run(chain, 0))[1::2] for chain, stretches in zip(chains, seen, strict=True)]
    carried = Carried(looks.fingerprint(len(looks)), tuple(chain.state for chain in chains), challenged)
    return Fit(seen, carried, disagreement, rounds)


def prior_posterior(priors: Sequence[Prior], rng: np.random.Generator) -> Posterior:
    """What is believed before any look."""

    def unseen(prior: Prior) -> Conditional:
        hypothesis, settings = prior.at(rng.standard_normal(prior.size)), len(prior.categorical)
        peaks = Peaks(hypothesis.peak, rng.standard_normal((16, shape_size(settings)))) if hypothesis.peak else None
        return Conditional.unseen(hypothesis.process, settings, hypothesis.look_noise, peaks)

    return Posterior([[unseen(prior) for prior in priors] for _ in range(16)])
