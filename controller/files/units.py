"""Converts from the unit that a file names to the campaign's."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from dialin.controller.files.cells import Unclear, folded, quoted

Conversion = Callable[[float], float]

_PLAUSIBLE = re.compile(r"(?:[^\W\d]|[%°]){1,12}(?:\^?[23])?(?:[/·* ][^\W\d]{1,12}(?:\^?[23])?){0,3}")


@cache
def _registry() -> Any:
    import pint  # slow, and most files need none of it

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in ("fraction = 100 * percent", "ipm = inch / minute", "mil = inch / 1000"):
        registry.define(definition)
    return registry


def _spelling(unit: str) -> str:
    return re.sub(r"[][() °^]|deg(?=[cf]$)", "", folded(unit))


def same_unit(one: str, other: str) -> bool:
    return _spelling(one) == _spelling(other)


def _for_pint(unit: str) -> str:
    unit = unicodedata.normalize("NFKC", unit).strip()
    if not _PLAUSIBLE.fullmatch(unit):  # pint evaluates whatever it is given as arithmetic
        raise ValueError(unit)
    if _spelling(unit) in ("c", "f"):
        return f"deg{_spelling(unit).upper()}"
    shouted = len(unit) > 1 and unit.isupper()
    return re.sub(r"\^?([23])", r"**\1", unit.lower() if shouted else unit)


@lru_cache(maxsize=64)
def conversion(given: str, wanted: str) -> Conversion | None:
    """None if there is nothing to convert."""
    if not given or not wanted or same_unit(given, wanted):
        return None
    try:
        source, target = _for_pint(given), _for_pint(wanted)
        zero, one = (float(_registry().Quantity(value, source).to(target).magnitude) for value in (0.0, 1.0))
    except Exception as error:  # pint raises many kinds for a word that it does not know
        raise Unclear(f"is in {quoted(given)}, which cannot be converted to {wanted}", "units") from error
    return lambda value: float(f"{zero + (one - zero) * value:.12g}")
