"""Options that several commands share."""

import argparse
import math
import os
import re
from collections.abc import Callable
from pathlib import Path

from dialin.controller.access.reach import ONLY_HERE, Network, Proxy, Reach, is_address, own_names
from dialin.controller.errors import SetupError

DEFAULT_PORT = 8470
DATA_FOLDER = "dialin-data"

_HOST = r"[a-z0-9][a-z0-9.-]{0,252}"


def whole(low: int, high: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"give a whole number from {low} to {high}, not {text!r}")
        return int(text)

    return whole_number


def _factor(text: str) -> float:
    try:
        factor = float(text)
    except ValueError:
        factor = math.nan
    if not factor > 0:
        raise argparse.ArgumentTypeError(f"give a number above 0, or inf, not {text!r}")
    return factor


def add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=whole(0, 65535), help=f"of the page (default {DEFAULT_PORT}; 0: any free one)")


def add_wire_log(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--log-wire", action="store_true", help="log all that is sent to the machine and received")


def add_simulation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole(0, 2**32), default=0, metavar="S", help="of all chance (default 0)")
    parser.add_argument("--speed", type=_factor, metavar="X", help="make parts X times as fast; inf takes no time")


def add_data(parser: argparse.ArgumentParser) -> None:
    text = f"the service's data folder (default: $DIALIN_DATA, or {DATA_FOLDER} beside the profile or here)"
    parser.add_argument("--data", type=Path, metavar="DIR", default=os.environ.get("DIALIN_DATA") or None, help=text)


def data_folder(args: argparse.Namespace, profile: Path | None = None) -> Path:
    return args.data or (profile.parent if profile else Path()) / DATA_FOLDER


def _host(text: str) -> str:
    if not re.fullmatch(_HOST, text.lower()):
        raise argparse.ArgumentTypeError(f"give a name or an IPv4 address, with no https:// and no port, not {text!r}")
    return text.lower()


def _address(text: str) -> str:
    if not is_address(text):
        raise argparse.ArgumentTypeError(f"give an IPv4 address of this computer, not {text!r}")
    return text


def _proxy(text: str) -> Proxy:
    if not (found := re.fullmatch(rf"https://(?P<name>{_HOST})(?::(?P<port>[0-9]{{1,5}}))?/?", text.lower())):
        raise argparse.ArgumentTypeError(f"give an address such as https://dialin.example.com, not {text!r}")
    return Proxy(found["name"], int(found["port"] or 443))


def add_network(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tablets", "By default, only this computer can reach the page.")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--network", action="store_true", help="let tablets in, with HTTPS and sign-in")
    either.add_argument("--proxy", type=_proxy, metavar="URL", help="likewise, through your reverse proxy at this URL")
    group.add_argument("--host", type=_host, action="append", help="the name or address by which tablets reach it")
    group.add_argument("--listen", type=_address, metavar="ADDRESS", help="only on this address (default: on all)")
    group.add_argument("--certificate", type=Path, metavar="FILE", help="your own, as PEM (default: a generated one)")
    group.add_argument("--key", type=Path, metavar="FILE", help="its private key, if that is in another file")


def reach(args: argparse.Namespace) -> Reach:
    if not args.network:
        if given := [name for name in ("host", "listen", "certificate", "key") if getattr(args, name)]:
            raise SetupError(f"--{given[0]} goes with --network.")
        return args.proxy or ONLY_HERE
    if args.key and not args.certificate:
        raise SetupError("--key goes with --certificate.")
    if args.certificate and not args.host:
        raise SetupError("With --certificate, give the name that is on it: --host NAME.")
    listen = args.listen or Network.listen
    names = args.host or (own_names() if listen == Network.listen else [listen])
    return Network(tuple(names), listen, args.certificate, args.key)
