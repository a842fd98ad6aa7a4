"""The geometry of the report's plots, which its page draws as SVG."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dialin.controller.api.schemas import Map, MapAxis, Progress
from dialin.models.settings import Value

_TICKS = 5
_FAILING = 0.5  # chance of being acceptable, below which a map is hatched
_BLUES = ((244, 248, 255), (62, 124, 232))
_AMBERS = ((255, 251, 240), (214, 146, 36))


class Tick(NamedTuple):
    at: float
    text: Value


class Mark(NamedTuple):
    x: float
    y: float
    text: str
    failed: bool = False


class Tile(NamedTuple):
    x: float
    y: float
    worth: str  # colours
    spread: str
    failing: bool


@dataclass(frozen=True)
class ProgressPlot:
    """Places here and in a map are in per cent of the plotting area, from its top left."""

    marks: list[Mark]
    best: str  # the points of a polyline
    start: float | None
    ticks: list[Tick]


@dataclass(frozen=True)
class MapPlot:
    x: MapAxis
    y: MapAxis
    tiles: list[Tile]
    marks: list[Mark]
    recommended: Mark
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def _share(value: float, ends: tuple[float, float]) -> float:
    low, high = ends
    return (value - low) / (high - low) if high > low else 0.5


def progress_plot(progress: Progress) -> ProgressPlot | None:
    merits = [point.merit for point in progress.points if point.merit is not None]
    if not merits:
        return None
    levels = merits if progress.start is None else [*merits, progress.start]
    ends, count = (min(levels), max(levels)), len(progress.points)

    def across(number: float) -> float:
        return round(100 * (number - 0.5) / count, 2)

    def down(merit: float | None) -> float:
        return 96 if merit is None else round(87 - 81 * _share(merit, ends), 2)

    marks, corners = [], list[tuple[float, float]]()
    for number, point in enumerate(progress.points, 1):
        marks.append(Mark(across(number), down(point.merit), point.code, point.merit is None))
        if point.best is not None and (not corners or down(point.best) != corners[-1][1]):
            corners += [*((across(number), y) for _, y in corners[-1:]), (across(number), down(point.best))]
    corners += [(100, y) for _, y in corners[-1:]]
    step = next(s * 10**power for power in range(9) for s in (1, 2, 5) if s * 10**power * 2 * _TICKS >= count)
    return ProgressPlot(
        marks,
        " ".join(f"{x},{y}" for x, y in corners),
        None if progress.start is None else down(progress.start),
        [Tick(across(number), number) for number in range(step, count + 1, step)],
    )


def _place(axis: MapAxis, value: Value) -> float | None:
    """Each value of an axis has a tile of equal width. None: off the map."""
    if value in axis.values:
        index = float(axis.values.index(value))
    else:
        numbers = [number for number in axis.values if not isinstance(number, str)]
        if isinstance(value, str) or not numbers or not numbers[0] < value < numbers[-1]:
            return None
        above = bisect_left(numbers, value)
        index = above - 1 + _share(value, (numbers[above - 1], numbers[above]))
    return round(100 * (index + 0.5) / len(axis.values), 2)


def _ticks(axis: MapAxis) -> list[Tick]:
    every = math.ceil(len(axis.values) / (_TICKS + 1))
    return [
        Tick(_place(axis, value) or 0, value if isinstance(value, str) else float(f"{value:.4g}"))
        for value in axis.values[::every]
    ]


def _colours(grid: Sequence[Sequence[float | None]], scale: Sequence[Sequence[int]], *also: float) -> list[list[str]]:
    """The scale spans the grid's values, and any that are `also` given."""
    known = [*also, *(value for row in grid for value in row if value is not None)]
    ends = (min(known, default=0), max(known, default=0))

    def colour(value: float | None) -> str:
        if value is None:
            return ""
        channels = (round(pale + (deep - pale) * _share(value, ends)) for pale, deep in zip(*scale, strict=True))
        return "#" + bytes(channels).hex()

    return [list(map(colour, row)) for row in grid]


def map_plot(landscape: Map) -> MapPlot:
    x, y = landscape.x, landscape.y
    worth, spread = _colours(landscape.worth, _BLUES), _colours(landscape.spread, _AMBERS, 0)
    tiles = [
        Tile(i, len(y.values) - 1 - j, worth[j][i], spread[j][i], chance < _FAILING)
        for j, row in enumerate(landscape.acceptable)
        for i, chance in enumerate(row)
        if chance is not None
    ]
    places = ((_place(x, point.x), _place(y, point.y), point) for point in landscape.points)
    marks = [Mark(across, 100 - up, point.code, point.failed) for across, up, point in places if across and up]
    around = {setting.name: setting.value for setting in landscape.around}
    recommended = Mark(_place(x, around[x.name]) or 0, 100 - (_place(y, around[y.name]) or 0), "Recommended")
    return MapPlot(x, y, tiles, marks, recommended, _ticks(x), [Tick(100 - at, text) for at, text in _ticks(y)])
