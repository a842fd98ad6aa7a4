"""Dense linear algebra that the methods share."""

import numpy as np
from scipy.linalg import lapack

from dialin.models.posterior import cholesky
from dialin.models.settings import Floats


def whitener(matrix: Floats) -> tuple[Floats, float]:
    """The inverse of a matrix's lower Cholesky factor, and half its log determinant. The matrix is overwritten."""
    factor = cholesky(np.ascontiguousarray(matrix))
    return lapack.dtrtri(factor.T, lower=0)[0].T, float(np.log(factor.diagonal()).sum())
