"""Where a chain begins when it has no earlier state.

Which part leads on which criterion is a many-peaked question, and a chain stays on the peak where it starts. So many
quick gradient fits of a smooth stand-in for the likelihood race each other, and the chain starts at the winner.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dialin.models.answers import Kind
from dialin.models.compiled import compiled, inner
from dialin.models.engine.solver import Layout, Solver
from dialin.models.evidence import Blocks, Ints
from dialin.models.prior import Prior
from dialin.models.settings import Floats

_FEATURES = 48
_ROUGHNESS = (0.0, 2.0, 4.0)  # in prior standard deviations: a fit that is too smooth cannot find the right peak
_FLOOR = 0.003  # bounds what one slip can cost


@inner
def _logistic_pair(f: Floats, slope: Floats, i: int, j: int) -> float:
    """Part i is ahead of part j on the sum of the criteria."""
    lead = 0.0
    for e in range(len(f)):
        lead += f[e, i] - f[e, j]
    ahead = 1 / (1 + math.exp(min(-lead, 50.0)))
    for e in range(len(f)):
        slope[e, i] += ahead * (1 - ahead) / (_FLOOR + ahead)
        slope[e, j] -= ahead * (1 - ahead) / (_FLOOR + ahead)
    return math.log(_FLOOR + ahead)


@inner
def _logistic_pass(odds: Floats, slope: Floats, i: int, mark: int) -> float:
    passes = 1.0
    for e in range(len(odds)):
        passes *= odds[e, i] / (1 + odds[e, i])
    chance = _FLOOR + (passes if mark else 1 - passes)
    for e in range(len(odds)):
        slope[e, i] += (2 * mark - 1) * passes / (1 + odds[e, i]) / chance
    return math.log(chance)


@inner
def _logistic_choice(odds: Floats, slope: Floats, parts: Ints, place: int, mark: int, beats: Floats) -> float:
    """The part at `place` is beaten by another just if it was rejected, taking the pairs as independent."""
    j, unbeaten = parts[place], 1.0
    for n in range(len(parts)):
        beats[n] = n != place
        for e in range(len(odds)):
            beats[n] *= odds[e, parts[n]] / (odds[e, parts[n]] + odds[e, j])
        unbeaten *= 1 - beats[n]
    chance = _FLOOR + (unbeaten if mark else 1 - unbeaten)
    for n in range(len(parts)):
        push = (1 - 2 * mark) * unbeaten * beats[n] / ((1 + 1e-12 - beats[n]) * chance)
        for e in range(len(odds)):
            share = push * odds[e, j] / (odds[e, parts[n]] + odds[e, j])
            slope[e, parts[n]] += share
            slope[e, j] -= share
    return math.log(chance)


@compiled
def smooth_likelihood(f: Floats, odds: Floats, part: Ints, blocks: Blocks) -> tuple[float, Floats]:
    """The stand-in's log likelihood and gradient, for (criteria, parts) utilities and their exponentials."""
    total, slope, scratch = 0.0, np.zeros(f.shape), np.empty(len(part))
    for q in range(len(blocks.kinds)):
        a, b, kind = blocks.starts[q], blocks.starts[q + 1], blocks.kinds[q]
        for i in range(a, b):
            if kind == Kind.PASS:
                total += _logistic_pass(odds, slope, part[i], blocks.marks[i])
            elif kind == Kind.ORDER and i > a:
                total += _logistic_pair(f, slope, part[i - 1], part[i])
            elif kind in (Kind.BEST, Kind.TIE) or (kind == Kind.CHOICE and len(f) == 1):
                for j in range(a, b):
                    if blocks.marks[i] and j != i:
                        total += _logistic_pair(f, slope, part[i], part[j])
            elif kind in (Kind.CHOICE, Kind.TRADE_OFF):
                total += _logistic_choice(odds, slope, part[a:b], i - a, blocks.marks[i], scratch)
    return total, slope


@dataclass
class _Climber:
    hypers: Floats  # (criteria, hyperparameters)
    mean: Floats  # (criteria, parts)
    basis: Floats  # (criteria, parts, features)
    weights: Floats  # (criteria, features, 1)
    score: float = -math.inf

    @property
    def utilities(self) -> Floats:
        return self.mean + (self.basis @ self.weights)[:, :, 0]

    def climb(self, layout: Layout, widths: Floats) -> None:
        """Adam on the log posterior while the likelihood sharpens."""
        speed, size = np.zeros_like(self.weights), np.zeros_like(self.weights)
        for step, width in enumerate(widths, 1):
            f = np.clip(self.utilities / width, -300, 300)
            total, slope = smooth_likelihood(f, np.exp(f), layout.part, layout.looks.blocks)
            pull = (slope[:, None] @ self.basis).transpose(0, 2, 1) / width - self.weights
            speed += 0.2 * (pull - speed)
            size += 0.05 * (pull**2 - size)
            self.weights += 0.4 * width**0.5 * speed / (np.sqrt(size / (1 - 0.95**step)) + 1e-8)
        self.score = total - float((self.weights**2).sum()) / 2


def _basis(layout: Layout, prior: Prior, hyper: Floats) -> tuple[Floats, Floats]:
    """The prior's mean and leading directions at the parts."""
    hypothesis = prior.at(hyper)
    if hypothesis.peak:  # gradients need a Gaussian, so the dome stands in for the peak
        hypothesis = replace(prior, peaked=False).at(hyper)
    features = Solver(layout, hypothesis).features
    directions = np.linalg.eigh(features.T @ features)[1][:, -_FEATURES:]
    return hypothesis.process.mean(layout.points), features @ directions


def peaks(layout: Layout, priors: Sequence[Prior], count: int, rng: np.random.Generator) -> list[tuple[Floats, Floats]]:
    """The `count` best fits, as hyperparameters and (criteria, looks) utilities."""
    climbers = []
    for roughness in _ROUGHNESS:
        hypers = np.array([prior.typical(roughness) for prior in priors])
        means, bases = zip(*(_basis(layout, *pair) for pair in zip(priors, hypers, strict=True)), strict=True)
        mean, basis = np.array(means), np.array(bases)
        for _ in range(12 if len(priors) > 1 else 1):
            climbers.append(_Climber(hypers, mean, basis, rng.normal(0, 0.3, (len(priors), basis.shape[2], 1))))
    for widths, survivors in ((np.geomspace(0.5, 0.2, 45), 3 * count), (np.geomspace(0.2, 0.1, 45), count)):
        for climber in climbers:
            climber.climb(layout, widths)
        climbers = sorted(climbers, key=lambda climber: -climber.score)[:survivors]
    best = [climbers[n if len(priors) > 1 else 0] for n in range(count)]
    return [(climber.hypers.copy(), np.ascontiguousarray(climber.utilities[:, layout.part])) for climber in best]
