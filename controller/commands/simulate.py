"""Run only the simulated machine, for other programs to talk to.

The profile names the simulator. It serves at the profile's own address, which
must be on this computer; a serial machine gets a pseudo-terminal. It prints
the [machine] keys that reach it.
"""

import argparse
from pathlib import Path

from dialin.controller.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", type=Path, metavar="PROFILE", help="a TOML file with a `simulator` key")
    parser.add_argument("--free-port", action="store_true", help="use any free port in place of the profile's")
    options.add_simulation(parser)


def run(args: argparse.Namespace) -> None:
    import json

    from dialin.controller.commands.lifetime import forever, run_until_ended
    from dialin.controller.profiles.loading import load
    from dialin.controller.simulation.machine import simulating

    profile = load(args.profile)

    async def serve() -> None:
        async with simulating(profile, args.seed, args.speed or 1.0, args.free_port) as (_, keys):
            lines = [f"{key} = {json.dumps(value, default=str)}" for key, value in keys.items() if value is not None]
            print(
                f"Simulating {profile.name}. Ctrl-C ends it. Reach it with:", "[machine]", *lines, sep="\n", flush=True
            )
            await forever()

    run_until_ended(serve())
