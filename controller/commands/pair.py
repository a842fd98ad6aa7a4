"""Show a QR code that pairs one tablet.

Run it on the service's computer, while the service runs with --network or
--proxy. The code works once, for five minutes. An engineer's tablet can pair
further ones from its page.

Viewers look and stop. Operators also arm, start and judge. Engineers also
change campaigns, limits and devices.
"""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from dialin.controller.access.reach import Loopback, Reach
from dialin.controller.access.roles import ROLES, THIS_COMPUTER, Role
from dialin.controller.commands import options
from dialin.controller.errors import DialinError, SetupError

if TYPE_CHECKING:
    from dialin.controller.access.devices import Devices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help='what the history will call it, such as "Laser tablet"')
    parser.add_argument("--role", choices=ROLES, default="operator", help="(default: operator)")
    parser.add_argument("--token", action="store_true", help="print a bearer token for a program, and no QR code")
    options.add_data(parser)


def run(args: argparse.Namespace) -> None:
    with closing(open_devices(options.data_folder(args))) as devices:
        if args.token:
            print(devices.pair(devices.invite(args.name, args.role, THIS_COMPUTER.name)))
        else:
            _show_code(devices, args.name, args.role)


def open_devices(data: Path) -> "Devices":
    from dialin.controller.access.devices import FILE_NAME, Devices

    if not os.path.isfile(data / FILE_NAME):
        raise SetupError(f"{data} has no devices that you may read. Start dialin with --network, or give its --data.")
    return Devices(data)


def offer_first(data: Path, reach: Reach) -> None:
    """Until there is an engineer, nobody can pair from the page. A code is shown to a person, never to a log."""
    if isinstance(reach, Loopback):
        return
    try:
        with closing(open_devices(data)) as devices:
            if any(device.role == "engineer" and not device.revoked_at for device in devices.by_token_hash().values()):
                return
            if sys.stdout.isatty():
                _show_code(devices, "Engineer", "engineer")
    except DialinError as error:  # the paired devices can still be served
        print(f"dialin: {error}", file=sys.stderr)
    print(f'For a pairing code, run: dialin pair NAME --role engineer --data "{data}"', flush=True)


def _show_code(devices: "Devices", name: str, role: Role) -> None:
    import segno

    from dialin.controller.access.devices import CODE_LIFETIME_S
    from dialin.controller.access.gate import pairing_link

    if (address := devices.address()) is None:
        raise SetupError("dialin has not been opened to the network. Start it with --network.")
    code = devices.invite(name, role, THIS_COMPUTER.name)
    link = pairing_link(address, code)
    if sys.stdout.isatty():
        segno.make_qr(link).terminal(border=2)  # in its own colours: it scans on a light or a dark terminal
    print(f"To pair {name!r} as {role}, open {link} on it within {CODE_LIFETIME_S // 60} minutes.")
    print(f"Or open {address} and type {code}.", flush=True)
