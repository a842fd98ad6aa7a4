"""What a model believes, in the form from which parts are chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dialin.models.posterior import Posterior
from dialin.models.settings import Floats
from dialin.models.space import Mask


@dataclass(frozen=True)
class Gate:
    """A part is acceptable only if a look at it is within these limits."""

    posterior: Posterior
    low: float = 0.0
    high: float = math.inf


@dataclass(frozen=True)
class Beliefs:
    """Objectives are the hidden criteria, then any outcomes with a goal."""

    hedge: Sequence[tuple[float, Posterior]]  # for each number of hidden criteria, with weights that sum to 1
    unseen: int = 0  # so many of the last objectives play no part in the operator's verdicts
    gates: Sequence[Gate] = ()
    makeable: Gate | None = None

    @property
    def main(self) -> Posterior:
        return max(self.hedge, key=lambda pair: pair[0])[1]

    @property
    def single(self) -> bool:
        """Whether there is surely one objective."""
        return all(posterior.criteria == 1 for _, posterior in self.hedge)

    def thinned(self, most: int) -> "Beliefs":
        return replace(self, hedge=[(w, posterior.thinned(max(round(most * w), 1))) for w, posterior in self.hedge])

    def draw(self, x: Floats, count: int, rng: np.random.Generator, joint: bool = True) -> list[Floats]:
        """About `count` draws in all, as one (draws, objectives, n) array for each number of criteria."""
        return [posterior.draw(x, max(int(count * weight), 1), rng, joint=joint) for weight, posterior in self.hedge]

    def draw_acceptable(self, x: Floats, count: int, rng: np.random.Generator, joint: bool = True) -> Mask:
        """(count, n) whether the recipe itself, apart from noise, passes every gate."""
        acceptable = np.ones((count, len(x)), bool)
        for gate in self.gates:
            f = rng.permutation(gate.posterior.draw(x, count, rng, joint=joint))[:count]
            acceptable &= ((gate.low < f) & (f < gate.high)).all(axis=1)
        return acceptable

    def chance_made(self, x: Floats) -> Floats:
        return _chance([self.makeable] if self.makeable else [], x)

    def chance_passes(self, x: Floats) -> Floats:
        return _chance(self.gates, x)

    def chance_acceptable(self, x: Floats) -> Floats:
        """That a new part can be made, and passes every gate."""
        return self.chance_made(x) * self.chance_passes(x)

    def summits(self) -> Floats:
        """Where the best recipe for some objective may well be."""
        functions = [f for _, posterior in self.hedge for functions in posterior.components for f in functions]
        return np.concatenate([functions[0].basis[:0], *(f.peaks.summits for f in functions if f.peaks)])


def _chance(gates: Sequence[Gate], x: Floats) -> Floats:
    return math.prod((gate.posterior.chance_between(x, gate.low, gate.high) for gate in gates), start=np.ones(len(x)))
