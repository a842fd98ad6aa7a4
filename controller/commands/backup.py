"""Copy all campaigns to one checked file, even while the service runs.

`dialin restore` puts it back. Profiles, paired devices and the certificate
are not in it.
"""

import argparse
import time
from pathlib import Path

from dialin.controller.commands import options
from dialin.controller.errors import SetupError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", nargs="?", type=Path, default=Path(), metavar="TO", help="a new file, or a folder (default: here)"
    )
    options.add_data(parser)


def run(args: argparse.Namespace) -> None:
    from dialin.controller.storage.backups import back_up

    target = args.target / time.strftime("dialin-%Y-%m-%d-%H%M%S.sqlite") if args.target.is_dir() else args.target
    if not target.parent.is_dir():
        raise SetupError(f"There is no folder {target.parent}.")
    records = back_up(options.data_folder(args), target)
    print(f"Copied {records} records to {target}.")
