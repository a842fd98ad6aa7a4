"""Laser powder bed fusion of a 10 mm cube. The trends are the textbook's; the numbers are made up.

Too little energy leaves tracks that do not overlap (lack of fusion), too much drills a vapour cavity that traps gas
(keyholing), and a fast track breaks into beads (balling). Thick layers and wide hatches are quick, but rough.
"""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.drivers.config import Recipe
from dialin.drivers.simulators.base import Columns, Floats, Process, SimulatedPart
from dialin.drivers.simulators.lpbf_picture import cross_section
from dialin.drivers.simulators.modbus import ModbusSimulator

_CRUMBLES = 14.0  # % of voids at which the cube does not hold together
_SWELLS = 5.0  # % of keyhole pores at which it swells into the recoater


class _Cube(NamedTuple):
    unfused: Floats  # % of the section
    keyholes: Floats  # % of the section
    roughness: Floats  # Ra, µm
    minutes: Floats


def _beyond(x: Floats, softness: float) -> Floats:
    return softness * np.logaddexp(0, x / softness)


def _cube(columns: Columns) -> _Cube:
    power, speed, hatch, layer = (
        np.maximum(columns[name].astype(float), 1e-3) for name in ("power", "speed", "hatch", "layer")
    )
    heat = (power / 280) / (speed / 1000) ** 0.6
    width, depth = 0.155 * heat**0.5, 0.115 * heat  # of the melt pool, mm
    gaps = _beyond(np.hypot(hatch / width, layer / depth) - 0.85, 0.04)
    keyholing = _beyond(heat - 1.15, 0.05)
    balling = _beyond(speed / 1000 - 1.45, 0.08)
    return _Cube(
        unfused=25 * np.tanh((9 * gaps + 12 * gaps**2 + 2 * balling) / 25),
        keyholes=0.04 + 8 * np.tanh(keyholing / 1.3),
        roughness=3.5 + 70 * layer + 14 * np.tanh(gaps) + 9 * np.tanh(keyholing) + 14 * np.tanh(balling),
        minutes=(1000 / (speed * hatch * layer) + 0.25 * 10 / layer) / 60,  # scanning, and its share of recoating
    )


def _criteria(cube: _Cube) -> Floats:
    density = 1 - np.log1p((cube.unfused + cube.keyholes) / 0.3) / np.log1p(25 / 0.3)
    return np.stack([density, 1 - np.log(cube.roughness / 5) / np.log(6), 1 - np.log(cube.minutes / 1.2) / 3], axis=-1)


def _fails(cube: _Cube) -> NDArray[np.bool_]:
    return (cube.unfused > _CRUMBLES) | (cube.keyholes > _SWELLS)


class PowderBed(Process):
    criteria = ("density", "finish", "speed")
    nominal: ClassVar[Recipe] = {"power": 200, "speed": 800, "hatch": 0.12, "layer": 0.04}

    def truth(self, columns: Columns) -> Floats:
        return _criteria(_cube(columns))

    def fails(self, columns: Columns) -> NDArray[np.bool_]:
        return _fails(_cube(columns))

    def make(self, recipe: Recipe, rng: np.random.Generator) -> SimulatedPart:
        scatter = np.exp(rng.normal(0, [0.1, 0.1, 0.03, 0.005]))
        cube = _Cube(*(mean * factor for mean, factor in zip(_cube(self.columns([recipe])), scatter, strict=True)))
        unfused, keyholes, roughness, minutes = (float(values[0]) for values in cube)
        failed = bool(_fails(cube)[0])
        return SimulatedPart(
            criteria=tuple(_criteria(cube)[0].tolist()),
            failed=failed,
            svg=cross_section(unfused, keyholes, roughness, minutes, failed, rng),
            measurements={"build_time": round(60 * minutes, 1), "density": round(100 - unfused - keyholes, 2)},
            seconds=min(1 + minutes / 4, 4),
        )


class PowderBedSimulator(ModbusSimulator):
    process = PowderBed()


SIMULATOR = PowderBedSimulator
