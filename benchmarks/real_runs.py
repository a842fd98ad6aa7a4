"""Campaigns on published measurements, judged by a simulated operator (noise of 0.1 standard deviations, 3% slips).

    python benchmarks/real_runs.py [--density dataset.xlsx] [--edm Inconel825.xls] [--seeds 16]

--density  dataset.xlsx of github.com/GermanOmar/data_LPBF (Barrionuevo, La Fé-Perdomo and Ramos-Grez, Scientific Data
           12, 375, 2025). Its 90 IN718 rows from doi:10.1016/j.matdes.2020.108818 are a full factorial. A campaign
           has settled once its recommendation is one of the five densest recipes, and stays so until 45 parts. The
           factorial and random orders show each new part beside the last winner, and recommend the winner.
--edm      Inconel825.xls, a CSV, of github.com/AbhishekDubey3490/WIRE_EDM_ML (Abhishek Dubey, MIT licence): 15 runs
           of 13 recipes. Five recommended recipes are scored by their share of the true front's hypervolume.

The exit status is 1 unless dialin settles in half the parts of either order, and finds the EDM trade-off.
"""

import argparse
import csv
import itertools
import sys
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook
from talk_examples import kept

from dialin.models import Levels, Optimiser, Outcome, Space

NOISE, SLIPS = 0.1, 0.03
MOST_PARTS = 45
CHECKPOINTS = (10, 15, 20, 30, 45)


def choose(utilities, rng):
    """The parts that the operator keeps, from their (criteria, parts) utilities in standard deviations."""
    if rng.random() < SLIPS:
        return [int(rng.integers(utilities.shape[1]))]
    return np.flatnonzero(kept(rng.normal(utilities, NOISE))).tolist()


def levels(names, recipes):
    return {name: Levels(sorted(set(column))) for name, column in zip(names, zip(*recipes, strict=True), strict=True)}


def read_density(path):
    header, *rows = CalamineWorkbook.from_path(path).get_sheet_by_name("data", load_merged_cells=False).to_python()
    columns = [header.index(name) for name in ("Laser Power (W)", "Scan Speed (mm/s)", "Hatch space (mm)")]
    rows = [row for row in rows if row[header.index("DOI")].endswith("j.matdes.2020.108818")]
    density = np.array([row[header.index("RD (%)")] for row in rows])
    return {tuple(row[c] for c in columns): each for row, each in zip(rows, density / density.std(), strict=True)}


def in_order(order, density, rng):
    """The recommendation after each part."""
    winners = [order[0]]
    for recipe in order[1:MOST_PARTS]:
        pair = [winners[-1], recipe]
        winners.append(pair[choose(np.array([[density[each] for each in pair]]), rng)[0]])
    return winners


def factorial_order(density, rng):
    """With the settings nested in a random order, and each run up or down."""
    nesting, signs = rng.permutation(3), rng.choice([-1, 1], 3)
    return sorted(density, key=lambda recipe: [signs[d] * recipe[d] for d in nesting])


def dialled_in(density, question, size, seed, rng):
    """The recommendation after each part; None while the first question's parts are being made."""
    optimiser = Optimiser(levels(("power", "speed", "hatch"), density), question, size, seed, new=1)
    made, winners = set(), []
    for _ in range(2 * MOST_PARTS):
        options = optimiser.ask()
        shown = [tuple(option.values()) for option in options]
        if len(made := made | set(shown)) > MOST_PARTS:
            break
        optimiser.tell(options, chosen=choose(np.array([[density[each] for each in shown]]), rng))
        winners = (winners + (winners or [None])[-1:] * size)[: len(made) - 1]
        winners.append(tuple(optimiser.recommend()[0].values()))
    return winners + winners[-1:] * (MOST_PARTS - len(winners))


