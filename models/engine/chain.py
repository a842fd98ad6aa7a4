"""One Markov chain over the looks, the hyperparameters and the threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dialin.models.engine import moves
from dialin.models.engine.solver import Layout, Solver
from dialin.models.evidence import Looks
from dialin.models.posterior import Conditional
from dialin.models.prior import Prior
from dialin.models.settings import Floats
from dialin.models.verdicts import arranged

_SETTLING_TRIES = 10_000
_LEFT_OUT_TRIES = 24


@dataclass(frozen=True)
class ChainState:
    """All that is carried from one answer to the next."""

    hypers: Floats  # (criteria, hyperparameters)
    looks: Floats  # (criteria, looks)
    threshold: float = moves.THRESHOLD_MEDIAN


class Stretch(NamedTuple):
    """What one stretch of a chain saw."""

    functions: list[Conditional]
    hypers: Floats
    threshold: float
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
        self.solvers = [Solver(layout, prior.at(hyper)) for prior, hyper in zip(priors, self.hypers, strict=True)]
        known = state.looks.shape[1]
        self.u = np.ascontiguousarray(np.pad(state.looks, ((0, 0), (0, len(layout.part) - known))))
        if known < len(layout.part):
            self._predict(known)
            self.settle(int(layout.looks.block[known]))

    @property
    def state(self) -> ChainState:
        return ChainState(self.hypers.copy(), self.u.copy(), self.threshold)

    def _law(self) -> moves.Law:
        parts = [(solver.mean, solver.noise, solver.level, solver.loadings) for solver in self.solvers]
        return moves.Law(*map(np.array, zip(*parts, strict=True)))

    def _seed(self) -> int:
        return int(self.rng.integers(2**32))

    def _predict(self, known: int) -> None:
        """Put the looks after `known` at their mean given the earlier ones."""
        for u, solver in zip(self.u, self.solvers, strict=True):
            old, new = solver.loadings[:known], solver.loadings[known:]
            seen = ((u - solver.mean) / solver.noise)[:known] @ old
            white = np.linalg.solve(np.eye(len(new)) - new @ new.T, new @ seen)
            u[known:] = solver.mean[known:] + solver.noise[known:] * white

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
            density = self.solvers[e].log_density(u)
            for keep, kick, slack in zip(keeps, kicks, self.rng.standard_exponential(proposals), strict=True):
                hyper = keep * self.hypers[e] + kick
                solver = Solver(self.layout, prior.at(hyper))
                if (proposed := solver.log_density(u)) + slack > density:
                    self.hypers[e], self.solvers[e], density = hyper, solver, proposed

    def move_looks(self, draws: int, scores: int = 0) -> tuple[Floats, Floats]:
        """(draws, criteria, looks) states, and (scores, blocks) leave-one-out likelihoods."""
        left_out = np.empty((scores, len(self.blocks.kinds)))
        if self.layout.looks.numbers is not None:
            return self.u[None], left_out
        law, states = self._law(), []
        for score in range(max(scores, 1)):
            each = max(draws // max(scores, 1), 1)
            seen, self.threshold = moves.walk(self.u, law, self.lines, self.blocks, self.threshold, each, self._seed())
            states.append(seen)
            if scores:
                tries = _LEFT_OUT_TRIES
                left_out[score], _ = moves.redraw(self.u, law, self.blocks, self.threshold, 0, tries, tries, self._seed())
        return np.concatenate(states), left_out * self.layout.looks.agreeing

    def advance(self, steps: int, proposals: int, draws: int) -> None:
        for _ in range(steps):
            self.move_looks(draws)
            self.move_hypers(proposals)

    def observe(self, draws: int, scores: int) -> Stretch:
        states, left_out = self.move_looks(draws, scores)
        functions = [solver.conditional(states[:, e]) for e, solver in enumerate(self.solvers)]
        return Stretch(functions, self.hypers.copy(), self.threshold, left_out)
