"""An espresso machine and its grinder. The trends are a barista's; the numbers are made up.

A finer grind, hotter water and more of it extract more: too little is sour, too much is bitter. More water thins the
body. A fine, deep bed under high pressure channels, which muddies the cup, and at last chokes the machine.
Beans lose gas and aroma from the day of roasting, so the same recipe runs faster and tastes flatter.
"""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialin.drivers.config import Limits, Recipe
from dialin.drivers.simulators.base import Columns, Floats, Process, SimulatedPart
from dialin.drivers.simulators.mqtt import MqttSimulator

_CHOKES_S, _GUSHES_S = 62, 11
_RESTED_DAYS = 7


class _Bean(NamedTuple):
    solubility: float
    sweetness: float
    body: float
    clarity: float
    flavour: str


_BEANS = {
    "Brazil": _Bean(0.7, 0.88, 0.08, 0.8, "cocoa and hazelnut"),
    "Colombia": _Bean(0.0, 1.0, 0.02, 0.92, "caramel and red apple"),
    "Kenya": _Bean(-0.9, 0.93, -0.05, 1.0, "blackcurrant and grapefruit"),
}


class _Shot(NamedTuple):
    seconds: Floats
    off_balance: Floats  # % of extraction from the sweetest: sour below 0, bitter above
    criteria: Floats


def _shot(columns: Columns, puck: float = 1.0) -> _Shot:
    """`puck` is the luck of this shot's tamping, as a factor on its resistance."""
    grind, dose, drink, temperature, pressure = (
        np.maximum(columns[name].astype(float), 0.1) for name in ("grind", "dose", "yield", "temperature", "pressure")
    )
    beans = np.array([_BEANS.get(bean, _BEANS["Colombia"])[:4] for bean in columns["bean"].tolist()])
    solubility, sweet, heavy, clear = beans.reshape(-1, 4).T
    seconds = 28 * puck * (14 / grind) ** 1.3 * (dose / 18) ** 1.5 * (drink / 36) ** 0.7 * (9 / pressure) ** 0.4
    staleness = np.tanh((columns["bean_age"].astype(float) - _RESTED_DAYS) / 30)
    seconds = seconds * (1 - 0.25 * staleness)
    channelling = 1 / (1 + np.exp(-(3.5 * np.log(seconds / 42) + 0.6 * (pressure - 8.5))))
    off = 3.2 * np.log(seconds / 29) + 4.5 * np.log(drink / dose / 2.05) + 0.25 * (temperature - 93) + solubility
    strength = (20.5 + np.clip(off, -10, 6)) * dose / drink  # % dissolved solids
    scorched = 1 / (1 + np.exp(np.minimum(95.5 - temperature, 50)))
    sweetness = sweet * (1 - 0.5 * channelling) * (1 - 0.3 * scorched) / (1 + (off / 1.9) ** 2)
    body = heavy + (0.55 + 0.45 * np.tanh((strength - 9.5) / 3.5)) * np.tanh(seconds / 22)
    clarity = clear * (1 - 0.8 * channelling) * (0.6 - 0.4 * np.tanh((strength - 11) / 3)) / (1 + (off / 4) ** 2)
    aroma = 1 - 0.3 * np.maximum(staleness, 0)
    return _Shot(seconds, off, np.stack([aroma * sweetness, body, aroma * clarity], axis=-1))


def _fails(shot: _Shot) -> NDArray[np.bool_]:
    return (shot.seconds > _CHOKES_S) | (shot.seconds < _GUSHES_S)


def _word(value: float, edges: list[float], words: list[str]) -> str:
    return words[int(np.searchsorted(edges, value))]


def _notes(shot: _Shot, bean: str) -> str:
    if _fails(shot)[0]:
        return "It choked: a few tarry drops." if shot.seconds[0] > _CHOKES_S else "It gushed: pale, sour water."
    sweetness, body, clarity = shot.criteria[0]
    balance = _word(
        shot.off_balance[0],
        [-3, -1.6, -0.7, 0.7, 1.6, 3],
        ["Sharply sour", "Sour", "A little tart", "Balanced", "A little bitter", "Bitter", "Harshly bitter"],
    )
    sweet = _word(sweetness, [0.2, 0.4, 0.6, 0.8], ["no", "faint", "some", "good", "rich"])
    texture = _word(body, [0.25, 0.4, 0.55, 0.7, 0.85], ["Watery", "Thin", "Light", "Medium", "Full", "Syrupy"])
    focus = _word(clarity, [0.25, 0.4, 0.55, 0.7], ["Muddy", "Blurred", "Fairly clear", "Clear", "Vivid"])
    flavour = _BEANS.get(bean, _BEANS["Colombia"]).flavour
    return f"{balance}, with {sweet} sweetness. {texture} body. {focus} {flavour}."


class Espresso(Process):
    criteria = ("sweetness", "body", "clarity")
    nominal: ClassVar[Recipe] = {
        "grind": 16,
        "dose": 18,
        "yield": 36,
        "temperature": 93,
        "pressure": 9,
        "bean": "Colombia",
        "bean_age": _RESTED_DAYS,
    }

    def truth(self, columns: Columns) -> Floats:
        return _shot(columns).criteria

    def fails(self, columns: Columns) -> NDArray[np.bool_]:
        return _fails(_shot(columns))

    def make(self, recipe: Recipe, rng: np.random.Generator) -> SimulatedPart:
        shot = _shot(self.columns([recipe]), puck=rng.lognormal(0, 0.035))
        return SimulatedPart(
            criteria=tuple(shot.criteria[0].tolist()),
            failed=bool(_fails(shot)[0]),
            notes=_notes(shot, str(recipe["bean"])),
            measurements={
                "shot_time": round(float(shot.seconds[0]), 1),
                "shot_weight": round(float(recipe["yield"]) + rng.normal(0.2, 0.3), 1),
            },
            seconds=min(float(shot.seconds[0]) / 12, 4),
        )


class EspressoSimulator(MqttSimulator):
    process = Espresso()
    accepts: ClassVar[Mapping[str, Limits]] = {"temperature": Limits(20, 110), "yield": Limits(0, 500)}


SIMULATOR = EspressoSimulator
