"""Feeds generated and mangled files and templates to the readers. Anything but a result or a plain refusal is a fault.

    python benchmarks/fuzz_files.py [--seconds 600] [--seed 0] [table] [workbook] [export] [template]

Each kind runs for that long. A file that is accepted must also apply, export, and add nothing a second time.
"""

import argparse
import faulthandler
import io
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

import xlsxwriter
from pydantic import ValidationError

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign, now
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.evidence import gather
from dialin.controller.errors import Invalid, Refused
from dialin.controller.files import exports, importing, wording
from dialin.controller.files.config import TemplateTable
from dialin.controller.files.schemas import ImportOptions
from dialin.controller.files.templates import fill

HANG_S = 20
JOB = {
    "settings": {
        "power": {"low": 100, "high": 400, "unit": "W"},
        "speed": {"low": 400, "high": 2000, "log": True, "unit": "mm/s"},
        "gas": {"choices": ["N2", "Ar", 3]},
    },
    "outcomes": {"density": {"goal": "higher", "unit": "%"}, "energy": {"formula": "power / speed"}},
    "conditions": {"lot": {"start": "A"}, "age": {"start": 1, "low": 0, "high": 60}},
    "seed": 0,
}
ROWS = [
    ["code", "date", "Power (W)", "speed_mm_s", "gas", "density", "lot", "age", "passed", "failed", "note"],
    ["S1", "2026-03-01", 200, 1200.5, "N2", 99.52, "A", 3, "yes", "", "fine, clean"],
    ["S2", "14/03/2026", 250, 800, "Ar", 98.1, "B", 4, "no", "no", ""],
    ["S3", "1 Mar 2026", 300, 900, 3, "", 7, "", "", "yes", "äöü"],
]
PIECES = [
    *"\n\r\t\0,;|\"'.-+=()[]{}<>/%\\ #e0199µ°²½٣\u202f\ufeff\x1b\ud800",
    *["1e999", "nan", "-0", "1,234", "1.234,5", "9" * 400, "(kW)", "(°F)", "/min", "99/99/99", "Total", "null", "true"],
    *["sep=;", "dialin record", "part", "note", "answer", "setting: ", "1048576", "XFD", "&#0;", "a" * 300, "gas"],
]
TEMPLATE = "{% for part in parts %}G0 X{{ (part.column - 1) * 25 }} ({{ part.code | upper }})\n{% endfor %}{{ 2 ** 3 }}"
TEMPLATE_PIECES = [
    *"{}%()[]|.*-/~'\"#\n019",
    *[
        "{{",
        "}}",
        "{%",
        "%}",
        "**",
        "999999",
        "range(9)",
        "{% if parts %}",
        "{% endif %}",
        "{% set a = ",
        "parts",
        "nope",
    ],
    *[
        "|join",
        "|round",
        "|safe",
        "|center(99)",
        "|format(1)",
        "{% include 'x' %}",
        "{% macro m() %}{{ m() }}{% endmacro %}",
    ],
]
OPTIONS = [
    *[{}] * 6,
    {"decimal": ","},
    {"dates": "month-first"},
    {"rows": "3-"},
    {"where": {"gas": ["n2", "3"]}},
    {"values": {"power": "0.2 kW"}},
    {"outcomes": ["age"], "columns": {"age": ""}},
    {"units": {"speed": "m/min"}, "at_hand": True},
]


def mangled(text, chance, pieces=PIECES):
    for _ in range(chance.choice([1, 1, 2, 4, 12])):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice([0, 0, 1, 3, 20])
        text = text[:start] + chance.choice([*chance.choices(pieces, k=3), "", text[start:end] * 30]) + text[end:]
    return text


def cells(chance):
    return [[mangled(str(cell), chance) if chance.random() < 0.04 else cell for cell in row] for row in ROWS]


