"""The matrices are small, so BLAS threads would only get in each other's way."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_thread_pools = functools.cache(ThreadpoolController)


def on_one_thread(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @functools.wraps(method)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return method(*args, **kwargs)

    return limited
