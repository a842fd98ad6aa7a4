"""Draws the face of a wire cut under a loupe, and the used wire below it."""

import numpy as np

from dialin.drivers.simulators.drawing import failure, picture, polygon, time_bar

_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 22, 312, 226
_BACKGROUND = "#171c22"
_WIRE_Y, _WIRE_RADIUS = 300, 22
_SHADING = (
    '<linearGradient id="brass" x2="0" y2="1"><stop stop-color="#8a6a1f"/><stop offset=".35" stop-color="#f6dd8a"/>'
    '<stop offset="1" stop-color="#6e5214"/></linearGradient>'
    '<radialGradient id="burn"><stop offset=".3" stop-color="#17110c"/>'
    '<stop offset=".6" stop-color="#5a3a1a" stop-opacity=".7"/><stop offset="1" stop-color="#5a3a1a" stop-opacity="0"/>'
    "</radialGradient>"
)


def cut_face(
    roughness: float, wear: float, arcs: float, chatter: float, seconds: int, broke: bool, rng: np.random.Generator
) -> str:
    """`roughness` is Ra in µm. `wear`, `arcs` and `chatter` run from 0 to about 1."""
    width = round(_WIDTH * rng.uniform(0.3, 0.6)) if broke else _WIDTH
    return picture(
        "Face of a wire cut, and the used wire",
        _BACKGROUND,
        _SHADING,
        f'<rect x="{_LEFT}" y="{_TOP}" width="{_WIDTH}" height="{_HEIGHT}" fill="#333c46"/>',
        f'<svg x="{_LEFT}" y="{_TOP}" width="{width}" height="{_HEIGHT}">',
        _craters(min(roughness, 9), rng),
        _marks(arcs, chatter, rng),
        "</svg>",
        _wire(wear, broke, rng),
        failure("Wire broke") if broke else time_bar(seconds / 200, f"{seconds} s"),
    )


def _craters(roughness: float, rng: np.random.Generator) -> str:
    return (
        '<filter id="craters" x="0" y="0" width="1" height="1">'
        f'<feTurbulence type="turbulence" baseFrequency="{0.3 / roughness**1.15:.3f}" seed="{rng.integers(999)}"/>'
        f'<feDiffuseLighting surfaceScale="{0.2 * roughness**2.1:.2f}" lighting-color="#d5dce4" diffuseConstant="1.1">'
        '<feDistantLight azimuth="235" elevation="50"/></feDiffuseLighting></filter>'
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="#c3cad1" filter="url(#craters)"/>'
    )


def _marks(arcs: float, chatter: float, rng: np.random.Generator) -> str:
    burns = "".join(
        f'<ellipse cx="{x:.0f}" cy="{y:.0f}" rx="{size:.0f}" ry="{size * 1.6:.0f}"/>'
        for x, y, size in rng.uniform((6, 6, 5), (_WIDTH - 6, _HEIGHT - 6, 9 + 14 * arcs), (round(45 * arcs), 3))
    )
    grooves = "".join(f"M{x + rng.normal(0, 2):.0f} 0v{_HEIGHT}" for x in range(10, _WIDTH, 24))
    return (
        f'<path d="{grooves}" stroke="#1b2027" stroke-width="6" opacity="{0.4 * min(chatter, 1.5):.2f}"/>'
        f'<g fill="url(#burn)">{burns}</g>'
    )


def _wire(wear: float, broke: bool, rng: np.random.Generator) -> str:
    """Its ends are as new, and the middle has been eaten away. The wear is exaggerated."""
    along = np.linspace(0, 1, 60)
    worn = np.clip(np.minimum(along, 1 - along) * 9 - 0.8, 0, 1) * np.tanh(2.6 * wear)
    radii = _WIRE_RADIUS * np.maximum(1 - worn * rng.normal(1, 0.12, (2, 60)), 0.05)
    x = _LEFT + _WIDTH * along
    outline = np.vstack([np.column_stack([x, _WIRE_Y - radii[0]]), np.column_stack([x, _WIRE_Y + radii[1]])[::-1]])
    gap = f'<path d="M186 270l-8 30 10 30h34l-9-30 9-30z" fill="{_BACKGROUND}"/>' if broke else ""
    return (
        f'<rect x="{_LEFT}" y="{_WIRE_Y - _WIRE_RADIUS}" width="{_WIDTH}" height="{2 * _WIRE_RADIUS}" fill="none" '
        f'stroke="#8792a0" stroke-dasharray="4 4"/><path d="{polygon(outline)}" fill="url(#brass)"/>{gap}'
    )