def densest(path, question, size, seeds):
    density = read_density(path)
    recipes, top = list(density), sorted(density, key=density.get)[-5:]
    rng = np.random.default_rng(0)
    campaigns = {
        "factorial order": [in_order(factorial_order(density, rng), density, rng) for _ in range(1000)],
        "random order": [in_order([recipes[n] for n in rng.permutation(90)], density, rng) for _ in range(1000)],
        "dialin": [dialled_in(density, question, size, seed, np.random.default_rng(seed)) for seed in range(seeds)],
    }
    print("| IN718 | Median parts to first right | To settle |", *(f"Right at {n} |" for n in CHECKPOINTS))
    print("|---" * (3 + len(CHECKPOINTS)) + "|")
    needed = {}
    for name, runs in campaigns.items():
        right = np.array([[winner in top for winner in run] for run in runs])
        first = np.median(1 + np.cumprod(~right, axis=1).sum(axis=1))
        needed[name] = np.median(MOST_PARTS + 1 - np.cumprod(right[:, ::-1], axis=1).sum(axis=1))
        medians = (f"{n:g} |" if n <= MOST_PARTS else f"over {MOST_PARTS} |" for n in (first, needed[name]))
        print(f"| {name} |", *medians, *(f"{right[:, n - 1].mean():.0%} |" for n in CHECKPOINTS), flush=True)
    return 2 * needed.pop("dialin") <= min(needed.values())


def hypervolume(points, corner):
    """Of the region that (n, 2) points beat, down to the corner."""
    points = points[np.argsort(-points[:, 0])] - corner
    return float(points[:, 0] @ np.diff(np.maximum.accumulate(points[:, 1]), prepend=0))


def trade_off(path, seeds, questions=12):
    runs = {}
    for row in csv.DictReader(path.read_text().splitlines()):
        recipe = tuple(int(row[name]) for name in ("Ton", "Toff", "Current"))
        runs.setdefault(recipe, []).append((-float(row["Ra"]), float(row["Mrr"])))
    means = np.array([np.mean(each, axis=0) for each in runs.values()])
    utility = dict(zip(runs, means / means.std(axis=0), strict=True))
    everything = np.array(list(utility.values()))
    front = set(itertools.compress(runs, kept(everything.T)))
    corner = everything.min(axis=0) - 0.1 * np.ptp(everything, axis=0)
    # Only the runs of the Box-Behnken design were measured: those with no setting, or two, away from the middle.
    away = "(abs(on - 50) / 30 + abs(off - 10) / 5 + abs(current - 3) / 2)"
    space = Space(levels(("on", "off", "current"), runs), {"measured": f"abs({away} * ({away} - 2)) <= 0.5"})

    def campaign(question, seed):
        rng, outcomes = np.random.default_rng(seed), {"roughness": Outcome("lower"), "rate": Outcome("higher")}
        measuring = question == "measure"
        optimiser = Optimiser(
            space, question, 1 if measuring else 4, seed, new=1, outcomes=outcomes if measuring else None
        )
        for _ in range(questions):
            options = optimiser.ask()
            shown = [tuple(option.values()) for option in options]
            if measuring:
                smoothness, rate = np.transpose([rng.choice(runs[each]) for each in shown])
                optimiser.tell(options, values={"roughness": -smoothness, "rate": rate})
            else:
                optimiser.tell(options, chosen=choose(np.transpose([utility[each] for each in shown]), rng))
        return optimiser.criteria, [tuple(recipe.values()) for recipe in optimiser.recommend(5)]

    def share(picked):
        return hypervolume(np.array([utility[each] for each in picked]), corner) / hypervolume(everything, corner)

    print(
        f"\n| EDM, {questions} answers | Two criteria | Recommended that are on the front | Hypervolume | Its least |"
    )
    print("|---" * 5 + "|")
    found, by_chance = True, np.mean([share(five) for five in itertools.combinations(runs, 5)])
    print(f"| any five | | {len(front) / len(runs):.0%} | {by_chance:.3f} | |")
    for question in ("choice", "measure"):
        counts, picks = zip(*(campaign(question, seed) for seed in range(seeds)), strict=True)
        shares, on_front = [share(five) for five in picks], np.mean([each in front for five in picks for each in five])
        cells = f"{counts.count(2)} of {seeds} | {on_front:.0%} | {np.mean(shares):.3f} | {min(shares):.3f}"
        print(f"| {question} | {cells} |", flush=True)
        found &= np.mean(shares) >= 0.95
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--density", type=Path)
    parser.add_argument("--edm", type=Path)
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--question", choices=["choice", "best"], default="choice", help="for the densities")
    parser.add_argument("--size", type=int, default=5, help="parts in that question, one of them new")
    args = parser.parse_args()
    if not (args.density or args.edm):
        parser.error("give --density, --edm or both")
    dense = not args.density or densest(args.density, args.question, args.size, args.seeds)
    traded = not args.edm or trade_off(args.edm, args.seeds)
    sys.exit(int(not (dense and traded)))


if __name__ == "__main__":
    main()
