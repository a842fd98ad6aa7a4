"""What is believed of a function before any answer: a prior over kernels and noise.

Hyperparameters are held whitened, as a vector that is standard normal under the prior.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.models.kernel import Kernel, Process
from dialin.models.settings import Floats
from dialin.models.tune import T

SMALLEST_NOISE = 1e-3  # in standard deviations of the function; keeps every factorisation well conditioned


class Hypothesis(NamedTuple):
    """The prior at one draw of the hyperparameters."""

    process: Process
    look_noise: float  # standard deviation between two looks at one part
    part_noise: float  # standard deviation between two parts from one recipe


class Link(NamedTuple):
    """A measured outcome that a hidden criterion may follow, with a normal prior on its weight."""

    outcome: Process
    weight: float
    spread: float


@dataclass(frozen=True)
class Blend:
    """A weighted sum of independent processes."""

    terms: Sequence[tuple[float, Process]]

    def mean(self, x: Floats) -> Floats:
        return np.add.reduce([weight * process.mean(x) for weight, process in self.terms])

    def covariance(self, x: Floats, y: Floats) -> Floats:
        return np.add.reduce([weight**2 * process.covariance(x, y) for weight, process in self.terms])

    def variance(self, x: Floats) -> Floats:
        return np.add.reduce([weight**2 * process.variance(x) for weight, process in self.terms])


@dataclass(frozen=True)
class Prior:
    """Expects a few smooth settings that matter, and one broad peak that is more likely inside the bounds."""

    categorical: NDArray[np.bool_]
    scale: float = 1.0  # of the function's own part. Judgements cannot reveal it, but numbers do
    scale_spread: float = 0.0
    noise_spread: float = T("ns", 0.6)
    dome: float = 1.0  # 0 where nothing says that the middle is better
    offset: float = 0.0
    links: Sequence[Link] = field(default=())

    @property
    def size(self) -> int:
        return len(self.categorical) + 6 + len(self.links)

    def typical(self, roughness: float = 0.0) -> Floats:
        """The prior's median, with all lengthscales shortened by `roughness` standard deviations."""
        hyper = np.zeros(self.size)
        hyper[len(self.categorical)] = roughness
        return hyper

    def at(self, hyper: Floats) -> Hypothesis:
        settings = len(self.categorical)
        rough, local, dome, look, part, scale, *weights = hyper[settings:].tolist()
        relevance = np.exp(T("ard", 0.6) * hyper[:settings])
        shares = relevance ** T("sp", 1.0)
        size = self.scale * math.exp(self.scale_spread * scale)
        depth = self.dome * size * T("dome", 1.5) * math.exp(T("domes", 0.5) * dome) * settings ** T("domed", 0.0)
        process: Process = Kernel(
            self.categorical,
            rates=relevance * (math.exp(T("rs", 0.4) * rough) / (T("ls", 0.3) * math.sqrt(settings))),
            shares=shares / shares.sum(),
            local=(size * T("loc", 1.0) * math.exp(T("locs", 0.3) * local)) ** 2,
            level=size**2,
            slope=size**2 * T("slope", 0.5),
            curve=size**2 * T("curve", 1.0),
            dome=depth,
            offset=self.offset + depth / 3,
        )
        if self.links:
            linked = zip(self.links, weights, strict=True)
            process = Blend([(1.0, process), *((link.weight + link.spread * z, link.outcome) for link, z in linked)])
        return Hypothesis(
            process,
            look_noise=SMALLEST_NOISE + T("noise", 0.1) * math.exp(self.noise_spread * look),
            part_noise=SMALLEST_NOISE + T("pn", 0.02) * math.exp(1.2 * part),
        )
