"""Draws the plots of docs/examples.md: python docs/scripts/examples.py [NAME ...]"""

import io
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "benchmarks"))

from talk_examples import SETTINGS, cos, cos_and_sin, kept, recipes, taught  # noqa: E402

from dialin.models import Optimiser, Real  # noqa: E402

X = np.linspace(-4.5, 4.5, 200)
BLUE, ORANGE, GREY = "#1f6fb4", "#d9730d", "#555555"


def hills(x):
    return np.cos(1.6 * (x - 2)) + 1.5 * np.exp(-((x - 2) ** 2) / 6)


def panels(rows, columns, **options):
    return plt.subplots(rows, columns, figsize=(9, 0.5 + 2.1 * rows), layout="constrained", **options)


def legend(figure, axes):
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    return figure


def draw_band(axes, band, row, truth, colour=BLUE):
    axes.plot(X, truth, "--", color=GREY, linewidth=1, label="truth")
    axes.plot(X, band.mean[row], color=colour, label="posterior mean")
    axes.fill_between(X, band.low[row], band.high[row], color=colour, alpha=0.2, linewidth=0, label="95% band")


def standard(values):
    return (values - values.mean(axis=-1, keepdims=True)) / values.std(axis=-1, keepdims=True)


def numbers():
    figure, grid = panels(2, 3, sharex=True, sharey=True)
    for row, noise in zip(grid, (0.0, 0.3), strict=True):
        rng, optimiser = (
            np.random.default_rng(0),
            Optimiser(SETTINGS, "measure", 1, inference="regression", acquisition="ei"),
        )
        made, values, waiting = [], [], [-3.5, -0.5, 4.0]
        for axes, count in zip(row, (3, 6, 12), strict=True):
            while len(made) < count:
                made.append(waiting.pop() if waiting else optimiser.ask()[0]["x"])
                values.append(rng.normal(hills(made[-1]), noise))
                optimiser.tell(recipes(made[-1:]), values={"quality": values[-1:]})
            draw_band(axes, optimiser.predict(recipes(X), "quality"), 0, hills(X))
            axes.plot(made, values, "k.", label="measured")
            axes.axvline(optimiser.ask()[0]["x"], color=ORANGE, label="next part")
            axes.set(title=f"{count} parts, " + (f"noise {noise}" if noise else "exact"), ylim=(-3, 3.5))
    return legend(figure, axes)


def pairs():
    figure, row = panels(1, 3, sharey=True)
    rng, optimiser = np.random.default_rng(0), Optimiser(SETTINGS, "best", 2, inference="skew", acquisition="ucb")
    made = []
    for axes, count in zip(row, (2, 6, 15), strict=True):
        while len(made) < count:
            options = optimiser.ask()
            made.append([option["x"] for option in options])
            optimiser.tell(options, chosen=[rng.normal(hills(np.array(made[-1])), 0.1).argmax()])
        draw_band(axes, optimiser.predict(recipes(X)), 0, standard(hills(X)))
        axes.plot(np.unique(made), np.full(len(np.unique(made)), -2.8), "k|", label="parts made")
        axes.axvline(optimiser.recommend()[0]["x"], color=ORANGE, label="recommended")
        axes.set(title=f"{count} pairs", ylim=(-3, 3.5))
    return legend(figure, axes)


def choices():
    figure, grid = panels(2, 4, sharex=True, sharey=True)
    truth = standard(cos_and_sin(X))
    for column, (count, size) in zip(grid.T, [(50, 3), (150, 3), (50, 5), (150, 5)], strict=True):
        band = taught(cos_and_sin, count, size, seed=0, criteria=2)[0].predict(recipes(X))
        first = int((band.mean @ truth[0]).argmax())  # criteria come in no order
        draw_band(column[0], band, first, truth[0])
        draw_band(column[1], band, 1 - first, truth[1])
        column[0].set(title=f"{count} questions of {size}")
    grid[0, 0].set(ylabel="cos 2x")
    grid[1, 0].set(ylabel="−sin 2x")
    return legend(figure, column[0])


def criteria():
    figure, row = panels(1, 5)
    for axes, (utility, count) in zip(
        row, [(cos, 30), (cos, 50), *((cos_and_sin, n) for n in (30, 50, 300))], strict=True
    ):
        optimiser = taught(utility, count, 3, seed=0)[0]
        for folds, shift, colour, label in [(None, -0.08, BLUE, "PSIS-LOO"), (10, 0.08, ORANGE, "10-fold")]:
            tried, totals, errors = np.transpose(
                [(s.criteria, s.total, s.standard_error) for s in optimiser.scores(folds)]
            )
            axes.errorbar(tried + shift, totals, errors, fmt="o", markersize=4, color=colour, label=label)
        title = f"{utility.__name__.replace('_', ' ')}, {count}\nchose {optimiser.criteria}"
        axes.set(title=title, xticks=[1, 2, 3, 4], xlim=(0.5, 4.5), xlabel="criteria")
    row[0].set(ylabel="log score")
    return legend(figure, axes)


def speed_and_finish(points):
    """Both are best along b = 0.3 + 0.4 a, where a trades one for the other."""
    a, b = np.transpose(points)
    return np.array([a, 1 - a**2]) - 4 * (b - 0.3 - 0.4 * a) ** 2


def trade_offs():
    figure, row = panels(1, 2, sharex=True, sharey=True)
    figure.set_figheight(3.4)
    a = np.linspace(0, 1, 50)
    for axes, question in zip(row, ("choice", "measure"), strict=True):
        rng, made = np.random.default_rng(0), set()
        optimiser = Optimiser({"a": Real(0, 1), "b": Real(0, 1)}, question, 5 if question == "choice" else 2, new=2)
        while len(made) < 30:
            options = optimiser.ask()
            points = [tuple(option.values()) for option in options]
            made.update(points)
            looks = rng.normal(speed_and_finish(points), 0.03)
            if question == "choice":
                optimiser.tell(options, chosen=np.flatnonzero(kept(looks)))
            else:
                optimiser.tell(options, values={"speed": looks[0], "finish": looks[1]})
        best = [tuple(recipe.values()) for recipe in optimiser.recommend(5)]
        axes.plot(a, 1 - a**2, "--", color=GREY, linewidth=1, label="true front")
        axes.plot(*speed_and_finish(list(made)), ".", color=BLUE, label="parts made")
        axes.plot(*speed_and_finish(best), "o", color=ORANGE, label="recommended")
        axes.set(
            title=f"{len(made)} parts, " + ("from choices" if question == "choice" else "measured"), xlabel="speed"
        )
    row[0].set(ylabel="finish")
    return legend(figure, axes)


PLOTS = {plot.__name__.replace("_", "-"): plot for plot in (numbers, pairs, choices, criteria, trade_offs)}

if __name__ == "__main__":
    plt.rcParams.update({"font.size": 9, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False})
    for name in sys.argv[1:] or PLOTS:
        PLOTS[name]().savefig(drawn := io.BytesIO(), dpi=100)
        Image.open(drawn).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(ROOT / f"docs/plots/{name}.png")
