"""Evidence about one function as linear readings of its looks, which are jointly Gaussian before any answer.

A number is a reading that is known. A margin is one that is only known to be positive: a winner's look less a loser's,
or a look with the sign of its label. Margins that share a look share its noise.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from dialin.models.answers import Kind
from dialin.models.evidence import Looks
from dialin.models.posterior import Conditional
from dialin.models.settings import Floats
from dialin.models.talk.hyperparameters import Family, Fixed

MOST_READINGS = 3000  # time grows with their cube


def _margins(looks: Looks) -> sparse.csr_array:
    """(margins, looks)"""
    starts, kinds, marks = looks.blocks.starts, looks.blocks.kinds, looks.blocks.marks
    rows: list[dict[int, float]] = []
    for kind, (a, b) in zip(kinds, pairwise(starts), strict=True):
        if kind == Kind.PASS:
            rows += [{i: 2 * marks[i] - 1} for i in range(a, b)]
        elif kind == Kind.ORDER:
            rows += [{i: 1, j: -1} for i, j in pairwise(range(a, b))]
        elif kind != Kind.ANY_PASS:
            rows += [{a + marks[a:b].argmax(): 1, j: -1} for j in range(a, b) if not marks[j]]
    row, look, sign = zip(*((n, *entry) for n, row in enumerate(rows) for entry in row.items()), strict=True)
    return sparse.csr_array((np.array(sign, dtype=float), (row, look)), shape=(len(rows), len(looks)))


def _picks(looks: Looks) -> sparse.csr_array:
    """(looks, parts)"""
    return sparse.csr_array(sparse.eye_array(len(looks.points), format="csr")[looks.part])


@dataclass(frozen=True)
class Readings:
    """Numbers first, then margins."""

    family: Family
    points: Floats
    rows: sparse.csr_array  # (readings, parts)
    numbers: Floats
    shared: sparse.csr_array  # (margins, margins) the covariance of their noise, in units of one look's
    labelled: bool

    @classmethod
    def of(cls, family: Family, judged: Looks | None, measured: Looks | None = None) -> "Readings":
        points, rows, numbers, shared = [], [], np.zeros(0), sparse.csr_array((0, 0))
        if measured is not None and measured.numbers is not None:
            points.append(measured.points)
            rows.append(_picks(measured))
            numbers = measured.numbers
        if judged is not None:
            margins = _margins(judged)
            points.append(judged.points)
            rows.append(margins @ _picks(judged))
            shared = sparse.csr_array(margins @ margins.T)
        if (count := len(numbers) + shared.shape[0]) > MOST_READINGS:
            raise ValueError(f"this method takes {MOST_READINGS} numbers and comparisons, not {count}; use the default")
        labelled = judged is not None and Kind.PASS in judged.blocks.kinds
        return cls(family, np.concatenate(points), sparse.csr_array(sparse.block_diag(rows)), numbers, shared, labelled)

    @property
    def own_noise(self) -> bool:
        """Whether the last hyperparameter is a gauge's noise over an eye's."""
        return bool(len(self.numbers) and self.shared.shape[0]) and not isinstance(self.family, Fixed)

    def law(self, hyper: Floats) -> tuple[Floats, Floats]:
        """The mean and covariance of the readings."""
        process, noise, *_ = self.family.at(hyper[: self.family.size])
        covariance = self.rows @ (self.rows @ process.covariance(self.points, self.points)).T
        known = len(self.numbers)
        covariance[np.diag_indices(known)] += (noise * np.exp(hyper[-1]) + 1e-3 if self.own_noise else noise) ** 2
        covariance[known:, known:] += noise**2 * self.shared.toarray()
        if self.labelled:
            covariance[:known, :known] += 4.0  # labels put the pass level at 0, but the numbers' zero is elsewhere
        return self.rows @ process.mean(self.points), covariance

    def conditional(self, hyper: Floats, surprises: Floats, precision: Floats) -> Conditional:
        """The function given (draws, readings) readings less their mean, and the inverse of their covariance."""
        process, noise, *_ = self.family.at(hyper[: self.family.size])
        back = self.rows.T
        return Conditional(
            process, self.points, (back @ (precision @ surprises.T)).T, back @ (back @ precision).T, noise
        )
