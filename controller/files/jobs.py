"""What runs in the file worker. It reads the campaign from the journal, so the loop never has to copy it."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.files import exports, report
from dialin.controller.files.plan import Plan
from dialin.controller.files.schemas import ImportOptions, ImportPreview
from dialin.controller.storage.journal import Journal


@dataclass(frozen=True)
class Stored:
    data: Path
    machine: str
    campaign: str

    def load(self) -> Campaign:
        with closing(Journal(self.data, read_only=True)) as journal:
            return Logbook(journal.read(self.machine)).campaigns[self.campaign]


def plan_import(stored: Stored, name: str, content: bytes, options: ImportOptions) -> Plan:
    from dialin.controller.files import importing  # so that the service loads none of the readers

    return importing.plan(stored.load(), name, content, options)


def preview_import(stored: Stored, name: str, content: bytes, options: ImportOptions) -> ImportPreview:
    return plan_import(stored, name, content, options).preview


def export(stored: Stored, form: Literal["csv", "json"]) -> bytes:
    return (exports.as_csv if form == "csv" else exports.as_json)(stored.load())


def write_report(stored: Stored, machine: str, advice: report.Advice) -> bytes:
    return report.render(machine, stored.load(), advice)
