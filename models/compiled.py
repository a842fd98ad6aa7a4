"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops be vectorised, but not the flags that assume away NaN and infinity.
_FAST = {"reassoc", "contract", "arcp", "nsz"}


def compiled(function: Function) -> Function:
    """Compiled on first use and cached on disk."""
    return cast(Function, numba.njit(cache=True, fastmath=_FAST, error_model="numpy", nogil=True)(function))


def inner(function: Function) -> Function:
    """Compiled without reference counts on its arrays, which would cost more than its work. It cannot allocate."""
    return cast(Function, numba.njit(cache=True, fastmath=_FAST, error_model="numpy", _nrt=False)(function))
