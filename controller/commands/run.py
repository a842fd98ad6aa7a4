"""Run the service on real machines.

It prints the address of the page. Each machine is told to stop as soon as it
answers, and nothing else is written until someone arms it on the page.
Ctrl-C stops it, and puts its production settings back if it is armed.

A machine that is set by hand needs no profile: add it on the page.
"""

import argparse
from pathlib import Path

from dialin.controller.commands import options, pair


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "profiles", nargs="*", type=Path, metavar="PROFILE", help="a TOML file for each machine, or a folder of them"
    )
    options.add_data(parser)
    options.add_port(parser)
    options.add_wire_log(parser)
    options.add_network(parser)


def run(args: argparse.Namespace) -> None:
    import asyncio
    import secrets
    import sys

    from dialin.controller.api.server import serving
    from dialin.controller.api.standby import standing_by, until_usable
    from dialin.controller.commands.lifetime import run_until_ended
    from dialin.controller.health.faults import Fault
    from dialin.controller.health.supervisor import report_ready
    from dialin.controller.profiles.loading import load
    from dialin.controller.storage.database import DataTrouble

    paths = [file for path in args.profiles for file in (sorted(path.glob("*.toml")) if path.is_dir() else [path])]
    profiles = [load(path).logging_wire(args.log_wire) for path in paths]
    data = options.data_folder(args, args.profiles[0] if args.profiles else None)
    port = options.DEFAULT_PORT if args.port is None else args.port
    reach = options.reach(args)

    async def serve() -> None:
        while True:
            try:
                async with serving(profiles, data, port, secrets.randbits(32), {}, reach=reach) as address:
                    print(f"Open {address} in a browser. The data is in {data}. Ctrl-C ends it.", flush=True)
                    pair.offer_first(data, reach)
                    await report_ready(f"Serving {address}")
            except DataTrouble as error:
                fault = Fault.of(error.trouble)
                async with standing_by(profiles, data, port, reach, fault) as address:
                    print(f"dialin: {error} {fault.advice} Waiting at {address}.", file=sys.stderr, flush=True)
                    reporting = asyncio.create_task(report_ready(str(error)))
                    try:
                        await until_usable(data)
                    finally:
                        reporting.cancel()

    run_until_ended(serve())
