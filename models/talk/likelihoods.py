"""The probability of an answer given the utilities, and its gradient. Utilities are in units of one look's noise.

Each integral is over a normal density times k normal CDFs. That integrand is log-concave with a curvature between 1
and 1 + k, so the trapezoid rule with steps of 1 / √(1 + k) around its mode is right to about 1e-8 however unlikely the
answer. Fixed Gauss-Hermite nodes miss the mode of an unlikely answer.
"""

import math
from typing import NamedTuple

import numpy as np

from dialin.models.answers import Kind
from dialin.models.compiled import compiled, inner
from dialin.models.evidence import Ints
from dialin.models.settings import Floats
from dialin.models.talk.normal import LOG_ROOT_TAU, SURE, normal_cdf

LARGEST_CHOICE = 12  # the work for a rejected part doubles with each kept one

_ROOT_HALF = math.sqrt(0.5)
_REACH = 6.0  # of the nodes on each side of the mode
_NEGLIGIBLE = -18.0  # a log ratio of two probabilities


class Questions(NamedTuple):
    """Answers of the kinds BEST, CHOICE and PASS, padded to one width."""

    kinds: Ints  # (questions,)
    sizes: Ints  # (questions,)
    marks: Ints  # (questions, width) 1 for a part that won, was kept or passed


class _Room(NamedTuple):
    """Working arrays, as inner loops cannot allocate."""

    gaps: Floats  # (width, criteria)
    slopes: Floats  # (width, criteria)
    singly: Floats  # (width,)
    rivals: Ints  # (width,)
    integrand: Floats  # (subsets, criteria, nodes)
    rates: Floats  # (width, criteria, nodes)
    integrals: Floats  # (criteria,)


@inner
def _all_positive(gaps: Floats, scale: float, slope: Floats) -> float:
    """log Π Φ(scale · gap). Like the functions below, it writes its gradient to `slope`."""
    total = 0.0
    for d in range(len(gaps)):
        _, log_chance, rate = normal_cdf(scale * gaps[d])
        total += log_chance
        slope[d] = scale * rate
    return total


@inner
def _not_all_positive(gaps: Floats, scale: float, slope: Floats) -> float:
    """log(1 - Π Φ(scale · gap))"""
    least, product = math.inf, 1.0
    for d in range(len(gaps)):
        chance, _, slope[d] = normal_cdf(max(scale * gaps[d], -SURE))
        least, product = min(least, scale * gaps[d]), product * chance
    if product < 0.99:
        for d in range(len(gaps)):
            slope[d] *= -scale * product / (1 - product)
        return math.log(1 - product) if product > 1e-5 else -product
    # Summed over which gap is the first to be negative, so that nothing cancels.
    largest, total, so_far = normal_cdf(-least)[1], 0.0, 0.0
    for d in range(len(gaps)):
        x = scale * gaps[d]
        total += math.exp(so_far + normal_cdf(-x)[1] - largest)
        positive = normal_cdf(x)[1]
        so_far += positive
        slope[d] = -x * x / 2 - LOG_ROOT_TAU - positive
    result = largest + math.log(total)
    for d in range(len(gaps)):
        slope[d] = -scale * math.exp(so_far + slope[d] - result)
    return result


@inner
def _leads(gaps: Floats, slope: Floats) -> float:
    """log ∫ N(v) Π Φ(gap + v) dv: one part's noisy look is ahead of all the others'."""
    if len(gaps) == 1:
        return _all_positive(gaps, _ROOT_HALF, slope)
    centre = 0.0  # the mode, were each log Φ(x) just -min(x, 0)² / 2
    for _ in range(len(gaps)):
        pull, behind = 0.0, 1
        for j in range(len(gaps)):
            if gaps[j] + centre < 0:
                pull, behind = pull - gaps[j], behind + 1
        centre = max(centre, pull / behind)
    peak = -centre * centre / 2
    for j in range(len(gaps)):
        peak, slope[j] = peak + normal_cdf(gaps[j] + centre)[1], 0.0
    step, total = 1 / math.sqrt(1 + len(gaps)), 0.0
    for node in range(-int(_REACH / step), int((_REACH + 1) / step) + 1):
        v = centre + node * step
        log_weight = -v * v / 2 - peak
        for j in range(len(gaps)):
            log_weight += normal_cdf(gaps[j] + v)[1]
        if log_weight > _NEGLIGIBLE - 5:
            weight = math.exp(log_weight)
            total += weight
            for j in range(len(gaps)):
                slope[j] += weight * normal_cdf(gaps[j] + v)[2]
    for j in range(len(gaps)):
        slope[j] /= total
    return peak + math.log(total * step) - LOG_ROOT_TAU


