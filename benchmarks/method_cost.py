"""Time and peak memory of each method of inference, from a told history to the next question, with six settings.

    python benchmarks/method_cost.py [METHOD ...] [--answers 20 100 1000] [--criteria 2]

Each cell is a fresh process, whose compiled code is first loaded by a tiny campaign. Memory is that process's peak.
Nothing is carried over from an earlier fit, and for choices the number of criteria is learned.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from talk_examples import kept

from dialin.models import Optimiser, Real

SETTINGS = {f"x{d}": Real(0, 1) for d in range(6)}
ROWS = {
    ("measure", 1): ["regression", "default"],
    ("best", 2): ["laplace", "ep", "variational", "elliptical", "skew", "default"],
    ("choice", 5): ["variational-elliptical", "default"],
}


def next_question(method, question, size, answers, criteria):
    """Seconds of wall clock and of processor, and the number of criteria found."""
    rng = np.random.default_rng(0)
    peaks = rng.uniform(0.1, 0.9, (criteria if question == "choice" else 1, 1, len(SETTINGS)))
    optimiser = Optimiser(SETTINGS, question, size, **({} if method == "default" else {"inference": method}))
    x = rng.random((size, len(SETTINGS)))
    for _ in range(answers):
        looks = rng.normal(-4 * np.sqrt(0.05 + ((x - peaks) ** 2).sum(axis=2)), 0.1)
        options, chosen = [dict(zip(SETTINGS, row, strict=True)) for row in x], np.flatnonzero(kept(looks))
        optimiser.tell(options, **({"values": looks[0]} if question == "measure" else {"chosen": chosen}))
        x = np.r_[rng.random((max(size - 1, 1), len(SETTINGS))), x[chosen[:1]]][:size]
    wall, processor = time.perf_counter(), time.process_time()
    optimiser.ask()
    return time.perf_counter() - wall, time.process_time() - processor, optimiser.criteria


def cell(method, question, size, answers, criteria):
    next_question(method, question, size, 4, criteria)
    wall, processor, found = next_question(method, question, size, answers, criteria)
    notes = [f"{wall:.2f} s", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"]
    notes += [f"{found} criteria"] * (question == "choice")
    notes += [f"busy machine: {processor:.2f} s of processor"] * (wall > 1.2 * processor)
    return ", ".join(notes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--answers", type=int, nargs="+", default=[20, 100, 1000])
    parser.add_argument("--criteria", type=int, default=2, help="of the simulated operator who chooses")
    args = parser.parse_args()
    print("| Method | Question |", *(f"{answers} answers |" for answers in args.answers))
    print("|---" * (2 + len(args.answers)) + "|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for (question, size), methods in ROWS.items():
            for method in methods:
                if method in (args.methods or methods):
                    cells = [pool.submit(cell, method, question, size, n, args.criteria) for n in args.answers]
                    print(f"| {method} | {question} of {size} |", *(f"{each.result()} |" for each in cells), flush=True)


if __name__ == "__main__":
    main()
