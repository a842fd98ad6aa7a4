"""The model's beliefs as answers to an engineer's questions."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dialin.models import search
from dialin.models.acquisition import LEAST_SPREAD, gated, standard_utilities, standardised, worth
from dialin.models.beliefs import Beliefs
from dialin.models.job import Job
from dialin.models.posterior import Posterior
from dialin.models.region import Region
from dialin.models.settings import Floats, Value

WORTHWHILE = 0.3  # in standard deviations of utility: a gain that an operator would see nearly every time
_ODDS = 0.5  # with one objective, the draws overstate the odds of a gain by this much, as measured; with several, not
_STILL_PASSES = 0.75
_ANCHORS = 48
_CHUNK = 200


class Band(NamedTuple):
    """Means and 95% credible limits, each (criteria, recipes)."""

    mean: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Landscape:
    """Over two settings: the values along each, and (len(y), len(x)) arrays."""

    x: list[Value]
    y: list[Value]
    worth: Floats
    spread: Floats
    acceptable: Floats  # 0 where a constraint forbids the recipe


@dataclass(frozen=True)
class Outlook:
    chance_of_gain: float  # that some recipe is better than the recommendation by a worthwhile amount
    stop: bool


def draws_at(posterior: Posterior, x: Floats, reference: Floats, rng: np.random.Generator) -> Iterator[list[Floats]]:
    """For each chunk of x, joint (draws, criteria, n) draws at the reference points and at the chunk."""
    for chunk in np.array_split(x, -(-len(x) // _CHUNK)):
        yield np.split(posterior.draw(np.concatenate([reference, chunk]), 1000, rng), [len(reference)], axis=2)


def plain_draws(posterior: Posterior, x: Floats, rng: np.random.Generator) -> Floats:
    return np.concatenate([f for _, f in draws_at(posterior, x, x[:0], rng)], axis=2)


def standard_draws(job: Job, posterior: Posterior, x: Floats, rng: np.random.Generator) -> Floats:
    return np.concatenate([standardised(*pair) for pair in draws_at(posterior, x, job.typical, rng)], axis=2)


def _doubt(beliefs: Beliefs, x: Floats, made: Floats, rng: np.random.Generator) -> Floats:
    """The standard deviation of the objectives and gates, beside the parts made: those are what is known."""
    posterior = beliefs.main.beside([gate.posterior for gate in beliefs.gates]).thinned(5)
    anchors = made[rng.permutation(len(made))[:_ANCHORS]] if len(made) else x[:1]
    leads = [f - known.mean(axis=2, keepdims=True) for known, f in draws_at(posterior, x, anchors, rng)]
    doubt: Floats = np.sqrt(np.concatenate([lead.var(axis=0).mean(axis=0) for lead in leads]))
    return doubt


def band(draws: Floats) -> Band:
    return Band(draws.mean(axis=0), *np.quantile(draws, [0.025, 0.975], axis=0))


def _standard_means(job: Job, posterior: Posterior, x: Floats) -> Floats:
    """(criteria, n) in standard deviations above the average recipe."""
    unit = posterior.thinned(5).draw(job.typical, 40, np.random.default_rng(0)).std(axis=2).mean(axis=0)
    means, typical = np.split(posterior.mean(np.concatenate([x, job.typical])), [len(x)], axis=1)
    return np.asarray((means - typical.mean(axis=1, keepdims=True)) / np.maximum(unit, LEAST_SPREAD)[:, None])


def merit(job: Job, posterior: Posterior, x: Floats) -> Floats:
    """The mean of the objectives, above that of the average recipe."""
    merits: Floats = _standard_means(job, posterior, x).mean(axis=0)
    return merits


def importance(job: Job, beliefs: Beliefs, rng: np.random.Generator) -> dict[str, float]:
    """Each setting's share of the total effects on the expected objectives and gates (Jansen 1999)."""
    a, b = (job.for_today(job.space.snap(rng.random((400, len(job.space))))) for _ in range(2))
    posterior = beliefs.main.beside([gate.posterior for gate in beliefs.gates]).thinned(5)
    before = posterior.mean(a)
    swapped = (np.where(np.arange(a.shape[1]) == column, b, a) for column in range(len(job.space)))
    effects = np.array([((posterior.mean(x) - before) ** 2).mean() + 1e-12 for x in swapped])
    return dict(zip(job.space.settings, (effects / effects.sum()).tolist(), strict=True))


