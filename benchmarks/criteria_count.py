"""How often the number of criteria comes out right.

    python benchmarks/criteria_count.py [--seeds 10] [--noise 0.1] [--inference NAME] [--only TEXT]

The exit status is 1 unless each example is right for nine seeds in ten.
"""

import argparse
import sys

from talk_examples import cos, cos_and_sin, taught, three_waves

# The utility, its number of criteria, questions, parts in each, and the least lead that the operator notices.
EXAMPLES = {
    "cos, 30 triples": (cos, 1, 30, 3, 0.0),
    "cos, 50 triples": (cos, 1, 50, 3, 0.0),
    "cos and sin, 30 triples": (cos_and_sin, 2, 30, 3, 0.0),
    "cos and sin, 50 triples": (cos_and_sin, 2, 50, 3, 0.0),
    "cos and sin, 150 triples": (cos_and_sin, 2, 150, 3, 0.0),
    "cos and sin, 300 triples": (cos_and_sin, 2, 300, 3, 0.0),
    "cos and sin, 50 fives": (cos_and_sin, 2, 50, 5, 0.0),
    "cos and sin, 150 fives": (cos_and_sin, 2, 150, 5, 0.0),
    "three waves, 100 fives": (three_waves, 3, 100, 5, 0.0),
    "cos with near-ties kept, 50 fives": (cos, 1, 50, 5, 0.3),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--noise", type=float, default=0.1, help="of each look; the talk's own examples have none")
    parser.add_argument("--inference", help="one of the talk's methods in place of the default engine")
    parser.add_argument("--only", default="", help="the examples whose names hold this text")
    args = parser.parse_args()
    options = {"inference": args.inference} if args.inference else {}
    seeds, missed = range(args.first_seed, args.first_seed + args.seeds), False
    print("| Example | Criteria | Right | Found |\n|---|---|---|---|")
    for name, (utility, truth, count, size, threshold) in EXAMPLES.items():
        if args.only in name:
            found = [taught(utility, count, size, seed, args.noise, threshold, **options)[0].criteria for seed in seeds]
            missed |= found.count(truth) < 0.9 * len(found)
            print(
                f"| {name} | {truth} | {found.count(truth)} of {len(found)} | {' '.join(map(str, found))} |", flush=True
            )
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
