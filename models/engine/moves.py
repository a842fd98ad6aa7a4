"""Moves that leave the posterior of the looks unchanged, given the hyperparameters.

The target is the solver's Gaussian, times 1 for each block whose looks agree with its verdict and the block's slip
ratio for each that does not. Each function changes `u` (criteria, looks) in place.
"""

import math
from typing import NamedTuple

import numpy as np

from dialin.models.answers import Kind
from dialin.models.compiled import compiled, inner
from dialin.models.evidence import Blocks, Ints
from dialin.models.settings import Floats
from dialin.models.verdicts import agrees

THRESHOLD_MEDIAN = 0.05  # the log-normal prior on the smallest difference that an operator notices
THRESHOLD_SPREAD = 1.3
_SHRINKS = 30  # after so many the slice is narrower than anything that matters, and the state stays


class Law(NamedTuple):
    """The solvers of all criteria, stacked."""

    mean: Floats  # (criteria, looks)
    noise: Floats  # (criteria, looks)
    level: Floats  # (criteria, looks)
    loadings: Floats  # (criteria, looks, rank)


class Lines(NamedTuple):
    """Sets of looks that move together: each look alone, and all the looks at a part that was shown again."""

    starts: Ints
    looks: Ints  # rising within a line
    block: Ints  # (looks,) each look's block


@inner
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@inner
def add(into: Floats, weight: float, row: Floats) -> None:
    for k in range(len(into)):
        into[k] += weight * row[k]


@inner
def _slipped(u: Floats, blocks: Blocks, q: int, threshold: float) -> bool:
    return not agrees(blocks.kinds[q], u, blocks.marks, blocks.starts[q], blocks.starts[q + 1], threshold)


@compiled
def _sums(u: Floats, law: Law, blocks: Blocks) -> tuple[Floats, Floats]:
    """Wᵀy, and a zero for each block's Tᵀy: comparisons are shifted to make it so, which changes nothing."""
    explained = np.zeros((len(u), law.loadings.shape[2]))
    for e in range(len(u)):
        for q in range(len(blocks.kinds)):
            a, b = blocks.starts[q], blocks.starts[q + 1]
            shift = 0.0
            for i in range(a, b):
                shift += law.level[e, i] ** 2 * (u[e, i] - law.mean[e, i])
            for i in range(a, b):
                u[e, i] -= shift
                add(explained[e], (u[e, i] - law.mean[e, i]) / law.noise[e, i], law.loadings[e, i])
    return explained, np.zeros((len(u), len(blocks.kinds)))


@compiled
def _along(law: Law, lines: Lines) -> tuple[Floats, Floats]:
    """Each line's loadings, and the precision along it."""
    criteria, count = len(law.mean), len(lines.starts) - 1
    loadings, precision = np.zeros((criteria, count, law.loadings.shape[2])), np.zeros((criteria, count))
    for e in range(criteria):
        for g in range(count):
            common = 0.0
            for n in range(lines.starts[g], lines.starts[g + 1]):
                i = lines.looks[n]
                add(loadings[e, g], 1 / law.noise[e, i], law.loadings[e, i])
                precision[e, g] += 1 / law.noise[e, i] ** 2
                common += law.level[e, i] / law.noise[e, i]
                if n + 1 == lines.starts[g + 1] or lines.block[lines.looks[n + 1]] != lines.block[i]:
                    precision[e, g] -= common**2
                    common = 0.0
            precision[e, g] -= dot(loadings[e, g], loadings[e, g])
    return loadings, precision


@inner
def _try_step(
    u: Floats, e: int, g: int, step: float, floor: float, lines: Lines, blocks: Blocks, slipped: Ints, threshold: float
) -> bool:
    """Move criterion e along line g, unless that multiplies the likelihood by no more than `floor`."""
    first, last = lines.starts[g], lines.starts[g + 1]
    for n in range(first, last):
        u[e, lines.looks[n]] += step
    ratio, previous, changed = 1.0, -1, False
    for n in range(first, last):
        q = lines.block[lines.looks[n]]
        if q != previous and _slipped(u, blocks, q, threshold) != slipped[q]:
            ratio *= 1 / blocks.slips[q] if slipped[q] else blocks.slips[q]
            changed = True
        previous = q
    if ratio <= floor:
        for n in range(first, last):
            u[e, lines.looks[n]] -= step
    elif changed:
        for n in range(first, last):
            q = lines.block[lines.looks[n]]
            slipped[q] = _slipped(u, blocks, q, threshold)
    return ratio > floor


