"""What `import`, `export` and `report` share: finding the campaign that was meant, and saving a file."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dialin.controller.commands import options
from dialin.controller.errors import SetupError

if TYPE_CHECKING:
    from dialin.controller.campaigns.campaign import Campaign
    from dialin.controller.campaigns.logbook import Logbook
    from dialin.controller.campaigns.records import Entry
    from dialin.controller.profiles.profile import Profile


def add_machine(parser: argparse.ArgumentParser) -> None:
    text = "a profile, or the id of a machine in the data folder (default: its only machine)"
    parser.add_argument("machine", nargs="?", metavar="PROFILE", help=text)
    parser.add_argument("--campaign", metavar="NAME", help="(default: the one that has the machine)")
    options.add_data(parser)


@dataclass(frozen=True)
class Machine:
    """As the journal has it. Reading that is safe beside a running service."""

    data: Path
    id: str
    profile: "Profile | None"
    entries: "list[Entry]"
    others: list[str]  # ids

    def name(self, book: "Logbook") -> str:
        return self.profile.name if self.profile else book.name or self.id


def find_machine(args: argparse.Namespace) -> Machine:
    from contextlib import closing

    from dialin.controller.profiles.loading import load
    from dialin.controller.storage.journal import FILE_NAME, Journal

    path = Path(args.machine or "")
    profile = load(path) if path.suffix or path.is_file() else None
    data = options.data_folder(args, path if profile else None)
    if not (data / FILE_NAME).exists():
        if profile is None:
            raise SetupError(f"There is no dialin data in {data}. Give a profile, or the data folder with --data.")
        return Machine(data, profile.id, profile, [], [])
    with closing(Journal(data, read_only=True)) as journal:
        known = journal.machines()
        id = profile.id if profile else args.machine or (known[0] if len(known) == 1 else None)
        if id is None or not (profile or id in known):
            raise SetupError(
                f"Give a profile, or one of the machines in {data}: {', '.join(known) or 'there is none'}."
            )
        return Machine(data, id, profile, journal.read(id), [other for other in known if other != id])


def find_campaign(args: argparse.Namespace, machine: Machine, book: "Logbook") -> "Campaign":
    if not book.campaigns:
        others = f" It has the machines {', '.join(machine.others)}." if machine.others else " Is --data right?"
        raise SetupError(f"{machine.data} has no campaign for {machine.name(book)} yet.{others}")
    campaign = book.named(args.campaign) if args.campaign else book.current
    if campaign is None:
        names = ", ".join(repr(label.name) for label in book.campaigns.labels)
        raise SetupError(f"There is no campaign {args.campaign!r}. This machine has {names}.")
    return campaign


def save(content: bytes, path: Path | None) -> None:
    if path is None or str(path) == "-":
        sys.stdout.buffer.write(content)
        return
    try:
        path.write_bytes(content)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from error
    print(f"Wrote {path}.", file=sys.stderr)
