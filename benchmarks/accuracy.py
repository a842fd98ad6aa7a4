"""Accuracy and calibration on held-out triples of the cos and sin example, learned from answers with noise 0.1.

    python benchmarks/accuracy.py [--seeds 10] [--inference NAME]

Accuracy is the share of parts whose likelier fate is their fate in the noise-free Pareto set. For calibration, stated
probabilities are put in five bins, and each bin's mean is set against how often the noisy operator keeps its parts.
The constant answer keeps every part, or states the overall share that is kept. The exit status is 1 on a miss.
"""

import argparse
import sys

import numpy as np
from talk_examples import answer, cos_and_sin, kept, questions, recipes, taught

TARGETS = {50: 0.92, 150: 0.95}
CALIBRATION = 0.05
NOISE = 0.1


def held_out(count, seed, triples, options):
    """For each held-out part: the stated probability, its noise-free fate, and its share of 50 noisy answers."""
    optimiser, inputs = taught(cos_and_sin, count, 3, seed, NOISE, **options)
    rng, rows = np.random.default_rng([seed, 1]), []
    for x in questions(inputs, triples, 3, rng):
        noisy = np.mean([answer(cos_and_sin, x, NOISE, rng) for _ in range(50)], axis=0)
        rows.append([optimiser.choice_probabilities(recipes(x)), kept(cos_and_sin(x)), noisy])
    return np.hstack(rows)


def brier(stated, share):
    return np.mean(share * (1 - stated) ** 2 + (1 - share) * stated**2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--triples", type=int, default=200, help="held out for each seed")
    parser.add_argument("--inference", help="one of the talk's methods in place of the default engine")
    args = parser.parse_args()
    options, missed = {"inference": args.inference} if args.inference else {}, False
    for count, target in TARGETS.items():
        runs = [held_out(count, seed, args.triples, options) for seed in range(args.seeds)]
        accuracies = [np.mean((stated > 0.5) == truth) for stated, truth, _ in runs]
        stated, truth, noisy = np.hstack(runs)
        bins = np.minimum(5 * stated, 4).astype(int)
        table = np.array([[stated[bins == b].mean(), noisy[bins == b].mean(), sum(bins == b)] for b in np.unique(bins)])
        gaps = np.abs(table[:, 0] - table[:, 1])
        print(f"{count} triples, {args.seeds} seeds")
        print(f"  accuracy {np.mean(accuracies):.3f} (target {target}; constant answer {truth.mean():.3f})")
        print("  by seed", *(f"{accuracy:.3f}" for accuracy in accuracies))
        print(f"  calibration error {np.average(gaps, weights=table[:, 2]):.3f} on average,", end=" ")
        print(f"{gaps.max():.3f} in the worst bin (target {CALIBRATION})")
        print("  stated/kept (parts)", *(f"{said:.2f}/{seen:.2f} ({n:.0f})" for said, seen, n in table))
        print(
            f"  Brier score {brier(stated, noisy):.3f} (constant answer {brier(noisy.mean(), noisy):.3f})", flush=True
        )
        missed |= np.mean(accuracies) < target or gaps.max() > CALIBRATION
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
