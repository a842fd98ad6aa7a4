"""Options that several commands share."""

import argparse
import math
import os
from collections.abc import Callable
from pathlib import Path

DEFAULT_PORT = 8470
DATA_FOLDER = "dialin-data"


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
