"""Checks on the values that people type."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from dialin.controller.campaigns.definition import MAX_OUTCOMES, MAX_VALUES, Job
from dialin.controller.errors import Invalid
from dialin.models import Categorical, Recipe, Setting, Value

LARGEST_NUMBER = 1e15


@contextmanager
def as_invalid() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Invalid(f"{str(error).rstrip('.')}.") from error


def allowed(job: Job, recipe: Recipe) -> Recipe:
    """The recipe in its tidy form, if it may be made."""
    with as_invalid():
        job.space.check(recipe)
    return {name: setting.tidy(setting.read(recipe[name], name)) for name, setting in job.space.settings.items()}


def check_actual(job: Job, values: Recipe) -> None:
    """What was really set may be off the steps or bounds, but not so far off that it must be mistyped."""
    for name, value in values.items():
        check_known(name, job.settings, "setting")
        _check_near(job.space.settings[name], name, value)


def conditions(job: Job, values: Recipe) -> Recipe:
    """Tidied, so that lot 12 is the same whether it was typed as a number or as text."""
    tidy: Recipe = {}
    for name, value in values.items():
        check_known(name, job.conditions, "condition")
        if span := job.conditions[name].span:
            _check_near(span, name, value)
            tidy[name] = value
        elif text := (value.strip() if isinstance(value, str) else f"{value:.15g}"):
            tidy[name] = text
        else:
            raise Invalid(f"{name} cannot be empty.")
    return tidy


def check_number(name: str, number: float) -> None:
    if not abs(number) <= LARGEST_NUMBER:
        raise Invalid(f"{name} must be within ±{LARGEST_NUMBER:g}, not {number:g}.")


def check_variety(job: Job, numbers: Iterable[Mapping[str, float]], conditions: Sequence[Recipe]) -> None:
    """Over all the parts of a campaign."""
    if len(names := set(job.outcomes).union(*numbers)) > MAX_OUTCOMES:
        raise Invalid(f"A campaign may hold at most {MAX_OUTCOMES} kinds of number; this would make {len(names)}.")
    for name, table in job.conditions.items():
        if not table.span and len({values.get(name) for values in conditions}) > MAX_VALUES:
            raise Invalid(f"The condition {name} may take at most {MAX_VALUES} different values.")


def check_known(name: str, known: Mapping[str, object], what: str) -> None:
    if name not in known:
        raise Invalid(f"There is no {what} {name!r}; this campaign has {', '.join(known) or 'none'}.")


def _check_near(setting: Setting, name: str, value: Value) -> None:
    with as_invalid():
        number = setting.read(value, name)
    if not isinstance(setting, Categorical):
        low, high = setting.low, setting.high
        if not low - (high - low) <= number <= high + (high - low):
            raise Invalid(f"{name} = {value} is far outside {low:g} to {high:g}. Check what you typed.")
