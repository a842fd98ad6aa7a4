"""The one form in which every method of inference hands over its beliefs."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import ndtr

from dialin.models.kernel import Known, Process
from dialin.models.peak import Peaks
from dialin.models.settings import Floats

_JITTER = 1e-6


def cholesky(matrix: Floats, jitter: float = 0.0) -> Floats:
    """The lower factor of a symmetric matrix, which is overwritten. `jitter` is relative to its largest entry."""
    if jitter:
        matrix.flat[:: len(matrix) + 1] += jitter * matrix.diagonal().max(initial=1.0)
    upper, problem = lapack.dpotrf(matrix.T, lower=0, overwrite_a=1)
    if problem:
        raise np.linalg.LinAlgError(f"a covariance matrix of {len(matrix)} points is not positive definite")
    factor: Floats = upper.T
    return factor


@dataclass(frozen=True)
class Conditional:
    """One function given one draw of its hyperparameters: equally likely Gaussian processes with one covariance.

    With k = prior.covariance(x, basis), process s has mean prior.mean(x) + k @ weights[s], plus peak s if there are
    peaks, and all have covariance prior.covariance(x, x) - k @ reduction @ k.T. As a Process it has their average mean.
    """

    prior: Process
    basis: Floats  # (rank, settings)
    weights: Floats  # (draws, rank)
    reduction: Floats  # (rank, rank)
    look_noise: float
    part_noise: float = 0.0
    peaks: Peaks | None = None

    @classmethod
    def unseen(
        cls, prior: Process, settings: int, look_noise: float = 0.0, peaks: Peaks | None = None
    ) -> "Conditional":
        """The prior itself."""
        return cls(prior, np.zeros((0, settings)), np.zeros((1, 0)), np.zeros((0, 0)), look_noise, peaks=peaks)

    def _means(self, x: Floats, cross: Floats) -> Floats:
        means = self.prior.mean(x) + self.weights @ cross.T
        return means + self.peaks.heights(x) if self.peaks else means

    def means(self, x: Floats) -> Floats:
        """(draws, n)"""
        return self._means(x, self.prior.covariance(x, self.basis))

    def mean(self, x: Floats) -> Floats:
        mean: Floats = self.means(x).mean(axis=0)
        return mean

    def covariance(self, x: Floats, y: Floats) -> Floats:
        left = self.prior.covariance(x, self.basis)
        right = left if y is x else self.prior.covariance(y, self.basis)
        return self.prior.covariance(x, y) - left @ self.reduction @ right.T

    def variance(self, x: Floats) -> Floats:
        return self.marginals(x)[1]

    def _variance(self, x: Floats, cross: Floats, reduced: Floats) -> Floats:
        variance: Floats = np.maximum(self.prior.variance(x) - np.einsum("ij,ij->i", reduced, cross), 0)
        return variance

    def marginals(self, x: Floats) -> tuple[Floats, Floats]:
        """(draws, n) means, and the (n,) variance around each."""
        cross = self.prior.covariance(x, self.basis)
        return self._means(x, cross), self._variance(x, cross, cross @ self.reduction)

    def draw(self, x: Floats, count: int, rng: np.random.Generator, joint: bool) -> Floats:
        """(count, n), for an even count. Draws come in mirrored pairs, which halves both their cost and error."""
        noise = rng.standard_normal((count // 2, len(x)))
        cross = self.prior.covariance(x, self.basis)
        reduced = cross @ self.reduction
        if joint and isinstance(self.prior, Known):
            noise *= np.sqrt(_JITTER)
        elif joint:
            upper = cholesky(self.prior.covariance(x, x) - reduced @ cross.T, _JITTER).T
            noise = blas.dtrmm(1.0, upper, noise.T, trans_a=1, overwrite_b=1).T
        else:
            variance = self._variance(x, cross, reduced)
            shared = (self.prior.covariance(x[:1], x)[0] - reduced @ cross[0]) / np.sqrt(variance[0] + 1e-9)
            noise = noise[:, :1] * shared + noise * np.sqrt(np.maximum(variance - shared**2, 0))
        means = self._means(x, cross)
        centres = means[np.arange(len(noise)) * len(means) // len(noise)]
        return np.concatenate([centres + noise, centres - noise])


@dataclass(frozen=True)
class Posterior:
    """An even mixture. Each component holds one Conditional for each criterion, whose draws go together."""

    components: Sequence[Sequence[Conditional]]
    threshold: float = 0.0  # the smallest difference that the operator notices
    crowding: float = 0.0  # among n parts, look noise is (n / 2) ** crowding times larger

    @property
    def criteria(self) -> int:
        return len(self.components[0])

    @property
    def look_noise(self) -> float:
        return float(np.mean([function.look_noise for component in self.components for function in component]))

    def thinned(self, most: int) -> "Posterior":
        """At most `most` of the components, for rough work."""
        return replace(self, components=self.components[:: -(-len(self.components) // most)])

    def beside(self, others: Sequence["Posterior"]) -> "Posterior":
        """These criteria, then those of independent posteriors."""
        rounds = [itertools.cycle(posterior.components) for posterior in (self, *others)]
        count = max(len(posterior.components) for posterior in (self, *others))
        return replace(self, components=[[f for each in rounds for f in next(each)] for _ in range(count)])

    def mean(self, x: Floats) -> Floats:
        """(criteria, n)"""
        means: Floats = np.mean([[function.mean(x) for function in functions] for functions in self.components], axis=0)
        return means

    def chance_between(self, x: Floats, low: float, high: float) -> Floats:
        """(n,) the chance that a look at a new part is within these limits on every criterion."""
        total = np.zeros(len(x))
        for functions in self.components:
            chances = np.ones((1, len(x)))
            for function in functions:
                means, variance = function.marginals(x)
                spread = np.sqrt(variance + function.look_noise**2 + function.part_noise**2)
                chances = chances * (ndtr((high - means) / spread) - ndtr((low - means) / spread))
            total += chances.mean(axis=0)
        return total / len(self.components)

    def draw(
        self, x: Floats, count: int, rng: np.random.Generator, *, joint: bool = True, looks: bool = False
    ) -> Floats:
        """(at least `count`, criteria, n) utilities, or with `looks`, noisy looks at new parts.

        Without `joint`, each point is right only by itself and beside the first, at a cost that is linear in n.
        """
        each = 2 * -(-count // (2 * len(self.components)))
        out = np.empty((len(self.components), each, self.criteria, len(x)))
        for draws, functions in zip(out, self.components, strict=True):
            for e, function in enumerate(functions):
                draws[:, e] = function.draw(x, each, rng, joint)
                if looks:
                    spread = np.hypot(
                        function.look_noise * max(len(x) / 2, 1) ** (self.crowding * joint), function.part_noise
                    )
                    draws[:, e] += rng.normal(0, spread, (each, len(x)))
        return out.reshape(-1, self.criteria, len(x))


class Summary:
    """One criterion of a posterior as a single Gaussian process, for another function to lean on.

    To first order, it may also have moved by a standard normal multiple of each step in `drift`.
    Every step of a chain asks about the same points, so the latest replies are kept.
    """

    def __init__(
        self,
        posterior: Posterior,
        criterion: int = 0,
        convert: Callable[[Floats], Floats] = np.asarray,
        drift: Sequence[Floats] = (),
    ) -> None:
        self._functions = [functions[criterion] for functions in posterior.thinned(5).components]
        self._convert, self._drift = convert, drift
        self._kept: dict[tuple[bytes, ...], tuple[Floats, ...]] = {}

    def _remember(self, work: Callable[..., tuple[Floats, ...]], *points: Floats) -> tuple[Floats, ...]:
        key = tuple(x.tobytes() for x in points)
        reply = self._kept[key] = self._kept.pop(key, ()) or work(*points)
        if len(self._kept) > 12:
            del self._kept[next(iter(self._kept))]
        return reply

    def _moments(self, x: Floats) -> tuple[Floats, ...]:
        there = self._convert(x)
        means = np.concatenate([function.means(there) for function in self._functions])
        departures = [(means - means.mean(axis=0)) / np.sqrt(len(means))]
        for step in self._drift:
            ahead, behind = (self._functions[-1].mean(self._convert(x + side)) for side in (step, -step))
            departures.append((ahead - behind)[None] / 2)
        return means.mean(axis=0), np.concatenate(departures), self._functions[0].variance(there)

    def _covariance(self, x: Floats, y: Floats) -> tuple[Floats, ...]:
        between = self._remember(self._moments, x)[1].T @ self._remember(self._moments, y)[1]
        return (between + self._functions[0].covariance(self._convert(x), self._convert(y)),)

    def mean(self, x: Floats) -> Floats:
        return self._remember(self._moments, x)[0]

    def covariance(self, x: Floats, y: Floats) -> Floats:
        return self._remember(self._covariance, x, y)[0]

    def variance(self, x: Floats) -> Floats:
        _, departures, within = self._remember(self._moments, x)
        variance: Floats = within + (departures**2).sum(axis=0)
        return variance
