"""Write a campaign's history, its next round or its adopted recipe to a file.

  csv, json   every part, note and answer; either imports again without loss
  sheet       the parts to make, with a position map, as HTML to print
  round       the same as CSV; fill in lab numbers later, and import it
  job         the same as one job file, from [files.round] of the profile
  recipe      the adopted recipe, from [files.recipe] or as a cut-chart row

It works while the service runs.
"""

import argparse
from pathlib import Path

from dialin.controller.commands import campaign_files

FORMATS = ("csv", "json", "sheet", "round", "job", "recipe")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    campaign_files.add_machine(parser)
    parser.add_argument("--format", choices=FORMATS, help="(default: csv, or json if FILE ends in .json)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: standard output)")


def run(args: argparse.Namespace) -> None:
    from dialin.controller.campaigns.logbook import Logbook
    from dialin.controller.errors import SetupError
    from dialin.controller.files import exports, handover
    from dialin.controller.files.config import FilesTable
    from dialin.controller.files.progress import progress_bar
    from dialin.drivers.registry import create_driver

    form = args.format or (args.output and args.output.suffix.lower()[1:]) or "csv"
    if not args.format and form not in ("csv", "json"):
        raise SetupError(f"End the file's name in .csv or .json, or say what to write: --format {'|'.join(FORMATS)}.")
    with progress_bar(["Reading", "Writing"]) as begin:
        machine = campaign_files.find_machine(args)
        book, profile = Logbook(machine.entries), machine.profile
        campaign, name = campaign_files.find_campaign(args, machine, book), machine.name(book)
        files = profile.files if profile else FilesTable()

        def round() -> handover.Handover:
            return handover.of_round(name, campaign, create_driver(profile.machine).capabilities.row if profile else 1)

        begin("Writing")
        content = {
            "csv": lambda: exports.as_csv(campaign),
            "json": lambda: exports.as_json(campaign),
            "sheet": lambda: handover.round_sheet(round()),
            "round": lambda: handover.round_csv(round()),
            "job": lambda: handover.job_file(round(), handover.job_template(files)),
            "recipe": lambda: handover.recipe_file(handover.of_adopted(name, campaign), files),
        }[form]()
    campaign_files.save(content, args.output)
