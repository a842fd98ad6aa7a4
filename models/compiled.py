"""The one way in which hot loops are compiled."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops be vectorised, but not the flags that assume away NaN and infinity.
_FAST = {"reassoc", "contract", "arcp", "nsz"}


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba does not sync its files, so a power cut can leave one that would fail for ever."""
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except (EOFError, pickle.UnpicklingError):
            self.flush()  # type: ignore[no-untyped-call]
            return None


def _compile(function: Function, **options: bool) -> Function:
    dispatcher: Any = numba.njit(fastmath=_FAST, error_model="numpy", **options)(function)  # type: ignore[call-overload]
    dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def compiled(function: Function) -> Function:
    """Compiled on first use and cached on disk."""
    return _compile(function, nogil=True)


def inner(function: Function) -> Function:
    """Compiled without reference counts on its arrays, which would cost more than its work. It cannot allocate."""
    return _compile(function, _nrt=False)