@inner
def _sweep(
    u: Floats,
    law: Law,
    lines: Lines,
    blocks: Blocks,
    loadings: Floats,
    precision: Floats,
    explained: Floats,
    common: Floats,
    slipped: Ints,
    threshold: float,
    reflect: bool,
) -> None:
    """One move along each line: a slice step (Neal 2003), or a reflection through the Gaussian's centre.

    Reflections carry on in one direction for many sweeps, where fresh draws would wander (Adler 1981).
    """
    for e in range(len(u)):
        for g in range(len(lines.starts) - 1):
            if precision[e, g] < 1e-6:  # a part compared only with itself
                continue
            pull = -dot(loadings[e, g], explained[e])
            for n in range(lines.starts[g], lines.starts[g + 1]):
                i = lines.looks[n]
                y = (u[e, i] - law.mean[e, i]) / law.noise[e, i]
                pull += (y - law.level[e, i] * common[e, lines.block[i]]) / law.noise[e, i]
            centre, floor = -pull / precision[e, g], np.random.random()
            if reflect:
                step = 2 * centre
                moved = _try_step(u, e, g, step, floor, lines, blocks, slipped, threshold)
            else:
                reach = math.sqrt(centre**2 - 2 * math.log(1 - np.random.random()) / precision[e, g])
                low, high = centre - reach, centre + reach
                for _ in range(_SHRINKS):
                    step = low + (high - low) * np.random.random()
                    moved = _try_step(u, e, g, step, floor, lines, blocks, slipped, threshold)
                    if moved:
                        break
                    low, high = (step, high) if step < 0 else (low, step)
            if moved:
                add(explained[e], step, loadings[e, g])
                for n in range(lines.starts[g], lines.starts[g + 1]):
                    i = lines.looks[n]
                    common[e, lines.block[i]] += step * law.level[e, i] / law.noise[e, i]


@inner
def threshold_prior(threshold: float, criteria: int) -> float:
    """The log density of the threshold's logarithm, with the upper tail cut off.

    An operator who keeps most parts, as any does near a trade-off's front, would otherwise pass for one who sees
    hardly any difference, and the answers would stop teaching.
    """
    widest = 1.0 if criteria == 1 else 0.4
    return -((math.log(threshold / THRESHOLD_MEDIAN) / THRESHOLD_SPREAD) ** 2) / 2 - (threshold / widest) ** 4


@inner
def _move_threshold(u: Floats, blocks: Blocks, slipped: Ints, threshold: float) -> float:
    """One Metropolis step, of a size drawn over three decades."""
    step = THRESHOLD_SPREAD * np.random.standard_normal() * 10 ** (0.3 - 2.5 * np.random.random())
    proposed = threshold * math.exp(step)
    log_ratio = threshold_prior(proposed, len(u)) - threshold_prior(threshold, len(u))
    for q in range(len(slipped)):
        if blocks.kinds[q] in (Kind.CHOICE, Kind.TIE) and _slipped(u, blocks, q, proposed) != slipped[q]:
            log_ratio += (1 - 2 * slipped[q]) * math.log(blocks.slips[q])
    if math.log(1 - np.random.random()) > log_ratio:
        return threshold
    for q in range(len(slipped)):
        if blocks.kinds[q] in (Kind.CHOICE, Kind.TIE):
            slipped[q] = _slipped(u, blocks, q, proposed)
    return proposed


