"""The one form in which every method of inference hands over its beliefs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from dialin.models.kernel import Process
from dialin.models.settings import Floats


def cholesky(matrix: Floats, jitter: float = 0.0) -> Floats:
    """The lower factor of a symmetric matrix, which is overwritten. `jitter` is relative to its largest entry."""
    if jitter:
        matrix.flat[:: len(matrix) + 1] += jitter * max(matrix.diagonal().max(), 1.0)
    upper, problem = lapack.dpotrf(matrix.T, lower=0, overwrite_a=1)
    if problem:
        raise np.linalg.LinAlgError(f"a covariance matrix of {len(matrix)} points is not positive definite")
    factor: Floats = upper.T
    return factor


@dataclass(frozen=True)
class Conditional:
    """One function given one draw of its hyperparameters: equally likely Gaussian processes with one covariance.

    With k = prior.covariance(x, basis), process s has mean prior.mean(x) + k @ weights[s], and all have covariance
    prior.covariance(x, x) - k @ reduction @ k.T. As a Process it has their average mean.
    """

    prior: Process
    basis: Floats  # (rank, settings)
    weights: Floats  # (draws, rank)
    reduction: Floats  # (rank, rank)
    look_noise: float
    part_noise: float = 0.0

    def mean(self, x: Floats) -> Floats:
        return self.prior.mean(x) + self.prior.covariance(x, self.basis) @ self.weights.mean(axis=0)

    def covariance(self, x: Floats, y: Floats) -> Floats:
        left = self.prior.covariance(x, self.basis)
        right = left if y is x else self.prior.covariance(y, self.basis)
        return self.prior.covariance(x, y) - left @ self.reduction @ right.T

    def variance(self, x: Floats) -> Floats:
        return self.marginals(x)[1]

    def marginals(self, x: Floats) -> tuple[Floats, Floats]:
        """(draws, n) means, and the (n,) variance around each."""
        cross = self.prior.covariance(x, self.basis)
        variance = self.prior.variance(x) - np.einsum("ij,ij->i", cross @ self.reduction, cross)
        return self.prior.mean(x) + self.weights @ cross.T, np.maximum(variance, 0)

    def draw(self, x: Floats, count: int, rng: np.random.Generator, joint: bool) -> Floats:
        """(count, n), for an even count. Draws come in mirrored pairs, which halves both their cost and error."""
        noise = rng.standard_normal((count // 2, len(x)))
        if joint:
            cross = self.prior.covariance(x, self.basis)
            means = self.prior.mean(x) + self.weights @ cross.T
            noise = noise @ cholesky(self.prior.covariance(x, x) - cross @ self.reduction @ cross.T, 1e-6).T
        else:
            means, variance = self.marginals(x)
            noise *= np.sqrt(variance)
        centres = means[np.arange(len(noise)) * len(means) // len(noise)]
        return np.concatenate([centres + noise, centres - noise])


@dataclass(frozen=True)
class Posterior:
    """An even mixture. Each component holds one Conditional for each criterion, whose draws go together."""

    components: Sequence[Sequence[Conditional]]
    threshold: float = 0.0  # the smallest difference that the operator notices

    @property
    def criteria(self) -> int:
        return len(self.components[0])

    @property
    def look_noise(self) -> float:
        return float(np.mean([function.look_noise for component in self.components for function in component]))

    def thinned(self, most: int) -> "Posterior":
        """At most `most` of the components, for rough work."""
        return Posterior(self.components[:: -(-len(self.components) // most)], self.threshold)

    def mean(self, x: Floats) -> Floats:
        """(criteria, n)"""
        means: Floats = np.mean([[function.mean(x) for function in functions] for functions in self.components], axis=0)
        return means

    def draw(
        self, x: Floats, count: int, rng: np.random.Generator, *, joint: bool = True, looks: bool = False
    ) -> Floats:
        """(at least `count`, criteria, n) utilities, or with `looks`, noisy looks at new parts.

        Without `joint`, only each point's own distribution is right, at a cost that is linear in n.
        """
        each = 2 * -(-count // (2 * len(self.components)))
        out = np.empty((len(self.components), each, self.criteria, len(x)))
        for draws, functions in zip(out, self.components, strict=True):
            for e, function in enumerate(functions):
                draws[:, e] = function.draw(x, each, rng, joint)
                if looks:
                    draws[:, e] += rng.normal(0, np.hypot(function.look_noise, function.part_noise), (each, len(x)))
        return out.reshape(-1, self.criteria, len(x))
