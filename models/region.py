"""The recipes that may be tried next: spread over the space, or close to promising ones."""

from dataclasses import dataclass, replace

import numpy as np

from dialin.models.job import Job
from dialin.models.settings import Floats
from dialin.models.space import Mask

_DIGITS = 9  # points that agree so far are one recipe: 0.1 * 3 and 0.3 differ beyond


def distinct(points: Floats, excluding: Floats | None = None) -> Floats:
    """The points in their order, without repeats and without any of `excluding`."""
    table = points if excluding is None else np.concatenate([excluding, points])
    rows = np.ascontiguousarray(np.round(table, _DIGITS) + 0.0).view(f"V{8 * table.shape[1]}")
    first = np.sort(np.unique(rows, return_index=True)[1])
    return table[first[first >= len(table) - len(points)]]


@dataclass(frozen=True)
class Region:
    """Takes and returns the model's points, and returns only allowed ones, under today's conditions."""

    job: Job
    working: Floats  # points known to work, from which the job's max_move is measured
    like: Floats | None = None  # a point whose shared settings all others must have

    def sharing(self, point: Floats) -> "Region":
        return replace(self, like=point)

    def _nearest(self, points: Floats) -> tuple[Floats, Mask]:
        """The nearest points on the steps, and which of them are allowed."""
        job, space = self.job, self.job.space
        settings = space.snap(job.settings_of(points))
        if self.like is not None:
            settings = np.where([name in space.shared for name in space.settings], self.like[: len(space)], settings)
        allowed = space.satisfied(settings)
        if job.max_move is not None:
            near = np.zeros(len(settings), bool)
            for origin in job.settings_of(self.working):
                near |= (space.categorical | (np.abs(settings - origin) <= job.max_move + 1e-9)).all(axis=1)
            allowed &= near
        return job.for_today(settings), allowed

    def holds(self, points: Floats) -> Mask:
        nearest, allowed = self._nearest(points)
        return np.asarray(allowed & np.isclose(nearest, points, rtol=0, atol=10**-_DIGITS).all(axis=1))

    def admit(self, points: Floats) -> Floats:
        """Those of the points that are allowed once they are on the steps."""
        points, allowed = self._nearest(points)
        return points[allowed]

    def scattered(self, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` points from all over the region."""
        job = self.job
        if job.space.constraints or job.space.count <= len(job.space.survey):
            points = job.for_today(rng.permutation(job.space.survey))
        else:
            points = rng.random((count, len(job.inputs)))
        if job.max_move is not None:
            origins = self.working[rng.integers(len(self.working), size=count)]
            steps = rng.uniform(-job.max_move, job.max_move, origins.shape)
            points = np.concatenate(
                [np.where(job.inputs.categorical, rng.random(origins.shape), origins + steps), points]
            )
            points = np.concatenate([points, self.working])
        if self.like is not None:
            points = np.concatenate([points, self.like[None]])
        if not len(found := self.admit(points)):
            raise ValueError("no recipe within max_move of one that works is within the limits")
        return found[:count]

    def around(self, centres: Floats, count: int, widths: tuple[float, float], rng: np.random.Generator) -> Floats:
        """Up to `count` steps from the centres, of every size between `widths`, in a few settings or in all."""
        space, categorical = self.job.space, self.job.inputs.categorical
        origins = centres[rng.integers(len(centres), size=count)]
        width = np.exp(rng.uniform(np.log(widths[0]), np.log(widths[1]), (count, 1)))
        order = rng.random(origins.shape)
        moved = order <= np.maximum(rng.uniform(0, 2, (count, 1)), order.min(axis=1, keepdims=True))
        # A step shorter than a setting's own would be rounded away, so now and then one is taken whole.
        coarse = np.array([1 / setting.count for setting in self.job.inputs.settings.values()])
        width = np.where(rng.random(origins.shape) < 0.25, np.maximum(width, coarse), width)
        points = origins + moved * np.where(categorical, 0, width * rng.standard_normal(origins.shape))
        redrawn = categorical & (rng.random(origins.shape) < min(0.3, 1 / len(space)))
        points, allowed = self._nearest(np.where(redrawn, rng.random(origins.shape), points))
        if allowed.mean() > 0.5 or not space.constraints:
            return points[allowed]
        # Where constraints leave a sliver, the difference between two allowed points runs along it.
        ends = self.job.for_today(space.survey[rng.integers(len(space.survey), size=2 * count)])
        along = origins + np.where(categorical, 0, 3 * width.min(axis=1, keepdims=True) * (ends[::2] - ends[1::2]))
        return np.concatenate([points[allowed], self.admit(along)])[:count]
