"""A CO2 laser cutting a 20 mm coupon from 3 mm plywood. The trends are a workshop's; the numbers are made up.

Too little energy leaves the coupon in the sheet, and just enough leaves splinters. More than that chars the edge, and
a slow hot cut without air catches fire. Several quick passes are cleaner than one slow one, but take longer.
"""

from collections import Counter, defaultdict
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.drivers.config import Recipe
from dialin.drivers.simulators.base import Columns, Floats, Process, SimulatedPart
from dialin.drivers.simulators.grbl_firmware import Grbl, Point, Segment
from dialin.drivers.simulators.laser_picture import coupon

_OUTLINE = 80  # mm
_FIRE = 3.4


class _Cut(NamedTuple):
    depth: Floats  # in sheet thicknesses
    char: Floats  # about 0 to 3
    seconds: Floats


def _cut(columns: Columns) -> _Cut:
    power, speed, passes = (np.maximum(columns[name].astype(float), 1e-3) for name in ("power", "speed", "passes"))
    air = columns["air"] == "on"
    light = np.tanh(power / 85) / np.tanh(1 / 0.85)  # a glass tube gives little more near its top current
    depth = light * (19 / speed) ** 0.85 * passes**0.8 * np.where(air, 1, 0.88)
    surplus = 0.1 * np.logaddexp(0, (depth - 1.05) / 0.1)
    char = (0.1 + 0.9 * surplus + 0.8 * (power / 100) ** 3 + 2.2 / speed) / passes**0.35 * np.where(air, 1, 1.7)
    return _Cut(depth, char, passes * (_OUTLINE / speed + 0.6))


def _splinters(cut: _Cut) -> Floats:
    return np.clip((1.22 - cut.depth) / 0.4, 0, 1) ** 2


def _criteria(cut: _Cut) -> Floats:
    uncut = 0.5 + 0.5 * np.tanh((0.97 - cut.depth) / 0.06)  # time saved on a coupon that stays in the sheet is no gain
    edge = 1.15 * np.exp(-cut.char / 1.3) * (1 - 0.8 * _splinters(cut))
    speed = (1 - np.log(cut.seconds / 4.5) / 2) * (1 - uncut)
    return np.stack([edge, speed], axis=-1)


def _fails(cut: _Cut) -> NDArray[np.bool_]:
    return (cut.depth < 1) | (cut.char > _FIRE)


class Plywood(Process):
    criteria = ("edge", "speed")
    nominal: ClassVar[Recipe] = {"power": 70, "speed": 10, "passes": 1, "air": "on"}

    def truth(self, columns: Columns) -> Floats:
        return _criteria(_cut(columns))

    def fails(self, columns: Columns) -> NDArray[np.bool_]:
        return _fails(_cut(columns))

    def make(self, recipe: Recipe, rng: np.random.Generator) -> SimulatedPart:
        scatter = np.exp(rng.normal(0, [0.025, 0.06, 0]))  # glue pockets and grain
        cut = _Cut(*(mean * factor for mean, factor in zip(_cut(self.columns([recipe])), scatter, strict=True)))
        depth, char, seconds = (float(values[0]) for values in cut)
        return SimulatedPart(
            criteria=tuple(_criteria(cut)[0].tolist()),
            failed=bool(_fails(cut)[0]),
            svg=coupon(depth, char, float(_splinters(cut)[0]), seconds, char > _FIRE, rng),
        )


class LaserSimulator(Grbl):
    process = Plywood()

    def finished(self, origin: Point) -> None:
        """Each place in the row that was burnt is a coupon, made with what its last cut really used."""
        size, gap = self.config.coupon.size[0], self.config.coupon.gap
        places: defaultdict[int, list[Segment]] = defaultdict(list)
        for segment in self.burnt:
            middle = (segment.start[0] + segment.end[0]) / 2
            places[int((middle - origin[0] + gap / 2) // (size + gap))].append(segment)
        for segments in places.values():
            last = segments[-1]
            used: Recipe = {
                "power": round(100 * last.power / self.setting(30), 6),
                "speed": round(last.feed / 60, 6),
                "passes": Counter(segments)[last],
                "air": "on" if last.air else "off",
            }
            self.make_next(used)


SIMULATOR = LaserSimulator
