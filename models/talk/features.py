"""The utilities that the likelihoods read, as a linear map of standard normal weights.

Up to RANK parts this is exact. Beyond that the weights span RANK well-spread parts (Seeger, Williams and Lawrence
2003), so that cost grows linearly with the answers.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from dialin.models.answers import Kind
from dialin.models.evidence import Ints, Looks
from dialin.models.posterior import Conditional, cholesky
from dialin.models.settings import Floats
from dialin.models.talk.hyperparameters import Family, chain_rule
from dialin.models.talk.likelihoods import Questions, log_likelihoods

RANK = 160
_JITTER = 1e-6


def _spread_first(points: Floats, count: int) -> Ints:
    """An order of the points that starts with `count` of them, each the furthest from those before it."""
    nearest, taken = np.full(len(points), np.inf), []
    for _ in range(count if len(points) > count else 0):
        taken.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, ((points - points[taken[-1]]) ** 2).sum(axis=1))
        nearest[taken[-1]] = -1
    return np.asarray(np.r_[taken, np.flatnonzero(nearest >= 0)].astype(np.int64))


class Problem:
    """Answers and a prior. A comparison's utilities are measured from its last part's, as only differences matter."""

    def __init__(self, looks: Looks, family: Family, as_choices: bool = False) -> None:
        """Unless `as_choices`, keeping one part is read as naming the best."""
        told = looks.blocks.kinds != Kind.ANY_PASS
        starts, sizes, kinds = (
            looks.blocks.starts[:-1][told],
            np.diff(looks.blocks.starts)[told],
            looks.blocks.kinds[told],
        )
        kinds[np.isin(kinds, (Kind.CHOICE, Kind.TRADE_OFF))] = Kind.CHOICE if as_choices else Kind.BEST
        places = np.arange(sizes.max())
        look = starts[:, None] + np.minimum(places, sizes[:, None] - 1)
        self.questions = Questions(kinds, sizes, looks.blocks.marks[look])
        self.family, self.answer, self.shape = family, looks.answer[told], look.shape

        order = _spread_first(looks.points, RANK)
        self.points, self.basis = looks.points[order], looks.points[order[:RANK]]
        part, each = np.argsort(order)[looks.part[look]], sparse.eye_array(len(order), format="csr")
        compared = sparse.diags_array(np.repeat(kinds != Kind.PASS, len(places)).astype(float))
        self.rows = sparse.csr_array(each[part.ravel()] - compared @ each[np.repeat(part[:, -1], len(places))])

    def at_parts(self, hyper: Floats) -> tuple[Floats, Floats]:
        """One criterion's (parts,) mean and (parts, rank) loadings, in units of one look's noise."""
        process, noise, *_ = self.family.at(hyper)
        factor = cholesky(process.covariance(self.basis, self.basis), _JITTER)
        others = solve_triangular(
            factor, process.covariance(self.basis, self.points[RANK:]), lower=True, check_finite=False
        )
        return process.mean(self.points) / noise, np.concatenate([factor, others.T]) / noise

    def log_likelihoods(self, u: Floats) -> tuple[Floats, Floats]:
        """For (draws, criteria, questions, width) utilities, (draws, questions) log likelihoods and their gradients."""
        values, slopes = log_likelihoods(np.ascontiguousarray(u.transpose(0, 2, 3, 1)), *self.questions)
        return values, slopes.transpose(0, 3, 1, 2)


class Features:
    """utilities = mean + loadings @ weights for each criterion, at (criteria, hyperparameters) `hypers`."""

    def __init__(self, problem: Problem, hypers: Floats) -> None:
        self.problem, self.hypers = problem, hypers
        self._at_parts = [problem.at_parts(hyper) for hyper in hypers]
        self.shape = (len(hypers), *problem.shape)  # of the utilities
        self.mean = np.array([problem.rows @ mean for mean, _ in self._at_parts]).reshape(self.shape)
        self.loadings = np.array([problem.rows @ loadings for _, loadings in self._at_parts])  # (criteria, looks, rank)

    def spread(self, weights: Floats) -> Floats:
        """What (criteria, rank) weights add to the utilities."""
        return np.asarray((self.loadings @ weights[:, :, None]).reshape(self.shape))

    def gather(self, slopes: Floats) -> Floats:
        """A gradient in the weights, from one in the utilities."""
        return np.asarray((slopes.reshape(len(slopes), 1, -1) @ self.loadings)[:, 0])

    def slope(self, in_mean: Floats, in_loadings: Floats) -> Floats:
        """A gradient in the hyperparameters, from those in the mean and the loadings."""
        back = self.problem.rows.T
        return np.array(
            [
                chain_rule(self.problem.at_parts, hyper, (back @ mean.ravel(), back @ loadings))
                for hyper, mean, loadings in zip(self.hypers, in_mean, in_loadings, strict=True)
            ]
        )

    @cached_property
    def _unmix(self) -> list[Floats]:
        rank = len(self.problem.basis)
        return [solve_triangular(loadings[:rank], np.eye(rank), lower=True) for _, loadings in self._at_parts]

    def functions(self, weights: Floats, roots: Sequence[Floats] | Floats = ()) -> list[Conditional]:
        """The criteria given (draws, criteria, rank) weights, with a covariance of root.T @ root around each draw."""
        functions = []
        for e, hyper in enumerate(self.hypers):
            process, noise, *_ = self.problem.family.at(hyper)
            unmix = self._unmix[e] / noise
            left = roots[e] @ unmix if len(roots) else unmix[:0]
            reduction = unmix.T @ unmix - left.T @ left
            functions.append(Conditional(process, self.problem.basis, weights[:, e] @ unmix, reduction, noise))
        return functions