@compiled
def walk(u: Floats, law: Law, lines: Lines, blocks: Blocks, threshold: float, sweeps: int, seed: int) -> float:
    """Sweep over the looks, and return the threshold at the end."""
    np.random.seed(seed)
    explained, common = _sums(u, law, blocks)
    loadings, precision = _along(law, lines)
    slipped = np.zeros(len(blocks.kinds), np.int64)
    for q in range(len(slipped)):
        slipped[q] = _slipped(u, blocks, q, threshold)
    for sweep in range(sweeps):
        _sweep(u, law, lines, blocks, loadings, precision, explained, common, slipped, threshold, sweep % 4 > 0)
        if sweep % 2:
            threshold = _move_threshold(u, blocks, slipped, threshold)
    return threshold


@inner
def _given_the_rest(u: Floats, law: Law, e: int, a: int, rest: Floats, factor: Floats, solved: Floats) -> None:
    """Fill in L, with L Lᵀ the precision of a block's whitened looks, and L⁻¹ W `rest`.

    Leaving T out of the precision only gives the block's arbitrary common level a variance of 1.
    """
    for i in range(len(solved)):
        for j in range(i + 1):
            entry = (i == j) - dot(law.loadings[e, a + i], law.loadings[e, a + j])
            entry -= dot(factor[i, :j], factor[j, :j])
            factor[i, j] = math.sqrt(max(entry, 1e-12)) if i == j else entry / factor[j, j]
        solved[i] = (dot(law.loadings[e, a + i], rest) - dot(factor[i, :i], solved[:i])) / factor[i, i]


@inner
def _draw_block(trial: Floats, law: Law, a: int, factor: Floats, solved: Floats) -> None:
    size = trial.shape[1]
    for e in range(len(trial)):
        for i in range(size - 1, -1, -1):
            value = solved[e, i] + np.random.standard_normal()
            for j in range(i + 1, size):
                value -= factor[e, j, i] * trial[e, j]
            trial[e, i] = value / factor[e, i, i]
        for i in range(size):
            trial[e, i] = law.mean[e, a + i] + law.noise[e, a + i] * trial[e, i]


@compiled
def redraw(
    u: Floats, law: Law, blocks: Blocks, threshold: float, first: int, fewest: int, most: int, seed: int
) -> tuple[Floats, Ints]:
    """Draw each block from `first` on afresh given all the others, by rejection, in `fewest` to `most` tries.

    Returns each verdict's likelihood with its own looks integrated out, relative to agreeing, and whether each block
    moved. The looks that it held count as one try, which makes one over that likelihood an unbiased
    leave-one-out weight (Andrieu and Roberts 2009).
    """
    np.random.seed(seed)
    explained, _ = _sums(u, law, blocks)
    chances, moved = np.ones(len(blocks.kinds)), np.zeros(len(blocks.kinds), np.int64)
    for q in range(first, len(blocks.kinds)):
        a, b = blocks.starts[q], blocks.starts[q + 1]
        factor, solved, trial = np.zeros((len(u), b - a, b - a)), np.empty((len(u), b - a)), np.empty((len(u), b - a))
        for e in range(len(u)):
            for i in range(a, b):
                add(explained[e], (law.mean[e, i] - u[e, i]) / law.noise[e, i], law.loadings[e, i])
            _given_the_rest(u, law, e, a, explained[e], factor[e], solved[e])
        total = blocks.slips[q] if _slipped(u, blocks, q, threshold) else 1.0
        for attempt in range(most):
            if moved[q] and attempt >= fewest:
                break
            _draw_block(trial, law, a, factor, solved)
            likelihood = (
                1.0 if agrees(blocks.kinds[q], trial, blocks.marks[a:b], 0, b - a, threshold) else blocks.slips[q]
            )
            total += likelihood * (attempt < fewest)
            if not moved[q] and np.random.random() < likelihood:
                moved[q] = 1
                for e in range(len(u)):
                    for i in range(a, b):
                        u[e, i] = trial[e, i - a]
        chances[q] = total / (fewest + 1)
        for e in range(len(u)):
            for i in range(a, b):
                add(explained[e], (u[e, i] - law.mean[e, i]) / law.noise[e, i], law.loadings[e, i])
    return chances, moved
