"""Write a campaign's report: one HTML file with its plots inside.

It works while the service runs.
"""

import argparse
from pathlib import Path

from dialin.controller.commands import campaign_files

STAGES = READING, FITTING, DRAWING = "Reading", "Fitting the model", "Drawing"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    campaign_files.add_machine(parser)
    parser.add_argument(
        "-o", "--output", type=Path, default="report.html", metavar="FILE", help="(default: %(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    from dialin.controller.files.progress import progress_bar

    with progress_bar(STAGES) as begin:
        from dialin.controller.campaigns.evidence import gather
        from dialin.controller.campaigns.logbook import Logbook
        from dialin.controller.files import report
        from dialin.controller.inference import jobs
        from dialin.controller.storage.chains import ChainFile

        machine = campaign_files.find_machine(args)
        book = Logbook(machine.entries)
        campaign = campaign_files.find_campaign(args, machine, book)
        begin(FITTING)
        evidence, chains = gather(campaign, book), ChainFile(machine.data, machine.id, campaign.id).read()
        recommended = jobs.recommend(evidence, chains)
        begin(DRAWING)
        mapped = jobs.landscape(evidence, chains) if report.has_map(campaign, recommended) else None
        advice = report.Advice(recommended, jobs.progress(evidence, chains), mapped)
        page = report.render(machine.name(book), campaign, advice)
    campaign_files.save(page, args.output)
