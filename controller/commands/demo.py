"""Try dialin on a simulated machine.

It starts the machine on its real wire protocol, starts the service, and
prints the address of the page on which you judge the parts.

With --auto, a simulated operator answers in your place. Standard output then
holds only JSON lines: {"answered": k} after each answer, and last a summary
with the regret of the starting recipe and of the recommendation.
"""

import argparse
from pathlib import Path

from dialin.controller.access.reach import ONLY_HERE
from dialin.controller.commands import options, pair
from dialin.controller.errors import SetupError

MACHINES = ("laser", "lpbf", "fdm", "edm", "coffee")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("machine", nargs="?", default="lpbf", choices=MACHINES, help="(default: lpbf, a metal printer)")
    parser.add_argument("--auto", type=options.whole(0, 100_000), metavar="N", help="answer until there are N answers")
    parser.add_argument("--data", type=Path, metavar="DIR", help="keep the campaign here, and carry on from it")
    parser.add_argument("--profile", type=Path, help="an edited copy of the machine's profile, to use in its place")
    options.add_simulation(parser)
    options.add_port(parser)
    options.add_wire_log(parser)
    options.add_network(parser)


def run(args: argparse.Namespace) -> None:
    import json
    import math
    import sys
    from contextlib import nullcontext
    from tempfile import TemporaryDirectory

    from dialin.controller.commands.lifetime import forever, run_until_ended
    from dialin.controller.profiles.loading import load, shipped
    from dialin.controller.simulation.demo import demonstrating

    auto = args.auto is not None
    profile = load(args.profile or shipped()[args.machine]).logging_wire(args.log_wire)
    port = args.port if args.port is not None else 0 if auto else options.DEFAULT_PORT
    reach = options.reach(args)
    if auto and reach != ONLY_HERE:
        raise SetupError("With --auto nobody needs a tablet, so leave out --network and --proxy.")
    speed = args.speed or (math.inf if auto else 1.0)

    def emit(line: object) -> None:
        print(json.dumps(line), flush=True)

    async def serve(data: Path) -> None:
        async with demonstrating(profile, data, port, args.seed, speed, reach=reach) as demo:
            print(f"Open {demo.address} in a browser. Ctrl-C ends it.", file=sys.stderr if auto else None, flush=True)
            if auto:
                from dialin.controller.simulation.operator import play

                emit(await play(demo, args.auto, args.seed, lambda count: emit({"answered": count})))
            else:
                pair.offer_first(data, reach)
                await forever()

    with nullcontext(args.data) if args.data else TemporaryDirectory(prefix="dialin-demo-") as data:
        if not run_until_ended(serve(Path(data))) and auto:
            raise KeyboardInterrupt
