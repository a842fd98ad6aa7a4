"""Works out what a file would add to a campaign. It writes nothing, so a preview is the same work as an import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from dialin.controller.campaigns import imports, records
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import PartState
from dialin.controller.campaigns.things import Part
from dialin.controller.errors import Invalid
from dialin.controller.files import merging, own_exports
from dialin.controller.files.cells import quoted, shown
from dialin.controller.files.exports import Export, units_of
from dialin.controller.files.findings import Findings, counted
from dialin.controller.files.limits import MAX_CODE_CHARACTERS, MAX_FILE_BYTES, MEGABYTE
from dialin.controller.files.plan import CHECKING, MATCHING, Plan, stamp
from dialin.controller.files.runs import SAMPLE_ROWS, read_runs
from dialin.controller.files.schemas import ImportOptions, ImportPreview, SampleRow, TargetView
from dialin.controller.files.sheets import Sheet, read_sheets
from dialin.controller.files.targets import targets_of
from dialin.controller.files.units import same_unit


@dataclass
class _Found:
    """What a file holds, and the parts of the campaign that its runs are about."""

    preview: ImportPreview
    runs: list[records.PastRun]
    row_of: Mapping[str, int]
    known: Mapping[str, Part]
    answers: list[records.PastAnswer] = field(default_factory=list)
    notes: list[records.Note] = field(default_factory=list)


def plan(
    campaign: Campaign, name: str, content: bytes, options: ImportOptions, begin: Callable[[str], None] = lambda _: None
) -> Plan:
    """Raises Invalid if the file cannot be read at all. Any other fault is listed in the preview."""
    if len(content) > MAX_FILE_BYTES:
        raise Invalid(f"The file is over {MAX_FILE_BYTES // MEGABYTE} MB. Split it.")
    findings = Findings()
    export = own_exports.from_json(content)
    sheets = [] if export else read_sheets(content)
    begin(MATCHING)
    row_of: Mapping[str, int] = {}
    if own := next(filter(own_exports.is_export, sheets), None):
        reader = own_exports.SheetReader(own, campaign.definition, options.decimal, findings)
        export, row_of = reader.read(), reader.row_of
    if export:
        found = _in_export(campaign, export, row_of, options, findings)
    else:
        found = _in_table(campaign, sheets, options, findings)
    begin(CHECKING)
    new = _records(campaign, name, found, options.at_hand, findings)
    preview = found.preview
    preview.notices, preview.errors, preview.error_count = findings.notices, findings.first_errors, findings.error_count
    return Plan(preview, [] if findings.error_count else new, stamp(campaign))


def _in_table(campaign: Campaign, sheets: Sequence[Sheet], options: ImportOptions, findings: Findings) -> _Found:
    read = read_runs(sheets, campaign.definition, options, findings)
    known = merging.recognise(campaign, read.runs, read.row_of, findings)
    mute = sum(not run.numbers and run.passed is None and run.status == "made" for run in read.runs)
    if mute and not options.at_hand:
        findings.notices.append(f"No result is given for {counted(mute, 'run')}, so there is nothing to learn there.")
    return _Found(read.preview, [run for run in read.runs if run.actual or run.key in known], read.row_of, known)


def _in_export(
    campaign: Campaign, export: Export, row_of: Mapping[str, int], options: ImportOptions, findings: Findings
) -> _Found:
    if options.model_dump(exclude_defaults=True).keys() - {"decimal", "at_hand"}:
        findings.error(None, "This is an export from dialin, which is imported whole: choose no columns or rows.")
    for name, unit in units_of(campaign.definition).items():
        if not same_unit(export.units.get(name, unit), unit):
            findings.error(None, f"The export has {name} in {export.units[name]}, but this campaign has it in {unit}.")
    parts = {part.key: part for part in campaign.parts.values() if part.state is not PartState.DROPPED}
    known = {run.key: parts[run.key] for run in export.runs if run.key in parts}
    preview = _export_preview(campaign.definition, export, row_of)
    return _Found(preview, export.runs, row_of, known, export.answers, export.notes)


def _records(campaign: Campaign, name: str, found: _Found, at_hand: bool, findings: Findings) -> list[records.Record]:
    new, preview = [run for run in found.runs if run.key not in found.known], found.preview

    def check_each(check: Callable[[Definition, records.PastRun], None]) -> None:
        for run in new:
            try:
                check(campaign.definition, run)
            except Invalid as error:
                row = found.row_of.get(run.key)
                findings.error(row, str(error) if row else f"Part {quoted(run.code)}: {error}")

    check_each(_check_run)
    amended = merging.additions(campaign, found.runs, found.known, found.row_of, findings)
    preview.new, preview.known, preview.updated = len(new), len(found.known), len(amended)
    if findings.error_count:
        return []
    try:
        added = imports.add(campaign, name, new, found.answers, at_hand, found.notes)
    except Invalid as error:
        check_each(imports.check_run)  # again, to name every row at fault
        if not findings.error_count:
            findings.error(None, str(error))
        return []
    for record in added:
        assert isinstance(record, records.Imported)
        preview.answers = len(record.answers)
        if recoded := sum(given.code not in ("", run.code) for given, run in zip(new, record.runs, strict=True)):
            findings.notices.append(f"The code is taken for {counted(recoded, 'run')}, so a new one is given.")
    return [*added, *amended]


def _check_run(definition: Definition, run: records.PastRun) -> None:
    if len(run.code) > MAX_CODE_CHARACTERS:
        raise Invalid(f"A code has at most {MAX_CODE_CHARACTERS} characters.")
    for name in run.numbers:
        if name in definition.formulas or name in definition.settings or name in definition.conditions:
            raise Invalid(f"{name} is not a measured number in this campaign.")
    try:
        if run.time:
            datetime.fromisoformat(run.time)
    except ValueError as error:
        raise Invalid(f"The time {quoted(run.time)} is not written like 2026-03-14T09:30:00.") from error


def _export_preview(definition: Definition, export: Export, row_of: Mapping[str, int]) -> ImportPreview:
    return ImportPreview(
        own_export=True,
        rows=len(export.runs),
        targets=[
            TargetView(name=t.name, label=t.label, kind=t.kind, unit=t.unit, required=False, column=None, value=None)
            for t in targets_of(definition)
        ],
        sample=[
            SampleRow(
                row=row_of.get(run.key, number),
                values={name: shown(value) for name, value in (run.actual | run.numbers | run.conditions).items()},
            )
            for number, run in enumerate(export.runs[:SAMPLE_ROWS], 1)
        ],
    )
