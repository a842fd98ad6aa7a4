"""Regret against parts made, on our own problems or on the yardstick's.

    python benchmarks/regret.py TRACK [--problems confirm] [--operator usual] [--seeds 32] [--acquisition eubo]
    python benchmarks/regret.py auto --yardstick FOLDER

Prints one JSON line for each campaign, and the geometric means on standard error. A seed fixes the problem as well as
the campaign, so runs with the same seeds are paired.
"""

import argparse
import json
import runpy
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import problems
from operators import OPERATORS, Session, geometric_mean

from dialin.models import Optimiser, Real, Space


class Track(NamedTuple):
    question: str
    size: int
    stages: list  # the numbers of parts at which regret is taken
    several: bool = False
    new: int | None = None


TRACKS = {
    "pair": Track("best", 2, [11, 21, 41]),
    "batch": Track("best", 5, [13, 21, 41]),
    "bench": Track("ranking", 5, [11, 21, 41], new=1),
    "measure": Track("measure", 4, [12, 20, 40]),
    "choice": Track("choice", 5, [21, 41, 81], several=True),
    "auto": Track("auto", 5, [10, 15, 20]),
    "auto-choice": Track("auto", 5, [14, 27], several=True),
}


class Mirrored:
    """One of the yardstick's problems, with its axes mirrored at random as its own race does."""

    def __init__(self, problem, seed):
        self.name, self._problem = problem.name, problem
        self.space = Space({f"x{i}": Real(0, 1) for i in range(problem.dim)})
        self._mirrored = np.random.default_rng([seed, 1]).random(problem.dim) < 0.5

    def _points(self, recipes):
        return np.abs(self._mirrored - self.space.encode(recipes))

    def __call__(self, recipes):
        return self._problem(self._points(recipes))

    def regret(self, recipes):
        return self._problem.regret(self._points(recipes))


def campaign(track, problem, seed, args):
    optimiser = Optimiser(problem.space, track.question, track.size, seed, new=track.new, acquisition=args.acquisition)
    session, regrets = Session(optimiser, problem, np.random.default_rng([seed, 2]), OPERATORS[args.operator]), {}
    for parts in track.stages:
        session.play(parts, questions=2 * parts)
        regrets[parts] = round(problem.regret(optimiser.recommend(5 if track.several else 1)), 5)
    return {"regrets": regrets, "questions": len(session.waits), "wait_median_s": round(np.median(session.waits), 4)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("track", choices=TRACKS)
    parser.add_argument("--problems", choices=problems.ONE_CRITERION, default="confirm")
    parser.add_argument("--yardstick", type=Path)
    parser.add_argument("--operator", choices=OPERATORS, default="usual")
    parser.add_argument("--acquisition", default="learning")
    parser.add_argument("--seeds", type=int, default=32)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    track, runs = TRACKS[args.track], []
    if args.yardstick:
        theirs = runpy.run_path(args.yardstick / "problems.py")[
            "SEVERAL_CRITERIA" if track.several else "ONE_CRITERION"
        ]
    for seed in range(args.first_seed, args.first_seed + args.seeds):
        each = (
            (Mirrored(p, seed) for p in theirs)
            if args.yardstick
            else problems.problems(track.several, args.problems, seed)
        )
        for problem in each:
            runs.append(
                {"track": args.track, "problem": problem.name, "seed": seed} | campaign(track, problem, seed, args)
            )
            print(json.dumps(runs[-1]), flush=True)
    for parts in track.stages:
        mean, error = geometric_mean([run["regrets"][parts] for run in runs])
        print(f"{args.track}, {parts} parts: {mean:.3f} (×/÷ {error:.2f}, {len(runs)} campaigns)", file=sys.stderr)


if __name__ == "__main__":
    main()
