"""The benchmark's problems: a landscape, the settings that an optimiser sees, and regret."""

import zlib
from functools import cached_property

import landscapes
import numpy as np

from dialin.models import Categorical, Integer, Real, Space


class Problem:
    """Utilities are in standard deviations over the allowed recipes."""

    def __init__(self, name, space, utility):
        self.name, self.space, self._utility = name, space, utility
        self._rng = np.random.default_rng(0)
        self._sample = space.snap(self._rng.random((8000, len(space))))
        raw = utility(self._sample).reshape(len(self._sample), -1)
        self._centre, self._scale = raw.mean(0), raw.std(0)
        self._ideal = (raw.max(0) - self._centre) / self._scale
        self.criteria = raw.shape[1]
        self._tastes = self.criteria * self._rng.dirichlet(np.ones(self.criteria), 1 if self.criteria == 1 else 16)

    def at(self, points):
        return (self._utility(points).reshape(len(points), -1) - self._centre) / self._scale

    def __call__(self, recipes):
        return self.at(self.space.encode(recipes))

    def _worth(self, points):
        return ((self.at(points) - self._ideal)[:, None] * self._tastes).min(2)

    @cached_property
    def _best(self):
        """For each taste, by an evolution strategy from the best of the sample."""
        pool = self._sample
        for width in np.geomspace(0.2, 0.002, 40):
            elite = pool[np.argsort(-self._worth(pool), axis=0)[: max(40 // len(self._tastes), 5)].ravel()]
            steps = width * self._rng.standard_normal((12 * len(elite), len(self.space)))
            pool = np.concatenate([elite, self.space.snap(np.repeat(elite, 12, axis=0) + steps)])
        return self._worth(pool).max(0)

    def shortfalls(self, recipes):
        """For each taste, what an operator loses who takes their favourite of the recipes."""
        return self._best - self._worth(self.space.encode(recipes)).max(0)

    def regret(self, recipes):
        return float(self.shortfalls(recipes).mean())


def _smooth(family, dim):
    return lambda rng: (Space({f"x{i}": Real(0, 1) for i in range(dim)}), family(rng, dim))


def _stepped(family):
    """Steps, a whole number, and a category that shifts both the optimum and its height."""

    def draw(rng):
        settings = {
            "a": Real(0, 1, step=0.05),
            "b": Real(0, 1, step=0.1),
            "c": Integer(1, 6),
            "d": Categorical([*"PQRS"]),
        }
        shifts, heights, base = rng.normal(0, 0.1, (4, 3)), rng.normal(0, 0.15, 4), family(rng, 3)

        def utility(x):
            category = (4 * x[:, 3]).astype(int)
            return base(x[:, :3] + shifts[category]) + heights[category]

        return Space(settings), utility

    return draw


def _machine(name, several):
    """A simulated machine's true criteria, or their sum, over its profile's settings."""

    def draw(rng):
        from dialin.controller.profiles.loading import load, shipped
        from dialin.drivers.simulators.registry import create_simulator

        profile = load(shipped()[name])
        process, space = create_simulator(profile.simulator, profile.machine).process, Space(profile.job.space.settings)

        def criteria(x):
            return process.truth({key: np.full(len(x), v) for key, v in process.nominal.items()} | space.columns(x))

        spread = criteria(space.survey).std(0)
        return space, criteria if several else lambda x: (criteria(x) / spread).sum(1)

    return draw


MACHINES = ["lpbf", "laser", "fdm", "edm", "coffee"]

# Defaults are tuned on "tune", and only confirmed on the others.
ONE_CRITERION = {
    "tune": {
        "hills3": _smooth(landscapes.hills, 3),
        "hills6": _smooth(landscapes.hills, 6),
        "cone7": _smooth(landscapes.cone, 7),
        "ridge4": _smooth(landscapes.ridge, 4),
        "cliff3": _smooth(landscapes.cliff, 3),
        "face5": _smooth(landscapes.face, 5),
        "few12": _smooth(landscapes.few_matter, 12),
        "rolling4": _smooth(landscapes.rolling, 4),
        "tolerances5": _smooth(landscapes.tolerances, 5),
        "wells4": _smooth(landscapes.two_wells, 4),
    },
    "confirm": {
        "ridge2": _smooth(landscapes.ridge, 2),
        "plateau5": _smooth(landscapes.plateau, 5),
        "ripples4": _smooth(landscapes.ripples, 4),
        "weakest6": _smooth(landscapes.weakest_link, 6),
        "cone10": _smooth(landscapes.cone, 10),
        "stepped4": _stepped(landscapes.cone),
    },
    "machines": {name: _machine(name, several=False) for name in MACHINES},
}
SEVERAL_CRITERIA = {
    "tune": {
        "rivals2x3": _smooth(landscapes.rivals(2), 3),
        "rivals3x6": _smooth(landscapes.rivals(3), 6),
        "ridge-speed5": _smooth(landscapes.against_speed(landscapes.ridge), 5),
        "hills-speed2": _smooth(landscapes.against_speed(landscapes.hills), 2),
        "shares3x4": _smooth(landscapes.shares(3), 4),
    },
    "confirm": {
        "rivals2x8": _smooth(landscapes.rivals(2), 8),
        "cliff-speed3": _smooth(landscapes.against_speed(landscapes.cliff), 3),
        "shares2x5": _smooth(landscapes.shares(2), 5),
    },
    "machines": {name: _machine(name, several=True) for name in MACHINES},
}


def problems(several, part, seed):
    for name, draw in (SEVERAL_CRITERIA if several else ONE_CRITERION)[part].items():
        yield Problem(name, *draw(np.random.default_rng([seed, zlib.crc32(name.encode())])))
