"""Input past each limit of `dialin import` and of templates: how soon it is refused, under a 1 GB memory cap.

    python benchmarks/file_limits.py

Each case has a process of its own. The time runs from the bytes being in hand to the refusal.
"""

import io
import multiprocessing
import resource
import sys
import time
import zipfile

import xlsxwriter

from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Definition
from dialin.controller.errors import DialinError
from dialin.controller.files import importing, limits
from dialin.controller.files.config import TemplateTable
from dialin.controller.files.schemas import ImportOptions
from dialin.controller.files.templates import fill

CAP_BYTES = 2**30
TARGET_S = 1.0
JOB = {"settings": {"power": {"low": 0, "high": 9}, "speed": {"low": 0, "high": 9}}, "seed": 0}
EXPORT = b'{"dialin_export":1,"units":{},"answers":[],"notes":[],"runs":['


def workbook(cells, more=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, column in cells:
            sheet.write(row, column, 1)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, content in more:
            archive.writestr(name, content)
    return file.getvalue()


FILES = {
    "file size": lambda: b"1" * (limits.MAX_FILE_BYTES + 1),
    "CSV rows": lambda: b"power,speed\n" + b"1,2\n" * limits.MAX_ROWS,
    "CSV of empty lines": lambda: b"\n" * limits.MAX_FILE_BYTES,
    "CSV columns": lambda: b"a," * limits.MAX_COLUMNS + b"a\n",
    "CSV of separators": lambda: b"," * limits.MAX_FILE_BYTES,
    "CSV cells": lambda: (b"12," * 49 + b"12\n") * (limits.MAX_CELLS // 50 + 1),
    "one huge cell": lambda: b"a" * limits.MAX_FILE_BYTES,
    "unpacked size": lambda: workbook([(0, 0)], [("filler", bytes(limits.MAX_UNPACKED_BYTES))]),
    "parts of a workbook": lambda: workbook([(0, 0)], [(str(n), "") for n in range(limits.MAX_ARCHIVE_MEMBERS)]),
    "workbook rows": lambda: workbook((row, column) for row in range(limits.MAX_ROWS + 1) for column in range(8)),
    "workbook columns": lambda: workbook((0, column) for column in range(limits.MAX_COLUMNS + 1)),
    "workbook cells": lambda: workbook([(0, 0), (0, limits.MAX_COLUMNS - 1), (limits.MAX_ROWS - 2, 0)]),
    "a cell in the far corner": lambda: workbook([(0, 0), (1_048_575, 16_383)]),
    "JSON runs": lambda: EXPORT + b'{"key":"k","actual":{}},' * limits.MAX_ROWS + b'{"key":"k","actual":{}}]}',
    "JSON of tiny things": lambda: EXPORT + b"0," * (limits.MAX_FILE_BYTES // 2 - 100) + b"0]}",
    "JSON nesting": lambda: EXPORT + b"[" * 1_000_000,
}
TEMPLATES = {
    "template size": "x" * (limits.MAX_TEMPLATE_CHARACTERS + 1),
    "template nesting": "{{" + "(" * 10_000 + "1" + ")" * 10_000 + "}}",
    "filled size": "{% for a in range(99999) %}{% for b in range(99999) %}G0 X{{ b }}\n{% endfor %}{% endfor %}",
    "repeated text": "{{ '-' * 999999999999 }}",
}


def attempt(name, content):
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    campaign = Campaign("campaign", Definition.model_validate(JOB))
    began, spent = time.perf_counter(), time.process_time()
    try:
        if name in FILES:
            importing.plan(campaign, "file", content, ImportOptions())
        else:
            fill("job.nc", TemplateTable(name="job.nc", text=content).text, {})
        refusal = None
    except DialinError as error:
        refusal = str(error)
    except ValueError as error:
        refusal = error.errors()[0]["msg"]
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    spent = time.process_time() - spent
    print(f"{name:26}{seconds:6.2f} s ({spent:.2f} s of CPU){peak:5} MB  {(refusal or 'NOT REFUSED')[:60]}", flush=True)
    sys.exit(not refusal or seconds > TARGET_S)


if __name__ == "__main__":
    missed = []
    for name in [*FILES, *TEMPLATES]:
        content = FILES[name]() if name in FILES else TEMPLATES[name]
        process = multiprocessing.get_context("fork").Process(target=attempt, args=(name, content))
        process.start()
        process.join()
        if process.exitcode:
            missed.append(name)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
