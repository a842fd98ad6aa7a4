"""Put a backup back, or mend damaged data.

With no file, it mends: it takes the newest daily copy, and adds every later
record that can still be read. The data that it replaces is kept in a folder
of its own. Stop the service first, unless that is waiting for its data.
"""

import argparse
from pathlib import Path

from dialin.controller.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backup", nargs="?", type=Path, metavar="FILE", help="made by `dialin backup`, or a daily copy")
    options.add_data(parser)


def run(args: argparse.Namespace) -> None:
    from dialin.controller.storage.backups import restore

    restored = restore(options.data_folder(args), args.backup)
    if restored.source:
        print(f"Restored {restored.records - restored.salvaged} records from {restored.source}.")
    if restored.salvaged:
        print(f"Saved {restored.salvaged} later records from the damaged data.")
    if restored.replaced:
        print(f"What was there before is in {restored.replaced}.")
    print("Before you start a machine, check that each history ends where you expect, and check its settings.")