def table(chance):
    separator = chance.choice(",;\t")
    text = "\n".join(separator.join(f'"{cell}"' for cell in row) for row in cells(chance))
    text = mangled(text, chance) if chance.random() < 0.5 else text
    return text.encode(chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")


def workbook(chance):
    file, repacked = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(cells(chance)):
            sheet.write_row(number, 0, [re.sub("\ud800", "", cell) if isinstance(cell, str) else cell for cell in row])
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED) as archive:
        victim = chance.choice([*whole.namelist(), *["xl/worksheets/sheet1.xml"] * 10])
        for name in whole.namelist():
            xml = whole.read(name).decode()
            archive.writestr(name, (mangled(xml, chance) if name == victim else xml).encode(errors="replace"))
    content = bytearray(repacked.getvalue())
    if chance.random() < 0.2:
        content[chance.randrange(len(content))] = chance.randrange(256)
    return bytes(content)


def opened():
    campaign = Campaign("campaign", Definition.model_validate(JOB))
    commit(campaign, [records.Defined(definition=campaign.definition)])
    return campaign


def commit(campaign, new):
    for record in new:
        stored = type(record).model_validate_json(record.model_dump_json())
        campaign.apply(records.Entry(now(), "machine", campaign.id, "fuzz", 1, stored))


def export(chance):
    campaign, keys = opened(), ["a", "b"]
    note = records.Note(text="=note", time=now(), actor="Jo")
    runs = [
        records.PastRun(key=key, code=key, actual={"power": 200, "speed": 800.5, "gas": "N2"}, time=now(), notes=[note])
        for key in keys
    ]
    answers = [
        records.PastAnswer(key="c", question="ranking", shown=keys, verdict="order", parts=keys, time=now()),
        records.PastAnswer(key="d", question="measure", shown=keys, verdict="values", values={"a": 1, "b": 2}),
    ]
    commit(campaign, [records.Imported(id="i", source="s", runs=runs, answers=answers, notes=[note])])
    text = chance.choice([exports.as_csv, exports.as_json])(campaign).decode()
    return mangled(text, chance).encode(errors="replace")


def template(chance):
    return mangled(TEMPLATE, chance, TEMPLATE_PIECES).encode()


def try_file(content, chance):
    campaign, options = opened(), ImportOptions(**chance.choice(OPTIONS))
    try:
        plan = importing.plan(campaign, "file", content, options)
    except Invalid:
        return "refused"
    plan.preview.model_dump_json()
    wording.preview(plan.preview, "file", "campaign")
    if plan.preview.errors:
        wording.errors(plan.preview)
        return "row errors"
    commit(campaign, plan.records)
    gather(campaign)
    for again, how in ((content, options), (exports.as_csv(campaign), ImportOptions())):
        second = importing.plan(campaign, "file", again, how)
        assert not (second.records or second.preview.errors), second
    return "imported"


def try_template(content, chance):
    name = chance.choice(["a.nc", "a.csv", "a.json", "a.xml"])
    try:
        fill(name, TemplateTable(name=name, text=content.decode()).text, {"parts": [{"column": 2, "code": "A2C"}]})
    except (ValidationError, Refused):
        return "refused"
    return "filled"


KINDS = {
    "table": (table, try_file),
    "workbook": (workbook, try_file),
    "export": (export, try_file),
    "template": (template, try_template),
}


def fuzz(kind, seconds, seed, folder):
    (make, attempt), ends, slowest = KINDS[kind], Counter(), 0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and ends["FAULT"] < 3:
        chance = random.Random(f"{seed} {ends.total()}")
        content = make(chance)
        (folder / "last").write_bytes(content)
        faulthandler.dump_traceback_later(HANG_S, exit=True)
        began = time.perf_counter()
        try:
            ends[attempt(content, chance)] += 1
        except Exception:
            traceback.print_exc(limit=-3)
            (folder / "last").rename(folder / f"{kind}-{ends.total()}")
            ends["FAULT"] += 1
        slowest = max(slowest, time.perf_counter() - began)
    print(f"{kind}: {ends.total():,} inputs, {dict(ends)}; the slowest took {slowest:.2f} s", flush=True)
    return ends["FAULT"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    kept = Path(tempfile.mkdtemp(prefix="dialin-fuzz-"))
    print(f"Inputs that fault, and the last one, are kept in {kept}.", flush=True)
    sys.exit(bool(sum(fuzz(kind, args.seconds, args.seed, kept) for kind in args.kinds)))
