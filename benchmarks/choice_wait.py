"""The wait from an answer to the next question in a long campaign: 6 settings, 5 parts a choice, criteria learned.

    python benchmarks/choice_wait.py [--choices 100 1000] [--yardstick FOLDER]

The history is random questions, and the waits are of the 15 rounds that follow it. With the yardstick, its
sketch is timed in the same run, up to 100 choices.
"""

import argparse
import resource
import sys
import time

import landscapes
import numpy as np
from operators import OPERATORS
from problems import Problem

from dialin.models import Optimiser, Real, Space, warm_up

SPACE = Space({f"x{i}": Real(0, 1) for i in range(6)})


class Dialin:
    def __init__(self):
        self.optimiser = Optimiser(SPACE)

    def tell(self, points, chosen):
        self.optimiser.tell(SPACE.decode(points), chosen=chosen)

    def ask(self):
        return SPACE.encode(self.optimiser.ask())


def waits(optimiser, choices):
    """The first, from nothing but the history, and the later ones."""
    rng, times = np.random.default_rng(0), []
    problem = Problem("rivals", SPACE, landscapes.rivals(2)(rng, 6))
    for points in rng.random((choices, 5, 6)):
        optimiser.tell(points, OPERATORS["usual"].answer("choice", problem.at(points), rng)["chosen"])
    for _ in range(16):
        began = time.perf_counter()
        points = optimiser.ask()
        times.append(time.perf_counter() - began)
        optimiser.tell(points, OPERATORS["usual"].answer("choice", problem.at(points), rng)["chosen"])
    return f"first {times[0]:.2f} s, then {np.median(times[1:]):.2f} s (worst {max(times[1:]):.2f} s)"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--choices", type=int, nargs="+", default=[20, 100, 1000])
    parser.add_argument("--yardstick")
    args = parser.parse_args()
    warm_up()
    for choices in args.choices:
        report = waits(Dialin(), choices)
        print(
            f"dialin, {choices} choices: {report}; peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
        )
    if args.yardstick:
        sys.path.append(args.yardstick)
        from sketch import Sketch

        for choices in (count for count in args.choices if count <= 100):
            print(f"sketch, {choices} choices: {waits(Sketch(6, 'choice', 5, 0), choices)}")


if __name__ == "__main__":
    main()
