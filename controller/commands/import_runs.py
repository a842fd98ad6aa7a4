"""Add past runs or lab numbers from a CSV or Excel file, or from an export.

Columns are matched by their titles, and a preview is shown first. It takes
all rows or none, and a second import of a file adds nothing. While the
service runs, import on its page, under Files; --preview works at any time.

  dialin import lpbf.toml runs.xlsx --column "density=RD (%)" --where Material=IN718
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from dialin.controller.commands import campaign_files
from dialin.controller.errors import Invalid, SetupError

if TYPE_CHECKING:
    from dialin.controller.campaigns.logbook import Logbook
    from dialin.controller.files.plan import Plan
    from dialin.controller.files.schemas import ImportOptions

ACTOR = "dialin import"


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"give a name, = and a value, not {text!r}")
    return name.strip(), value.strip()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    campaign_files.add_machine(parser)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--preview", action="store_true", help="only show what would be added")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask first, even at a terminal")
    parser.add_argument("--at-hand", action="store_true", help="the parts still exist, and can be judged")
    group = parser.add_argument_group("where the file does not speak for itself")
    for flag, metavar, text in (
        ("--column", "NAME=TITLE", "the column for a setting, outcome or condition; NAME= for none"),
        ("--set", "NAME=VALUE", "the value that it had in every run"),
        ("--unit", "NAME=UNIT", "the unit that the file has it in"),
        ("--where", "TITLE=VALUE", "only rows with this value; repeat it to allow others"),
    ):
        group.add_argument(flag, type=_pair, action="append", default=[], metavar=metavar, help=text)
    group.add_argument("--outcome", action="append", default=[], metavar="TITLE", help="keep this column's numbers too")
    group.add_argument("--rows", metavar="2-40,55", help="only these rows, numbered as a spreadsheet shows them")
    group.add_argument("--sheet", metavar="NAME", help="(default: the one whose titles fit best)")
    group.add_argument("--decimal", choices=[".", ","], metavar=".|,", help="the decimal mark")
    group.add_argument("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2026")


def run(args: argparse.Namespace) -> None:
    from dialin.controller.files.plan import CHECKING, MATCHING, READING, SAVING
    from dialin.controller.files.progress import progress_bar

    with progress_bar([READING, MATCHING, CHECKING]) as begin:
        import asyncio

        from dialin.controller.files import importing, wording

        machine = campaign_files.find_machine(args)
        campaign = campaign_files.find_campaign(args, machine, asyncio.run(_as_it_would_be(machine)))
        source = args.file.name.encode(errors="replace").decode()
        plan = importing.plan(campaign, source, _read(args.file), _options(args), begin)
    preview = plan.preview
    print(*wording.preview(preview, source, campaign.name), sep="\n", flush=True)
    if preview.errors:
        raise Invalid("\n".join(wording.errors(preview)))
    if not plan.records:
        print("There is nothing new to import.")
    elif args.preview or not (args.yes or _agreed(f"Import {wording.gains(preview)}?")):
        print(f"Nothing was imported. It would add {wording.gains(preview)}.")
    else:
        with progress_bar([SAVING]):
            asyncio.run(_commit(args, machine, plan))
        print(f"Imported {wording.gains(preview)}.")


def _read(path: Path) -> bytes:
    from dialin.controller.files.limits import MAX_FILE_BYTES

    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from error


def _options(args: argparse.Namespace) -> "ImportOptions":
    from pydantic import ValidationError

    from dialin.controller.files.findings import first_fault
    from dialin.controller.files.schemas import ImportOptions

    try:
        return ImportOptions(
            columns=dict(args.column),
            values=dict(args.set),
            units=dict(args.unit),
            outcomes=args.outcome,
            where={title: [value for other, value in args.where if other == title] for title, _ in args.where},
            **{name: getattr(args, name) for name in ("sheet", "rows", "decimal", "dates", "at_hand")},
        )
    except ValidationError as error:
        raise SetupError(f"{first_fault(error)}.") from error


def _agreed(question: str) -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return True
    print(f"{question} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


async def _as_it_would_be(machine: campaign_files.Machine) -> "Logbook":
    """Once the service had read the profile. Nothing is written, so a refused file leaves no trace."""
    from dialin.controller.service.ledger import Ledger

    class Rehearsal:
        def read(self, _: str) -> object:
            return machine.entries

        async def append(self, _: object) -> None:
            pass

    ledger = Ledger(Rehearsal(), machine.id)  # type: ignore[arg-type]
    if machine.profile:
        await ledger.follow_profile(machine.profile.job, 0)
    return ledger.book


async def _commit(args: argparse.Namespace, machine: campaign_files.Machine, plan: "Plan") -> None:
    import sqlite3

    from dialin.controller.service.offline import editing

    try:
        async with editing(machine.data, machine.profile or machine.id) as ledger:
            campaign = campaign_files.find_campaign(args, machine, ledger.book)
            await ledger.decide(campaign, ACTOR, lambda: plan.decide(campaign))
    except SetupError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            raise
        raise SetupError(
            f"Nothing was imported, as the service is running on {machine.data}. "
            "Import the file on its page, under Files; or stop the service and run this again."
        ) from error
