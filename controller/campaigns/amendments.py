"""What people add to a campaign or put right. What would change nothing gives no record, so a retry counts once."""

from dialin.controller.campaigns import records, typed
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.lifecycle import RUN
from dialin.controller.errors import Invalid, Refused
from dialin.models import Recipe


def amend(campaign: Campaign, wanted: records.Amended) -> list[records.Record]:
    part, job = campaign.parts[wanted.part], campaign.definition
    if part.state not in RUN and wanted != records.Amended(part=part.id, note=wanted.note):
        raise Refused(f"Part {part.code} has not been made.")
    typed.check_actual(job, {name: value for name, value in wanted.actual.items() if part.recipe.get(name) != value})
    for name, number in wanted.numbers.items():
        if name in job.formulas:
            raise Invalid(f"{name} is computed from the settings, so it cannot be typed.")
        typed.check_known(name, {**part.measurements, **job.outcomes}, "outcome")
        typed.check_number(name, number or 0)
    conditions = typed.conditions(job, wanted.conditions)
    change = records.Amended(
        part=part.id,
        actual={name: value for name, value in wanted.actual.items() if part.recipe[name] != value},
        conditions={name: value for name, value in conditions.items() if part.conditions.get(name) != value},
        numbers={name: number for name, number in wanted.numbers.items() if part.measurements.get(name) != number},
        passed=None if wanted.passed == part.passed else wanted.passed,
        void=None if wanted.void == part.void else wanted.void,
        gone=None if wanted.gone == part.gone else wanted.gone,
        note=_fresh(wanted.note, part.notes),
    )
    return [] if change == records.Amended(part=part.id) else [change]


def note(campaign: Campaign, text: str) -> list[records.Record]:
    return [records.Noted(text=fresh)] if (fresh := _fresh(text, campaign.notes)) else []


def set_conditions(campaign: Campaign, values: Recipe, time: str) -> list[records.Record]:
    today = campaign.conditions_at(time)
    changed = {k: v for k, v in typed.conditions(campaign.definition, values).items() if today[k] != v}
    return [records.Conditions(values=changed)] if changed else []


def _fresh(text: str, notes: list[records.Note]) -> str:
    return "" if notes and notes[-1].text == text.strip() else text.strip()
