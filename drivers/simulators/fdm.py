"""A filament printer making two thin towers in PETG. The trends are a workshop's; the numbers are made up.

A hot nozzle and too little retraction leave strings between the towers. A cold nozzle, high speed, low flow, much fan
or much retraction starve the walls until they crack. High flow, heat without fan, and speed make them lumpy.
"""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.drivers.config import Recipe
from dialin.drivers.simulators.base import Columns, Floats, Process, SimulatedPart
from dialin.drivers.simulators.fdm_picture import towers
from dialin.drivers.simulators.marlin_firmware import Marlin

_SNAPS, _SLUMPS = 1.0, 1.5
_NAMES = {"M104": "nozzle", "M140": "bed", "M220": "speed", "M221": "flow", "M207": "retraction"}
_NAMES |= {"M900": "advance", "M204": "acceleration"}


class _Print(NamedTuple):
    strings: Floats  # each flaw from 0, and plain to see at 0.5
    gaps: Floats
    lumps: Floats
    minutes: Floats


def _above(x: Floats) -> Floats:
    return 0.15 * np.logaddexp(0, x / 0.15)


def _print(columns: Columns) -> _Print:
    nozzle, speed, flow, retraction, fan = (
        columns[name].astype(float) for name in ("nozzle", "speed", "flow", "retraction", "fan")
    )
    heat, pace, fan = (nozzle - 235) / 20, np.maximum(speed, 1) / 100, fan / 100
    starved = _above(0.9 * (pace - 1.35) - 0.65 * heat + 0.35 * (fan - 0.5)) + 0.7 * _above((retraction - 5.2) / 2)
    return _Print(
        strings=np.minimum(0.75 * np.exp(0.55 * heat - 0.62 * (retraction - 2.5)) / pace**0.4, 3),
        gaps=starved + 0.8 * _above((95 - flow) / 10),
        lumps=0.7 * _above((flow - 97) / 10) + 0.6 * _above(0.6 * heat + 1.3 * (0.55 - fan)) + 0.1 * pace**2,
        minutes=1.5 + 6.5 / pace + 0.12 * retraction,
    )


def _criteria(part: _Print) -> Floats:
    finish = 1.2 * np.exp(-(0.8 * part.strings + part.lumps))
    whole = np.exp(-1.6 * part.gaps)
    return np.stack([finish * whole**0.5, (1 - np.log(part.minutes / 5) / 1.3) * whole], axis=-1)


def _fails(part: _Print) -> NDArray[np.bool_]:
    return (part.gaps > _SNAPS) | (part.lumps > _SLUMPS)


class Towers(Process):
    criteria = ("finish", "sound and quick")
    nominal: ClassVar[Recipe] = {"nozzle": 240, "speed": 100, "flow": 100, "retraction": 3.0, "fan": 40}

    def truth(self, columns: Columns) -> Floats:
        return _criteria(_print(columns))

    def fails(self, columns: Columns) -> NDArray[np.bool_]:
        return _fails(_print(columns))

    def make(self, recipe: Recipe, rng: np.random.Generator) -> SimulatedPart:
        scatter = np.exp(rng.normal(0, [0.12, 0.07, 0.07, 0.003]))
        part = _Print(*(mean * factor for mean, factor in zip(_print(self.columns([recipe])), scatter, strict=True)))
        strings, gaps, lumps, minutes = (float(values[0]) for values in part)
        failed = bool(_fails(part)[0])
        return SimulatedPart(
            criteria=tuple(_criteria(part)[0].tolist()),
            failed=failed,
            svg=towers(strings, gaps, lumps, minutes, failed, rng),
            measurements={"print_time": round(60 * minutes)},
        )


class FilamentSimulator(Marlin):
    process = Towers()

    def finished(self, used: dict[str, float]) -> float:
        recipe = {name: used[code] for code, name in _NAMES.items()} | {"fan": round(used["M106"] / 2.55)}
        return self.make_next(recipe).measurements["print_time"]


SIMULATOR = FilamentSimulator
