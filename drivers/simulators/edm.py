"""Wire EDM of a slot in 6 mm aluminium. The trends are the textbook's; the numbers are made up.

Long, strong sparks cut fast and leave deep craters. Short ones wear the wire. Debris that the flushing does not clear
turns sparks into arcs, which burn the face and at last break the wire; too much flushing makes the wire chatter.
"""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.drivers.config import Recipe
from dialin.drivers.simulators.base import Columns, Floats, Process, SimulatedPart
from dialin.drivers.simulators.edm_picture import cut_face
from dialin.drivers.simulators.powercore_firmware import Powercore

_BREAKS = 0.55  # the share of arcs at which the wire breaks
_BAD_LUCK = 0.02  # the chance that it breaks anyway


class _Cut(NamedTuple):
    seconds: Floats
    roughness: Floats  # Ra, µm
    wear: Floats  # the share of the wire's diameter that is lost
    arcs: Floats  # the share of sparks
    chatter: Floats


def _cut(columns: Columns) -> _Cut:
    duty, hertz, volts, flushing = (
        np.maximum(columns[name].astype(float), 1e-3) for name in ("duty", "frequency", "voltage", "flushing")
    )
    on_time, strength = (duty / 6) / (hertz / 7500), volts / 80  # 1 is 8 µs
    load = duty / 6 * strength**1.5
    choked = load * (hertz / 7500) ** 0.5 / flushing**0.45 + 2.5 * np.maximum(0.95 - strength, 0)  # a narrow gap
    arcs = 0.5 + 0.5 * np.tanh((choked - 1.5) / 0.5)
    chatter = (flushing / 4) ** 3
    return _Cut(
        seconds=12 + 42 / (load * on_time**0.2 * (1 - 0.85 * arcs)),
        roughness=2.3 * on_time**0.5 * strength**1.2 + 5 * arcs + 1.3 * chatter,
        wear=0.06 * strength / on_time**0.7 + 0.5 * arcs,
        arcs=arcs,
        chatter=chatter,
    )


def _criteria(cut: _Cut) -> Floats:
    speed = 1 - np.log(cut.seconds / 40) / 1.7
    return np.stack([speed, 1 - np.log(cut.roughness / 1.5) / 1.7, 1 - np.log(cut.wear / 0.06) / 2.3], axis=-1)


class WireCut(Process):
    criteria = ("speed", "finish", "wire wear")
    nominal: ClassVar[Recipe] = {"duty": 10, "frequency": 10000, "voltage": 80, "flushing": 1}

    def truth(self, columns: Columns) -> Floats:
        return _criteria(_cut(columns))

    def fails(self, columns: Columns) -> NDArray[np.bool_]:
        return _cut(columns).arcs > _BREAKS

    def make(self, recipe: Recipe, rng: np.random.Generator) -> SimulatedPart:
        scatter = np.exp(rng.normal(0, [0.03, 0.04, 0.05, 0.08, 0.05]))
        cut = _Cut(*(mean * factor for mean, factor in zip(_cut(self.columns([recipe])), scatter, strict=True)))
        seconds, roughness, wear, arcs, chatter = (float(values[0]) for values in cut)
        failed = arcs > _BREAKS or rng.random() < _BAD_LUCK
        return SimulatedPart(
            criteria=tuple(_criteria(cut)[0].tolist()),
            failed=failed,
            svg=cut_face(roughness, wear, arcs, chatter, round(seconds), failed, rng),
            measurements={
                "cut_time": round(min(seconds, 600)),
                "current": round(float(recipe["voltage"]) * 0.3 * (1 + 0.4 * arcs), 2),
                "good_sparks": round(92 * max(1 - arcs, 0)),
            },
        )


class EdmSimulator(Powercore):
    process = WireCut()

    def cut(self, settings: Recipe) -> SimulatedPart:
        return self.make_next(settings)


SIMULATOR = EdmSimulator
