"""Campaigns that live only in memory, and files to import into them."""

import io

import xlsxwriter

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.files import importing
from dialin.controller.files.schemas import ImportOptions

JOB = {
    "settings": {
        "power": {"low": 100, "high": 400, "step": 5, "unit": "W"},
        "speed": {"low": 400, "high": 2000, "unit": "mm/s"},
        "gas": {"choices": ["N2", "Ar"]},
    },
    "outcomes": {
        "density": {"goal": "higher", "unit": "%"},
        "line_energy": {"formula": "power / speed", "unit": "J/mm"},
    },
    "conditions": {"lot": {"start": "A"}},
}


def write(campaign, *new, actor="Tester"):
    for record in new:
        campaign.admit(record)
        campaign.apply(records.Entry(now(), "machine", campaign.id, actor, 1, record))


def define(campaign, job):
    write(campaign, records.Defined(definition=Definition.model_validate(job | {"seed": 0})))


def opened(job=JOB):
    campaign = Campaign(records.new_id(), Definition.model_validate(job | {"seed": 0}))
    define(campaign, job)
    return campaign


def planned(campaign, recipes, codes):
    new = [
        records.NewPart(id=records.new_id(), code=code, planned=recipe)
        for recipe, code in zip(recipes, codes, strict=True)
    ]
    write(campaign, records.Planned(round=records.new_id(), question="choice", earlier=[], new=new))
    return campaign.round.new


def made(campaign, recipes, codes):
    parts = planned(campaign, recipes, codes)
    for part in parts:
        write(campaign, *(records.Moved(part=part.id, move=move) for move in (Move.SET, Move.START, Move.FINISH)))
    write(campaign, records.Closed(round=campaign.round.id))
    return parts


def load(campaign, content, name="runs.csv", **options):
    """Import it if it has no errors, and return the preview."""
    content = content.encode() if isinstance(content, str) else content
    plan = importing.plan(campaign, name, content, ImportOptions(**options))
    write(campaign, *plan.records)
    return plan.preview


def workbook(formats=(), **sheets):
    """`formats` gives a number format by column."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        styles = {column: book.add_format({"num_format": style}) for column, style in dict(formats).items()}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in rows.items() if isinstance(rows, dict) else enumerate(rows):
                for column, cell in enumerate(cells):
                    sheet.write(row, column, cell, styles.get(column))
    return file.getvalue()
