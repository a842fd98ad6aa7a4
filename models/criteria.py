"""How many criteria the operator uses, from how well each number predicts an answer that was left out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dialin.models.evidence import Ints, Looks
from dialin.models.posterior import Posterior
from dialin.models.settings import Floats
from dialin.models.verdicts import agreement

MOST_CRITERIA = 4
_DISCORD = 6.0
_LEAST_GAIN = 1.0  # in log probability; less than this is within the chains' own noise


@dataclass(frozen=True)
class Score:
    """The log probability of each answer given the others."""

    criteria: int
    pointwise: Floats
    pareto_k: Floats | None = None  # above 0.7, that answer's PSIS estimate is unreliable

    @property
    def total(self) -> float:
        return float(self.pointwise.sum())

    @property
    def standard_error(self) -> float:
        return _error_of_sum(self.pointwise)


def _error_of_sum(terms: Floats) -> float:
    return float(terms.std() * math.sqrt(len(terms)))


def psis_loo(criteria: int, log_likelihood: Floats) -> Score:
    """From (draws, answers) log likelihoods (Vehtari, Gelman and Gabry 2017)."""
    # It takes a second to import, which campaigns with one criterion never need.
    from arviz_stats.base.array import array_stats

    # arviz-stats refuses a tail of equal weights, which an answer that always holds gives.
    untied = log_likelihood + np.linspace(0, 1e-6, len(log_likelihood))[:, None]
    with np.errstate(all="ignore"):
        log_weights, pareto_k = array_stats.psislw(untied, axis=0)  # type: ignore[no-untyped-call]
    return Score(criteria, np.logaddexp.reduce(log_weights + log_likelihood.T, axis=1), pareto_k)


def held_out(posterior: Posterior, looks: Looks, blocks: Ints, rng: np.random.Generator) -> Floats:
    """The log probability of these blocks' verdicts, under a posterior that has not seen them."""
    starts, kinds, marks, slips = looks.blocks
    shares = []
    for q in blocks:
        block = slice(*starts[q : q + 2])
        seen = posterior.draw(looks.points[looks.part[block]], 2000, rng, looks=True)
        shares.append(agreement(kinds[q], seen, marks[block], posterior.threshold))
    return np.asarray(np.log(looks.agreeing[blocks] * (slips[blocks] + (1 - slips[blocks]) * np.array(shares))))


def gain(richer: Score, simpler: Score) -> tuple[float, float]:
    """What the richer model gains, and the standard error of that."""
    each = richer.pointwise - simpler.pointwise
    return float(each.sum()), _error_of_sum(each)


def select_forward(score: Callable[[int], Score]) -> tuple[int, list[Score]]:
    """Try one more criterion while that helps, and take it if it clearly does. Returns the number, and every score."""
    scores = [score(1)]
    chosen = scores[0]
    while len(scores) < MOST_CRITERIA:
        scores.append(score(len(scores) + 1))
        better_by, error = gain(scores[-1], chosen)
        # Beyond two, a spare criterion can patch a chain that sits on a lesser peak, so it must prove more.
        if better_by > max(min(chosen.criteria, 2) * error, _LEAST_GAIN):
            chosen = scores[-1]
        better_by, error = gain(scores[-1], scores[-2])
        # One and two that tie overall, but differ much from answer to answer, may both be too few.
        both_poor = len(scores) == 2 and error > _DISCORD and better_by > -2 * error
        if better_by <= max(error, _LEAST_GAIN) and not both_poor:
            break
    return chosen.criteria, scores
