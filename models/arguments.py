"""Checks of a caller's arguments, each raising a ValueError that names the argument."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any


def as_list(items: Any, what: str) -> list[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise ValueError(f"{what} must be a list, not {items!r}")
    return list(items)


def as_mapping(items: Any, what: str) -> Mapping[str, Any]:
    if items is not None and not isinstance(items, Mapping):
        raise ValueError(f"{what} must be a dict, not {items!r}")
    return items or {}


def one_of(value: object, what: str, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(choices)}, not {value!r}")


def whole(value: object, what: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{what} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)
