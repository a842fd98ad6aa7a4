"""The normal CDF from a table, as calls to erfc, log and exp would be most of the cost of a likelihood."""

import math

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import log_ndtr

from dialin.models.compiled import inner

LOG_ROOT_TAU = 0.5 * math.log(math.tau)
SURE = 7.0  # Φ is 1 to twelve places from here on

_FAR = -24.0  # where the asymptotic series takes over
_PER_UNIT = 64


def _cubics() -> np.ndarray:
    """(intervals, 3, 4) coefficients, highest power first."""
    x = np.arange(_FAR * _PER_UNIT, SURE * _PER_UNIT + 2) / _PER_UNIT
    logs = log_ndtr(x)
    columns = np.column_stack([np.exp(logs), logs, np.exp(-x * x / 2 - LOG_ROOT_TAU - logs)])
    return np.ascontiguousarray(CubicSpline(np.arange(len(x)), columns).c.transpose(1, 2, 0))


_TABLE = _cubics()


@inner
def normal_cdf(x: float) -> tuple[float, float, float]:
    """Φ(x), its logarithm, and the slope of that, each to 1e-9."""
    if x > SURE:
        return 1.0, 0.0, 0.0
    if not x > _FAR:
        r = 1 / (x * x)
        series = 1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))
        return 0.0, math.log(-series / x) - x * x / 2 - LOG_ROOT_TAU, -x / series
    place = (x - _FAR) * _PER_UNIT
    n = np.uint64(place)
    t = place - n
    return (
        ((_TABLE[n, 0, 0] * t + _TABLE[n, 0, 1]) * t + _TABLE[n, 0, 2]) * t + _TABLE[n, 0, 3],
        ((_TABLE[n, 1, 0] * t + _TABLE[n, 1, 1]) * t + _TABLE[n, 1, 2]) * t + _TABLE[n, 1, 3],
        ((_TABLE[n, 2, 0] * t + _TABLE[n, 2, 1]) * t + _TABLE[n, 2, 2]) * t + _TABLE[n, 2, 3],
    )
