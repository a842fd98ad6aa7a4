"""Draws docs/plots/race.png from the JSON lines that the yardstick's race prints, ours and the peers' stored ones.

python docs/scripts/race.py FILE ...
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

PARTS = {"pair": (21, 41), "batch": (21, 41), "choice": (41, 81), "bench": (21, 41), "measure": (20, 40)}
COLOURS = {"dialin": "#1552cf", "botorch": "#d9730d", "optuna": "#1a8a5a", "ladder": "#888888"}

regrets = defaultdict(list)
for file in sys.argv[1:]:
    for run in map(json.loads, Path(file).read_text().splitlines()):
        regrets[run["track"], run["contender"]].append([run["regret_half"], run["regret_full"]])

figure, axes = plt.subplots(1, len(PARTS), figsize=(11, 3.2), sharey=True, layout="constrained")
for axis, (track, parts) in zip(axes, PARTS.items(), strict=True):
    for name, colour in COLOURS.items():
        if runs := regrets[track, name]:
            axis.plot(parts, np.exp(np.log(np.maximum(runs, 0.01)).mean(axis=0)), "o-", color=colour, label=name)
    axis.set(title=track, xlabel="parts", xticks=parts, yscale="log", xmargin=0.15)
    axis.grid(axis="y", alpha=0.3)
axes[0].set_ylabel("regret, in standard deviations")
axes[0].set_yticks([0.02, 0.05, 0.1, 0.2, 0.5, 1], labels=["0.02", "0.05", "0.1", "0.2", "0.5", "1"])
axes[0].legend(frameon=False)
figure.savefig(Path(__file__).parents[1] / "plots" / "race.png", dpi=100)
