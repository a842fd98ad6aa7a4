"""Run the service on a real machine.

It prints the address of the page. The machine is told to stop as soon as it
answers, and nothing else is written until someone arms it on the page.
Ctrl-C stops it, and puts its production settings back if it is armed.
"""

import argparse
from pathlib import Path

from dialin.controller.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profiles", nargs="+", type=Path, metavar="PROFILE", help="one TOML file for each machine")
    parser.add_argument("--data", type=Path, metavar="DIR", help="(default: dialin-data, beside the first profile)")
    options.add_port(parser)
    options.add_wire_log(parser)


def run(args: argparse.Namespace) -> None:
    import secrets

    from dialin.controller.api.server import serving
    from dialin.controller.commands.lifetime import forever, run_until_ended
    from dialin.controller.profiles.loading import load

    profiles = [load(path).logging_wire(args.log_wire) for path in args.profiles]
    data = args.data or args.profiles[0].parent / "dialin-data"
    port = options.DEFAULT_PORT if args.port is None else args.port

    async def serve() -> None:
        async with serving(profiles, data, port, secrets.randbits(32), {}) as address:
            print(f"Open {address} in a browser. The data is in {data}. Ctrl-C ends it.", flush=True)
            await forever()

    run_until_ended(serve())
