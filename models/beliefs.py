"""What a model believes, in the form from which parts are chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialin.models.posterior import Posterior
from dialin.models.settings import Floats


@dataclass(frozen=True)
class Beliefs:
    hedge: Sequence[tuple[float, Posterior]]  # over the criteria, for each number of them, with weights that sum to 1
    makeable: Posterior | None = None  # above 0 where a recipe gives a part

    @property
    def single(self) -> Posterior | None:
        """The posterior, where there is surely one criterion."""
        return self.hedge[0][1] if len(self.hedge) == 1 and self.hedge[0][1].criteria == 1 else None

    def thinned(self, most: int) -> "Beliefs":
        hedge = [(weight, posterior.thinned(max(round(most * weight), 1))) for weight, posterior in self.hedge]
        return Beliefs(hedge, self.makeable and self.makeable.thinned(most))

    def draw(self, x: Floats, count: int, rng: np.random.Generator, joint: bool = True) -> list[Floats]:
        """About `count` draws in all, as one (draws, criteria, n) array for each number of criteria."""
        return [posterior.draw(x, max(int(count * weight), 1), rng, joint=joint) for weight, posterior in self.hedge]

    def chance_made(self, x: Floats, rng: np.random.Generator) -> Floats:
        if self.makeable is None:
            return np.ones(len(x))
        chances: Floats = (self.makeable.draw(x, 256, rng, joint=False, looks=True)[:, 0] > 0).mean(axis=0)
        return chances
