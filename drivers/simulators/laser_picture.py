"""Draws a plywood coupon from below, where smoke and splinters show, and one of its edges."""

import numpy as np

from dialin.drivers.simulators.base import Floats
from dialin.drivers.simulators.drawing import blend, failure, picture, polygon, time_bar

_LEFT, _TOP, _SIDE = 84, 24, 232
_WOOD, _BACKGROUND = "#ecd3a5", "#1c232b"
_BROWNS = (226, 182, 116), (158, 102, 46), (78, 44, 20), (30, 20, 14), (12, 10, 9)
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * _SIDE + [_LEFT, _TOP]


def coupon(depth: float, char: float, splinters: float, seconds: float, fire: bool, rng: np.random.Generator) -> str:
    """`depth` is in sheet thicknesses, `char` runs from 0 to about 3, and `splinters` from 0 to 1."""
    title = "Plywood coupon from below, and its edge"
    if depth < 1:
        return picture(title, _BACKGROUND, _uncut(depth, rng), _edge(depth, char, rng), failure("Not cut through"))
    outline = polygon(
        _around(np.linspace(0, 4, 120, endpoint=False)) + rng.normal(0, 0.15 + 0.45 * min(char, 4), (120, 2))
    )
    smoke = 3 + 24 * min(char, 4)
    face = (
        f'<clipPath id="coupon"><path d="{outline}"/></clipPath>'
        '<filter id="smoke" x="-30%" y="-30%" width="160%" height="160%">'
        f'<feTurbulence baseFrequency=".025" numOctaves="2" seed="{rng.integers(999)}"/>'
        f'<feDisplacementMap in="SourceGraphic" scale="{smoke * 0.9:.0f}" xChannelSelector="R" yChannelSelector="G"/>'
        f'<feGaussianBlur stdDeviation="{1 + smoke / 7:.1f}"/></filter>'
        f'<g clip-path="url(#coupon)">{_sheet(rng)}<g fill="none" stroke="{blend(0.2 + char / 4.5, *_BROWNS)}">'
        f'<path d="{outline}" stroke-width="{smoke:.0f}" opacity=".85" filter="url(#smoke)"/>'
        f'<path d="{outline}" stroke-width="{2 + 5 * min(char, 4):.1f}"/></g></g>'
    )
    caption = failure("Caught fire") if fire else time_bar(seconds / 25, f"{seconds:.1f} s")
    return picture(title, _BACKGROUND, face, _splinters(splinters, rng), _edge(depth, char, rng), caption)


def _around(places: Floats) -> Floats:
    """Points on the outline, which runs from 0 to 4."""
    return np.column_stack([np.interp(places, range(5), _CORNERS[:, axis]) for axis in (0, 1)])


def _sheet(rng: np.random.Generator) -> str:
    grain = "".join(
        f'<path d="M44 {y:.0f}q80 {rng.normal(0, 5):.0f} 156 0t156 0" stroke-width="{rng.uniform(0.6, 3):.1f}"/>'
        for y in rng.uniform(20, 260, 26)
    )
    return (
        f'<rect x="44" y="10" width="312" height="260" fill="{_WOOD}"/>'
        f'<g fill="none" stroke="#b98f52" stroke-opacity=".22">{grain}</g>'
    )


def _uncut(depth: float, rng: np.random.Generator) -> str:
    through = max(depth - 0.7, 0) / 0.3
    dashes = " ".join(
        f"{rng.uniform(1, 2 + 26 * through):.0f} {rng.uniform(5, 60 - 45 * through):.0f}" for _ in range(9)
    )
    line = (
        f'<path d="{polygon(_CORNERS)}" fill="none" stroke="#4e2c14" stroke-width="2.5" stroke-dasharray="{dashes}"/>'
    )
    return _sheet(rng) + (line if through else "")


def _splinters(amount: float, rng: np.random.Generator) -> str:
    shapes = []
    for place in rng.uniform(0, 4, round(70 * amount)):
        base = _around(place + np.array([-0.02, 0.02]) * rng.uniform(0.5, 1.8))
        outward = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)][int(place)])
        tip = base.mean(axis=0) + outward * rng.uniform(5, 18) + rng.normal(0, 3, 2)
        shapes.append(polygon(np.array([base[0] - 5 * outward, tip, base[1] - 5 * outward])))
    return f'<path d="{"".join(shapes)}" fill="#fbeccb"/>'


def _edge(depth: float, char: float, rng: np.random.Generator) -> str:
    """Three plies, darkened as far down as the beam reached."""
    cut = 46 * min(depth, 1)
    lines = "".join(
        f"M{x:.0f} 288l{rng.normal(-2, 1):.0f} {cut:.0f}" for x in rng.uniform(_LEFT + 5, _LEFT + _SIDE, 60)
    )
    return (
        f'<rect x="{_LEFT}" y="288" width="{_SIDE}" height="46" fill="{_WOOD}" stroke="#8792a0"/>'
        f'<rect x="{_LEFT}" y="288" width="{_SIDE}" height="{cut:.0f}" fill="{blend(char / 2.6, *_BROWNS)}"/>'
        f'<rect x="{_LEFT}" y="303" width="{_SIDE}" height="16" opacity=".16"/>'
        f'<path d="{lines}" stroke="#000" stroke-opacity=".14"/>'
    )
