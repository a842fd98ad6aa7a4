"""List the paired devices, or revoke one.

A running service shuts a revoked device out within a second or two.
"""

import argparse
from contextlib import closing

from dialin.controller.access.roles import THIS_COMPUTER
from dialin.controller.commands import options, pair
from dialin.controller.errors import SetupError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--revoke", metavar="NAME", help="the device to shut out")
    options.add_data(parser)


def run(args: argparse.Namespace) -> None:
    with closing(pair.open_devices(options.data_folder(args))) as devices:
        if args.revoke is not None:
            live = {d.name.casefold(): d.id for d in devices.by_token_hash().values() if not d.revoked_at}
            if args.revoke.casefold() not in live:
                raise SetupError(f"No paired device is called {args.revoke!r}. `dialin devices` lists them.")
            devices.revoke(live[args.revoke.casefold()], THIS_COMPUTER.name)
        listed = devices.by_token_hash().values()
    for device in listed:
        ended = f", revoked {device.revoked_at[:10]} by {device.revoked_by}" if device.revoked_at else ""
        print(f"{device.name:24} {device.role:9} paired {device.paired_at[:10]} by {device.paired_by}{ended}")
    if not listed:
        print("No device is paired. `dialin pair` pairs one.")
