"""One Markov chain over the looks, the peaks, the hyperparameters and the threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dialin.models.answers import Kind
from dialin.models.engine import moves
from dialin.models.engine.peak_moves import reshape
from dialin.models.engine.solver import Layout, Solver
from dialin.models.evidence import Looks
from dialin.models.peak import Peaks, shape_size
from dialin.models.posterior import Conditional
from dialin.models.prior import Hypothesis, Prior
from dialin.models.settings import Floats
from dialin.models.verdicts import arranged

_SWEEPS = 8
_SETTLING_TRIES = 10_000
_LEFT_OUT_TRIES = 24


@dataclass(frozen=True)
class ChainState:
    """All that is carried from one answer to the next."""

    hypers: Floats  # (criteria, hyperparameters)
    looks: Floats  # (criteria, looks)
    shapes: Floats | None = None  # (criteria, shape) of the peaks
    threshold: float = moves.THRESHOLD_MEDIAN


class Stretch(NamedTuple):
    """What one stretch of a chain saw, at one value of the hyperparameters."""

    functions: list[Conditional]
    state: ChainState  # at its end
    crowding: float
    left_out: Floats  # (draws, blocks) each verdict's likelihood, with its own looks integrated out


def lines_of(looks: Looks) -> moves.Lines:
    shown = np.bincount(looks.part)
    by_part = np.argsort(looks.part, kind="stable")
    return moves.Lines(
        starts=np.concatenate([np.arange(len(looks) + 1), len(looks) + np.cumsum(shown[shown > 1])]),
        looks=np.concatenate([np.arange(len(looks)), by_part[shown[looks.part[by_part]] > 1]]),
        block=looks.block,
    )


class Chain:
    def __init__(self, layout: Layout, priors: Sequence[Prior], state: ChainState, rng: np.random.Generator) -> None:
        """Carry on from `state`, which may hold only the earlier looks."""
        self.layout, self.priors, self.rng = layout, priors, rng
        self.blocks, self.lines = layout.looks.blocks, lines_of(layout.looks)
        self.hypers, self.threshold = state.hypers.copy(), state.threshold
        settings = layout.points.shape[1]
        self.shapes = np.zeros((len(priors), shape_size(settings))) if state.shapes is None else state.shapes.copy()
        self.solvers = [Solver(layout, prior.at(hyper)) for prior, hyper in zip(priors, self.hypers, strict=True)]
        self._reshapings = 4 * settings + 10
        known = state.looks.shape[1]
        self.u = np.ascontiguousarray(np.pad(state.looks, ((0, 0), (0, len(layout.part) - known))))
        if known < len(layout.part):
            self._predict(known)
            self.settle(int(layout.looks.block[known]))

    @property
    def state(self) -> ChainState:
        shapes = self.shapes.copy() if self.solvers[0].hypothesis.peak else None
        return ChainState(self.hypers.copy(), self.u.copy(), shapes, self.threshold)

    def _heights(self, e: int, hypothesis: Hypothesis) -> Floats | float:
        """Of criterion e's peak at each look."""
        if hypothesis.peak is None:
            return 0.0
        heights: Floats = Peaks(hypothesis.peak, self.shapes[e : e + 1]).heights(self.layout.points)[
            0, self.layout.part
        ]
        return heights

    def _law(self) -> moves.Law:
        each = [
            (s.mean + self._heights(e, s.hypothesis), s.noise, s.level, s.loadings) for e, s in enumerate(self.solvers)
        ]
        return moves.Law(*map(np.array, zip(*each, strict=True)))

    def _seed(self) -> int:
        return int(self.rng.random() * 2**32)

    def _predict(self, known: int) -> None:
        """Put the looks after `known` at their mean given the earlier ones."""
        for u, mean, noise, _, loadings in zip(self.u, *self._law(), strict=True):
            old, new = loadings[:known], loadings[known:]
            seen = ((u - mean) / noise)[:known] @ old
            u[known:] = mean[known:] + noise[known:] * np.linalg.solve(np.eye(len(new)) - new @ new.T, new @ seen)

    def settle(self, first: int, tries: int = _SETTLING_TRIES) -> None:
        """Bring the blocks from `first` on in line with their verdicts, unless a slip explains them better."""
        _, moved = moves.redraw(self.u, self._law(), self.blocks, self.threshold, first, 0, tries, self._seed())
        for q in first + np.flatnonzero(moved[first:] == 0):
            block = slice(*self.blocks.starts[q : q + 2])
            near = self.u[:, block] + self.rng.normal(0, 0.01, self.u[:, block].shape)
            self.u[:, block] = arranged(self.blocks.kinds[q], near, self.blocks.marks[block], self.threshold)

    def move_hypers(self, proposals: int) -> None:
        """Metropolis steps that keep the prior (Cotter et al. 2013), on a few hyperparameters at a time."""
        shape = (proposals, self.hypers.shape[1])
        smallest = min(0.3, 1.5 / math.sqrt(len(self.layout.part)))
        for e, (prior, u) in enumerate(zip(self.priors, self.u, strict=True)):
            steps = smallest ** self.rng.random(shape) * (self.rng.random(shape).argsort(axis=1) < 3)
            keeps, kicks = np.sqrt(1 - steps**2), steps * self.rng.standard_normal(shape)
            density = self.solvers[e].log_density(u - self._heights(e, self.solvers[e].hypothesis))
            for keep, kick, slack in zip(keeps, kicks, self.rng.standard_exponential(proposals), strict=True):
                hyper = keep * self.hypers[e] + kick
                solver = Solver(self.layout, prior.at(hyper))
                if (proposed := solver.log_density(u - self._heights(e, solver.hypothesis))) + slack > density:
                    self.hypers[e], self.solvers[e], density = hyper, solver, proposed

    def _log_density(self, solvers: Sequence[Solver], hypers: Floats, u: Floats, threshold: float) -> float:
        looks = sum(s.log_density(u[e] - self._heights(e, s.hypothesis)) for e, s in enumerate(solvers))
        return looks - float((hypers**2).sum()) / 2 + moves.threshold_prior(threshold, len(u))

    def rescale(self, proposals: int) -> None:
        """Stretch the looks, their noise and the threshold together (Liu and Sabatti 2000).

        No verdict notices that, and the other moves travel this way only slowly.
        """
        if self.layout.looks.numbers is not None:
            return
        freedoms = self.u.size - len(self.u) * np.count_nonzero(self.blocks.kinds < Kind.PASS)
        density = self._log_density(self.solvers, self.hypers, self.u, self.threshold)
        for log_factor in self.rng.normal(0, 0.25, proposals):
            hypers = np.array([p.louder(hyper, log_factor) for p, hyper in zip(self.priors, self.hypers, strict=True)])
            solvers = [Solver(self.layout, prior.at(hyper)) for prior, hyper in zip(self.priors, hypers, strict=True)]
            u, threshold = self.u * math.exp(log_factor), self.threshold * math.exp(log_factor)
            proposed = self._log_density(solvers, hypers, u, threshold)
            if proposed + freedoms * log_factor + self.rng.standard_exponential() > density:
                self.solvers, self.hypers, self.u, self.threshold, density = solvers, hypers, u, threshold, proposed

    def move_peaks(self, law: moves.Law, rounds: int = 1) -> None:
        layout = self.layout
        for e, solver in enumerate(self.solvers):
            if peak := solver.hypothesis.peak:
                table = (layout.columns, layout.part, self.blocks.starts)
                reshape(self.shapes[e], peak, *table, self.u, law, e, rounds * self._reshapings, self._seed())

    def _step(self, law: moves.Law) -> None:
        if self.layout.looks.numbers is None:
            self.threshold = moves.walk(self.u, law, self.lines, self.blocks, self.threshold, _SWEEPS, self._seed())
        self.move_peaks(law)

    def adopt_looks(self, rounds: int) -> None:
        """Fit the peaks and hyperparameters to the looks, which stay as they are."""
        for _ in range(rounds):
            self.move_peaks(self._law(), 4)
            self.move_hypers(4)

    def stretch(self, proposals: int, steps: int, scores: int = 0) -> Stretch:
        """Move the hyperparameters, then take `steps` steps, after `scores` of which each verdict is left out."""
        self.move_hypers(proposals)
        law, rests, shapes = self._law(), [], []
        left_out: list[Floats] = []
        for step in range(1, steps + 1):
            self._step(law)
            if step * scores // steps > len(left_out):
                tries = _LEFT_OUT_TRIES
                left_out.append(
                    moves.redraw(self.u, law, self.blocks, self.threshold, 0, tries, tries, self._seed())[0]
                )
            rests.append(self.u - law.mean)
            shapes.append(self.shapes.copy())
        functions = []
        for solver, rest, shape in zip(self.solvers, np.stack(rests, 1), np.stack(shapes, 1), strict=True):
            peak = solver.hypothesis.peak
            functions.append(solver.conditional(rest + solver.mean, Peaks(peak, shape) if peak else None))
        crowding = float(np.mean([solver.hypothesis.crowding for solver in self.solvers]))
        agreeing = self.layout.looks.agreeing
        return Stretch(functions, self.state, crowding, np.reshape(left_out, (-1, len(agreeing))) * agreeing)

    def advance(self, rounds: int, proposals: int, steps: int) -> None:
        for _ in range(rounds):
            self.rescale(min(1 + rounds // 2, proposals))
            self.move_hypers(proposals)
            law = self._law()
            for _ in range(steps):
                self._step(law)
