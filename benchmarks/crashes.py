"""Kills the service at every step of a part's life, and then at random moments.

    python benchmarks/crashes.py [--moments 200] [--seed 0]

After each kill it checks that no acknowledged answer is lost, that the simulated printer has started no recipe twice
and none that was not recorded first, and that SQLite finds the file whole. After each restart it checks that the
machine is stopped and disarmed. It ends at the first breach. The engine guesses, so that restarts are quick.
"""

import argparse
import asyncio
import random
import sys
import tempfile
from pathlib import Path

TESTS = str(Path(__file__).resolve().parents[1] / "tests")


async def main(moments, seed):
    import crashing

    with tempfile.TemporaryDirectory() as folder:
        async with crashing.shop_in(Path(folder)) as shop:
            await crashing.torment(shop, crashing.STEPS, moments, random.Random(seed))
    print(f"killed at {len(crashing.STEPS)} steps and {moments} random moments, with no breach")
    print(f"{len(shop.acknowledged)} answers acknowledged; asked about {shop.asked_about} parts")
    print(f"{shop.starts.total()} starts of {len(shop.starts)} different recipes, counted at the simulator")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--moments", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sys.path.insert(0, TESTS)
    asyncio.run(main(args.moments, args.seed))