@inner
def _beaten_by_first_only(rivals: Ints, weight: float, room: _Room) -> float:
    """`weight` times the chance that no other rival beats a part, given that the first does. Adds to the slopes.

    Inclusion and exclusion over the subsets of the others leaves one-dimensional integrals. Each term is at most 1,
    so what cancels is small beside the chance that the first beats the part.
    """
    gaps, slope, _, _, integrand, rates, integrals = room
    count, criteria, step = len(rivals), gaps.shape[1], 1 / math.sqrt(1 + len(rivals))
    half, subsets = int(_REACH / step), 1 << (count - 1)
    nodes = 2 * half + 1
    for d in range(criteria):
        lead = gaps[rivals[0], d]
        given = normal_cdf(lead * _ROOT_HALF)[1] + LOG_ROOT_TAU
        first = -half * step - min(lead, 0.0) / 2
        for q in range(nodes):
            v = first + q * step
            _, log_chance, rates[0, d, q] = normal_cdf(lead + v)
            integrand[0, d, q] = step * math.exp(log_chance - v * v / 2 - given)
        for n in range(1, count):
            lead, without = gaps[rivals[n], d] + first, 1 << (n - 1)
            for q in range(nodes):
                chance, _, rates[n, d, q] = normal_cdf(lead + q * step)
                for subset in range(without):
                    integrand[without + subset, d, q] = -chance * integrand[subset, d, q]
    total = 0.0
    for subset in range(subsets):
        term = weight
        for d in range(criteria):
            integral = 0.0
            for q in range(nodes):
                integral += integrand[subset, d, q]
            integrals[d] = integral
            term *= abs(integral) if d else integral  # the subset's sign counts once
        if abs(term) < 1e-14:
            continue
        total += term
        for n in range(count):
            if (2 * subset + 1) >> n & 1:
                for d in range(criteria):
                    rate = 0.0
                    for q in range(nodes):
                        rate += integrand[subset, d, q] * rates[n, d, q]
                    slope[rivals[n], d] += term * rate / integrals[d]
    return total


@inner
def _beaten(kept: int, room: _Room) -> float:
    """The log chance that some kept part beats a rejected one, from their (kept, criteria) leads over it."""
    gaps, slope, singly, rivals, top, count = room.gaps[:kept], room.slopes, room.singly, room.rivals, 0, 0
    for i in range(len(gaps)):
        singly[i] = _all_positive(gaps[i], _ROOT_HALF, slope[i])
        if singly[i] > singly[top]:
            top = i
    for i in range(len(gaps)):
        if i != top:
            for d in range(gaps.shape[1]):
                slope[i, d] = 0.0
            if singly[top] < -1e-8 and singly[i] - singly[top] > _NEGLIGIBLE:
                rivals[count], count = i, count + 1
    rivals[count], total = top, 1.0
    for n in range(count):
        total += _beaten_by_first_only(rivals[n : count + 1], math.exp(singly[rivals[n]] - singly[top]), room)
    for i in range(len(gaps)):
        for d in range(gaps.shape[1]):
            slope[i, d] /= total
    return float(singly[top]) + math.log(total)


@inner
def _choice(u: Floats, marks: Ints, slope: Floats, room: _Room) -> float:
    """Each rejected part is beaten by a kept one and no kept part by another, taken as independent."""
    total, criteria, gaps, rates = 0.0, u.shape[1], room.gaps, room.slopes
    for j in range(len(u)):
        count = 0
        for i in range(len(u)):
            if marks[i] and i != j:
                for d in range(criteria):
                    gaps[count, d] = u[i, d] - u[j, d]
                count += 1
        if marks[j]:
            for n in range(count):
                total += _not_all_positive(gaps[n], _ROOT_HALF, rates[n])
        else:
            total += _beaten(count, room)
        for i in range(len(u) - 1, -1, -1):
            if marks[i] and i != j:
                count -= 1
                for d in range(criteria):
                    slope[i, d] += rates[count, d]
                    slope[j, d] -= rates[count, d]
    return total


@inner
def _best(u: Floats, marks: Ints, slope: Floats, gaps: Floats, rates: Floats) -> float:
    """The marked part leads on the sum of the criteria. With two parts this is the pairwise probit."""
    winner, count, scale = 0, 0, 1 / math.sqrt(u.shape[1])
    while not marks[winner]:
        winner += 1
    for j in range(len(u)):
        gaps[count] = 0.0
        for d in range(u.shape[1]):
            gaps[count] += scale * (u[winner, d] - u[j, d])
        count += j != winner
    total = _leads(gaps[:count], rates[:count])
    for n in range(count):
        for d in range(u.shape[1]):
            slope[winner, d] += scale * rates[n]
            slope[n + (n >= winner), d] -= scale * rates[n]
    return total


@compiled
def log_likelihoods(u: Floats, kinds: Ints, sizes: Ints, marks: Ints) -> tuple[Floats, Floats]:
    """For (draws, questions, width, criteria) utilities, (draws, questions) log likelihoods and their gradients."""
    values, slopes = np.zeros(u.shape[:2]), np.zeros(u.shape)
    width, criteria = u.shape[2:]
    gaps, rates, most = np.empty(width), np.empty(width), min(width, LARGEST_CHOICE)
    nodes = 2 * int(_REACH * math.sqrt(most)) + 1
    room = _Room(
        np.empty((width, criteria)),
        np.empty((width, criteria)),
        np.empty(width),
        np.empty(width, np.int64),
        np.empty((1 << max(most - 2, 0), criteria, nodes)),
        np.empty((most, criteria, nodes)),
        np.empty(criteria),
    )
    for s in range(len(u)):
        for q in range(len(kinds)):
            shown, slope = u[s, q, : sizes[q]], slopes[s, q]
            if kinds[q] == Kind.BEST:
                values[s, q] = _best(shown, marks[q], slope, gaps, rates)
            elif kinds[q] == Kind.CHOICE:
                if sizes[q] > LARGEST_CHOICE:
                    raise ValueError("a choice is among too many parts")
                values[s, q] = _choice(shown, marks[q], slope, room)
            else:
                for i in range(len(shown)):
                    if marks[q, i]:
                        values[s, q] += _all_positive(shown[i], 1.0, slope[i])
                    else:
                        values[s, q] += _not_all_positive(shown[i], 1.0, slope[i])
    return values, slopes
