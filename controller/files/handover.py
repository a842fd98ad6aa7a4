"""Recipes that leave for a machine with no connection: a round's sheet, CSV and job file, and the adopted recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace
from typing import NamedTuple

from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.definition import Definition
from dialin.controller.errors import Refused
from dialin.controller.files import html_pages, templates
from dialin.controller.files.cells import tidy
from dialin.controller.files.config import FilesTable, TemplateTable
from dialin.controller.files.exports import units_of
from dialin.controller.files.spreadsheet import to_csv
from dialin.controller.files.targets import about_the_part
from dialin.models import Recipe

CUT_CHART = "recipe.csv"


class Placed(NamedTuple):
    """A part to make. Positions, rows and columns count from 1."""

    code: str
    position: int
    row: int
    column: int
    recipe: Recipe


@dataclass(frozen=True)
class Handover:
    """Recipes that have passed the allowed-recipe check, as plain data."""

    machine: str
    definition: Definition
    conditions: Recipe
    round: int = 0
    columns: int = 1
    parts: Sequence[Placed] = ()
    adopted: Recipe | None = None


def _check(definition: Definition, recipes: Sequence[Recipe], advice: str) -> None:
    try:
        definition.space.check_batch(recipes)
    except ValueError as error:
        raise Refused(f"That is no longer allowed: {error}. {advice}") from error


def has_round(campaign: Campaign) -> bool:
    return bool(campaign.round and campaign.round.unsettled)


def of_round(machine: str, campaign: Campaign, row: int) -> Handover:
    """`row` is how many parts the machine makes side by side."""
    if campaign.round is None or not has_round(campaign):
        raise Refused("No parts are waiting to be made. The service plans the next ones after each answer.")
    columns = campaign.definition.campaign.map_columns(len(campaign.round.new), row)
    parts = [
        Placed(part.code, place, (place - 1) // columns + 1, (place - 1) % columns + 1, part.planned)
        for part in campaign.round.unsettled
        if (place := part.position)
    ]
    _check(campaign.definition, [part.recipe for part in parts], "Plan the round again.")
    return Handover(machine, campaign.definition, campaign.conditions_at(now()), campaign.round.number, columns, parts)


def of_adopted(machine: str, campaign: Campaign) -> Handover:
    if campaign.adopted is None:
        raise Refused("No recipe has been adopted yet. Adopt one on the page.")
    _check(campaign.definition, [campaign.adopted], "Adopt another recipe.")
    return Handover(machine, campaign.definition, campaign.conditions_at(now()), adopted=campaign.adopted)


def _titles(definition: Definition, names: Sequence[str]) -> list[str]:
    units = units_of(definition)
    return [f"{name} ({units[name]})" if name in units else name for name in names]


def _measured(definition: Definition) -> list[str]:
    return [name for name, outcome in definition.outcomes.items() if outcome.formula is None]


def round_csv(round: Handover) -> bytes:
    """With an empty column for each measured outcome: fill those in, and import the file."""
    definition, measured = round.definition, _measured(round.definition)
    about = [about_the_part(definition, what) for what in ("code", "position", "row", "column")]
    rows = (
        [*part[:4], *(tidy(part.recipe[name]) for name in definition.settings), *[""] * len(measured)]
        for part in round.parts
    )
    return to_csv([[*about, *_titles(definition, [*definition.settings, *measured])], *rows])


def round_sheet(round: Handover) -> bytes:
    settings = round.definition.settings
    common = [n for n in settings if len(round.parts) > 1 and len({part.recipe[n] for part in round.parts}) == 1]
    return html_pages.render(
        "round.html",
        round=round,
        job=round.definition,
        common=common,
        varied=[name for name in settings if name not in common],
        measured=_measured(round.definition),
        places={part.position: part for part in round.parts},
    )


def _template_values(handover: Handover) -> dict[str, object]:
    """Namespaces, since in a dict a setting called `values` or `items` would be taken for the method."""
    return {
        "machine": handover.machine,
        "campaign": handover.definition.campaign.name,
        "date": date.today().isoformat(),
        "conditions": SimpleNamespace(**handover.conditions),
        "settings": [
            SimpleNamespace(name=name, label=setting.label or name, unit=setting.unit)
            for name, setting in handover.definition.settings.items()
        ],
    }


def job_template(files: FilesTable) -> TemplateTable:
    if files.round is None:
        raise Refused("A job file needs a profile with a template under [files.round].")
    return files.round


def job_file(round: Handover, template: TemplateTable) -> bytes:
    parts = [SimpleNamespace(**{**part._asdict(), "recipe": SimpleNamespace(**part.recipe)}) for part in round.parts]
    values = {**_template_values(round), "round": round.round, "parts": parts}
    return templates.fill(template.name, template.text, values).encode()


def recipe_name(files: FilesTable) -> str:
    return files.recipe.name if files.recipe else CUT_CHART


def recipe_file(handover: Handover, files: FilesTable) -> bytes:
    """From the profile's template, or else as one row of a cut chart."""
    definition, recipe = handover.definition, handover.adopted
    assert recipe is not None
    computed = definition.computed(recipe)
    if files.recipe:
        values = {"recipe": SimpleNamespace(**recipe), "computed": SimpleNamespace(**computed)}
        return templates.fill(files.recipe.name, files.recipe.text, _template_values(handover) | values).encode()
    row = {**{name: recipe[name] for name in definition.settings}, **computed, **handover.conditions}
    titles = ["machine", "campaign", *_titles(definition, list(row))]
    return to_csv([titles, [handover.machine, definition.campaign.name, *map(tidy, row.values())]])