def _along(job: Job, name: str, count: int) -> tuple[int, Floats]:
    """The setting's column, and up to `count` allowed values of it, as units."""
    if name not in job.space.settings:
        raise ValueError(f"unknown setting {name!r}; the settings are {', '.join(job.space.settings)}")
    setting, column = job.space.settings[name], list(job.space.settings).index(name)
    if setting.count <= count:
        return column, setting.to_unit(np.array([setting.read(value, name) for value in setting.values()]))
    return column, np.unique(setting.to_unit(setting.from_unit(np.linspace(0, 1, count))))


def _values(job: Job, x: Floats, name: str) -> list[Value]:
    return [recipe[name] for recipe in job.space.decode(job.settings_of(x))]


def window(job: Job, beliefs: Beliefs, point: Floats) -> dict[str, tuple[Value, Value]]:
    """How far each numeric setting can move by itself while parts still pass or, with no gate, are about as good."""
    ordered = itertools.compress(job.space.settings, ~job.space.categorical)
    lines = {name: _line_through(job, point, name) for name in ordered}
    x = np.concatenate([point[None], *(line for line, _ in lines.values())])
    chance = beliefs.chance_acceptable(x)
    fine = (chance >= min(_STILL_PASSES, 0.9 * chance[0])) & job.space.satisfied(job.settings_of(x))
    if not beliefs.gates:
        means = _standard_means(job, beliefs.main, x)
        fine &= (means > means[:, :1] - WORTHWHILE).all(axis=0)
    windows, first = {}, 1
    for name, (line, here) in lines.items():
        stops = np.concatenate([[-1], np.flatnonzero(~fine[first : first + len(line)]), [len(line)]])
        low, high = _values(job, line[[stops[stops < here].max() + 1, stops[stops > here].min() - 1]], name)
        windows[name], first = (low, high), first + len(line)
    return windows


def _line_through(job: Job, point: Floats, name: str) -> tuple[Floats, int]:
    """Points that differ from this one in that setting alone, in order, and its own place among them."""
    column, units = _along(job, name, 101)
    units = np.union1d(units, point[column])
    line = np.tile(point, (len(units), 1))
    line[:, column] = units
    return line, int(np.searchsorted(units, point[column]))


def landscape(
    job: Job, beliefs: Beliefs, made: Floats, point: Floats, names: tuple[str, str], size: int, rng: np.random.Generator
) -> Landscape:
    if names[0] == names[1]:
        raise ValueError(f"a landscape needs two different settings, not {names[0]!r} twice")
    (across, xs), (up, ys) = (_along(job, name, size) for name in names)
    grid = np.tile(point, (len(ys), len(xs), 1))
    grid[:, :, across], grid[:, :, up] = xs, ys[:, None]
    x = grid.reshape(-1, len(point))
    spread = _doubt(beliefs, x, made, rng)
    acceptable = beliefs.chance_acceptable(x) * job.space.satisfied(job.settings_of(x))
    tables = (table.reshape(grid.shape[:2]) for table in (merit(job, beliefs.main, x), spread, acceptable))
    return Landscape(_values(job, grid[0], names[0]), _values(job, grid[:, 0], names[1]), *tables)


def chance_of_gain(
    region: Region, beliefs: Beliefs, made: Floats, recommended: Floats, rng: np.random.Generator
) -> float:
    x = np.concatenate([recommended, search.shortlist(region, beliefs, made, recommended, 250, rng)])
    worths = gated(worth(standard_utilities(beliefs, region.job.typical, x, 1000, rng), rng), beliefs, x, rng)
    worths[:, len(recommended) :][:, beliefs.chance_made(x[len(recommended) :]) < 0.5] = -np.inf
    gains = worths.max(axis=1) - worths[:, : len(recommended)].max(axis=1)
    chance = float((gains > WORTHWHILE).mean())
    odds = _ODDS ** sum(weight for weight, posterior in beliefs.hedge if posterior.criteria == 1)
    return float(odds * chance / (1 - chance + odds * chance))
