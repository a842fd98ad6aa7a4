"""The `dialin` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from dialin.controller.errors import DialinError

_MODULES = {
    "demo": "demo",
    "init": "init",
    "check": "check",
    "run": "run",
    "simulate": "simulate",
    "import": "import_runs",
    "export": "export",
    "report": "report",
    "pair": "pair",
    "devices": "devices",
    "backup": "backup",
    "restore": "restore",
}
COMMANDS = {name: import_module(f"dialin.controller.commands.{module}") for name, module in _MODULES.items()}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dialin",
        description="Dials in a machine from what an operator can see, touch or taste.",
        epilog="New here? Try `dialin demo`. dialin is not a safety system: the machine's interlocks stay in charge.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, command in COMMANDS.items():
        summary = (command.__doc__ or "").partition("\n")[0]
        command.add_arguments(
            commands.add_parser(
                name, help=summary, description=command.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
            )
        )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name may hold letters that this terminal lacks
    parser = _parser()
    args = parser.parse_args(argv)
    try:
        if args.version:
            from importlib.metadata import version

            print(f"dialin {version('dialin')}")
        elif args.command is None:
            parser.print_help()
        else:
            COMMANDS[args.command].run(args)
    except DialinError as error:
        print(f"dialin: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
