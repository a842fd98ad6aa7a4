"""What is believed of a function before any answer: a prior over kernels, peaks and noise.

Hyperparameters are held whitened, as a vector that is standard normal under the prior.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.models.kernel import Blend, Kernel, Process
from dialin.models.peak import PeakPrior
from dialin.models.settings import Floats

SMALLEST_NOISE = 1e-3  # in standard deviations of the function; keeps every factorisation well conditioned
_LOOK_NOISE = 0.1  # medians, in standard deviations of the function
_PART_NOISE = 0.02
_SHARED = 7  # hyperparameters besides one for each setting, link and precedent


class Hypothesis(NamedTuple):
    """The prior at one draw of the hyperparameters. The function is the process plus the peak."""

    process: Process
    look_noise: float  # standard deviation between two looks at one part, in a pair
    part_noise: float  # standard deviation between two parts from one recipe
    crowding: float = 0.0  # among n parts, look noise is (n / 2) ** crowding times larger
    peak: PeakPrior | None = None


class Link(NamedTuple):
    """An outcome that a hidden criterion may follow, with a normal prior on its weight."""

    outcome: Process
    weight: float
    spread: float


def _logistic(x: float) -> float:
    return 0.5 + math.tanh(x / 2) / 2


@dataclass(frozen=True)
class Prior:
    """Expects a few smooth settings that matter, and a best recipe that is more likely inside the bounds."""

    categorical: NDArray[np.bool_]
    scale: float = 1.0  # of the function's own part. Judgements cannot reveal it, but numbers do
    scale_spread: float = 0.0
    noise_spread: float = 0.6
    dome: float = 1.0  # how far the mean falls towards the bounds; 0 where nothing says that the middle is better
    peaked: bool = False  # whether a peak of unknown place and shape replaces the dome
    middle: Floats | float = 0.5  # where the best recipe is expected
    lengthscale: float = 0.17  # the median, as a share of the diagonal of the space
    curve: float = 1.0  # the variance of the trend's quadratic terms
    conditions: int = 0  # so many of the last columns are not chosen, and have no best value
    offset: float = 0.0
    links: Sequence[Link] = ()
    precedents: Sequence[Process] = ()  # functions from earlier campaigns
    unlikely: Sequence[int] = ()  # those among them that probably stand for another criterion

    @property
    def size(self) -> int:
        return len(self.categorical) + _SHARED + len(self.links) + len(self.precedents)

    def typical(self, roughness: float = 0.0) -> Floats:
        """The prior's median, with all lengthscales shortened by `roughness` standard deviations."""
        hyper = np.zeros(self.size)
        hyper[len(self.categorical)] = roughness
        return hyper

    def louder(self, hyper: Floats, log_factor: float) -> Floats:
        """These hyperparameters with the look noise multiplied."""
        louder = hyper.copy()
        louder[len(self.categorical) + 3] += log_factor / self.noise_spread
        return louder

    def at(self, hyper: Floats) -> Hypothesis:
        settings = len(self.categorical)
        rough, local, dome, look, part, scale, crowding, *rest = hyper[settings:].tolist()
        terms = [(link.weight + link.spread * z, link.outcome) for link, z in zip(self.links, rest, strict=False)]
        # A precedent is most likely either close or useless, and the function's own part is what it leaves over.
        trusts = [
            0.99 * _logistic(3 * z + (-4 if n in self.unlikely else 1.5)) for n, z in enumerate(rest[len(self.links) :])
        ]
        terms += [(trust / max(sum(trusts), 1), old) for trust, old in zip(trusts, self.precedents, strict=True)]
        size = self.scale * math.exp(self.scale_spread * scale) * math.sqrt(1 - max(trusts, default=0) ** 2)

        relevance = np.exp((0.6 if self.peaked else 0.35) * hyper[:settings])
        shares, peak, wander = relevance, None, size
        depth = self.dome * size * 2.5 * math.exp(0.5 * dome)
        ordered = ~self.categorical
        ordered[settings - self.conditions :] = False
        if self.peaked and (reach := np.count_nonzero(ordered) / settings):
            departure = 0.08 + 0.92 * _logistic(1.2 * dome)
            peaked = reach * (1 - departure**2)
            peak = PeakPrior(size * math.sqrt(peaked), ordered * relevance**0.8, np.full(settings, self.middle))
            wander, depth = size * math.sqrt(1 - peaked), 0.0
            shares = relevance * np.where(ordered, departure, 1)
        shares = shares / shares.sum()
        falls = 4 * depth * shares * ordered
        process: Process = Kernel(
            self.categorical,
            rates=relevance * (math.exp(0.4 * rough) / (self.lengthscale * math.sqrt(settings))),
            shares=shares,
            local=(wander * math.exp(0.3 * local)) ** 2,
            level=max(size, 1) ** 2,
            slope=wander**2 * 0.25,
            curve=wander**2 * self.curve,
            falls=falls,
            middle=self.middle,
            offset=self.offset + float((falls * (1 / 12 + (self.middle - 0.5) ** 2)).sum()),  # centres the dome on 0
        )
        return Hypothesis(
            Blend([(1.0, process), *terms]) if terms else process,
            look_noise=SMALLEST_NOISE + _LOOK_NOISE * math.exp(self.noise_spread * look),
            part_noise=SMALLEST_NOISE + _PART_NOISE * math.exp(1.2 * part),
            crowding=1.5 * _logistic(1.5 * crowding - 2.7),
            peak=peak,
        )
