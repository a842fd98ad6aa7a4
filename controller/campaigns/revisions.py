"""Opening a campaign, and changing what it tunes while keeping its history."""

from typing import Any

from pydantic import ValidationError

from dialin.controller.campaigns import records, typed
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Definition, Job
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.errors import Invalid
from dialin.controller.profiles.explaining import explain

MAX_CAMPAIGNS = 2000  # of one machine


def opening(book: Logbook, job: Job, seed: int) -> Campaign:
    """A new campaign, which is not in the book until its definition is recorded."""
    if book.named(job.campaign.name):
        raise Invalid(f"This machine has a campaign called {job.campaign.name!r} already. Choose another name.")
    if len(book.campaigns) >= MAX_CAMPAIGNS:
        raise Invalid(f"A machine may have at most {MAX_CAMPAIGNS} campaigns.")
    with typed.as_invalid():
        job.check_start()
    _check_teachers(book, job)
    return Campaign(records.new_id(), Definition.of(job, seed + len(book.campaigns)))


def revised(book: Logbook, campaign: Campaign, job: Job) -> Definition:
    """The campaign's next definition, if its history still has a meaning there."""
    old = campaign.definition
    if job.campaign.name != campaign.name:
        raise Invalid("A campaign keeps its name. Begin another one that learns from it.")
    _check_teachers(book, job)
    used = [part for part in campaign.parts.values() if part.state not in (PartState.PLANNED, PartState.DROPPED)]
    recipes = [job.completed(part.recipe) for part in used]
    if used:
        _check_meaning(old, job)
        typed.check_variety(job, (part.measurements for part in used), [])
    retired = {
        name: gone
        for name, table in job.settings.items()
        if table.choices
        and (gone := sorted({r[name] for r in (*recipes, job.start or {}) if name in r} - {*table.choices}, key=str))
    }
    new = _validated({**job.tables(), "seed": old.seed, "retired": retired})
    with typed.as_invalid():
        new.space.encode(recipes)
    return new


def merged(before: Job, after: Job, current: Job) -> Job:
    """What was edited in a profile, on top of whatever was changed on the page meanwhile."""

    def merge(was: Any, now: Any, ours: Any) -> Any:
        if not all(isinstance(table, dict) for table in (was, now, ours)):
            return ours if was == now else now
        values = {key: merge(was.get(key), now.get(key), ours.get(key)) for key in now | ours}
        return {key: value for key, value in values.items() if value is not None}

    tables = merge(*(job.model_dump(include=set(Job.model_fields)) for job in (before, after, current)))
    return _validated({**tables, "seed": 0})


def _validated(tables: dict[str, Any]) -> Definition:
    try:
        return Definition.model_validate(tables)
    except ValidationError as error:
        raise Invalid(f"{explain(error, Definition)}.") from error


def _check_teachers(book: Logbook, job: Job) -> None:
    for name in job.campaign.learn_from:
        if (teacher := book.named(name)) is None:
            known = ", ".join(repr(label.name) for label in book.campaigns.labels) or "none"
            raise Invalid(f"learn_from: this machine has no campaign {name!r}; it has {known}.")
        common = teacher.definition.settings.keys() & job.settings.keys()
        if not common:
            raise Invalid(f"learn_from: {name!r} has none of these settings.")
        for setting in common:
            theirs, ours = teacher.definition.settings[setting], job.settings[setting]
            if theirs.unit != ours.unit and theirs.unit and ours.unit:
                raise Invalid(f"learn_from: in {name!r}, {setting} was in {theirs.unit}.")


def _check_meaning(old: Job, new: Job) -> None:
    advice = "Leave it as it was, or begin another campaign with a new name."
    for name in old.settings.keys() - new.settings.keys():
        raise Invalid(f"Parts were made with {name}, so it cannot be removed or renamed. {advice}")
    for name in new.settings.keys() - old.settings.keys():
        if new.settings[name].was is None and new.start is None:
            raise Invalid(f"Say with `was` what {name} was in the parts made so far.")
    units = new.units
    for name, unit in old.units.items():
        if unit and units.get(name, unit) != unit:
            raise Invalid(f"In the parts made so far, {name} was in {unit}. {advice}")
    for name in old.conditions.keys() & new.conditions.keys():
        if (old.conditions[name].span is None) != (new.conditions[name].span is None):
            raise Invalid(f"{name} cannot change between text and a number. {advice}")
