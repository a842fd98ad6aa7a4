"""Turns pydantic's findings into one message for the person who is editing a profile."""

import difflib
from collections.abc import Iterator, Sequence
from typing import get_args

from pydantic import BaseModel, ValidationError

_EXPECTED = {
    "int_type": "a whole number, without quotes",
    "float_type": "a number, without quotes",
    "finite_number": "a finite number",
    "bool_type": "true or false, without quotes",
    "string_type": "text in quotes",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
}


def explain(error: ValidationError, model: type[BaseModel], under: tuple[str, ...] = ()) -> str:
    """The first cause. It never repeats a value, which may be a secret."""
    problems = error.errors()
    # A misspelt key also leaves one missing, but the spelling is the cause.
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    place, kind = problem["loc"], problem["type"]
    either = {p["type"] for p in problems if p["loc"][:-1] == place[:-1]} if place[-1:] == ("int",) else set()
    if either & {"float_type", "finite_number"}:  # a number may be of either kind, and each has complained
        place, kind = place[:-1], "float_type" if "float_type" in either else "finite_number"
    if kind == "extra_forbidden":
        known = _keys(model, place[:-1])
        close = difflib.get_close_matches(str(place[-1]).lower(), known, 1)
        fix = f"unknown key; did you mean {close[0]}?" if close else f"unknown key; use {', '.join(known)}"
    elif kind == "missing":
        fix = "this key is missing; add it"
    elif kind in _EXPECTED:
        fix = f"write {_EXPECTED[kind]}"
    else:
        fix = (
            problem["msg"]
            .removeprefix("Value error, ")
            .replace("Input should", "it should")
            .replace("String should", "it should")
        )
    key = ".".join(map(str, (*under, *place)))
    return f"{key}: {fix}" if key else fix


def _keys(model: type[BaseModel], place: Sequence[str | int]) -> list[str]:
    """The keys that the table at `place` takes."""
    models = [model]
    for key in map(str, place):
        fields = [model.model_fields[key] for model in models if key in model.model_fields]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [field.alias or name for model in models for name, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
