"""Draws a printed cube as it looks cut, mounted in resin and polished."""

import math

import numpy as np

from dialin.drivers.simulators.base import Floats

_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 36, 312, 292
_RESIN, _VOID = "#171c22", "#0d1014"
_DEFINITIONS = (
    '<defs><linearGradient id="steel" x2="1" y2="1"><stop stop-color="#eef1f4"/>'
    '<stop offset=".45" stop-color="#cdd3d9"/><stop offset=".6" stop-color="#dde2e6"/>'
    '<stop offset="1" stop-color="#aeb6bf"/></linearGradient>'
    '<pattern id="pools" width="26" height="22" patternUnits="userSpaceOnUse">'
    '<path d="M0 0q13 19 26 0M-13 11q13 19 26 0q13 19 26 0" fill="none" stroke="#56616d" stroke-opacity=".13"/>'
    "</pattern></defs>"
)


def cross_section(
    unfused: float, keyholes: float, roughness: float, minutes: float, failed: bool, rng: np.random.Generator
) -> str:
    """The dark share of the section is the porosity, given in %. `roughness` is Ra in µm, and is exaggerated."""
    outline = _path(_outline(roughness, rng))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 400" role="img" font-family="sans-serif">'
        f"<title>Polished section of a printed cube</title>{_DEFINITIONS}"
        f'<rect width="400" height="400" fill="{_RESIN}"/>'
        f'<path d="{outline}" fill="url(#steel)"/><path d="{outline}" fill="url(#pools)"/>'
        f"{_stuck_powder(roughness, rng)}{_voids(unfused, rng)}{_pores(keyholes, rng)}"
        f"{_crack(rng) if failed else ''}{_clock(minutes, failed)}</svg>"
    )


def _path(points: Floats) -> str:
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points.tolist()) + "z"


def _outline(roughness: float, rng: np.random.Generator) -> Floats:
    """Up the left wall, along the top and down the right wall. The bottom was sawn off the plate."""
    count = 56
    along = np.linspace(0, 1, count)
    bumps = rng.normal(size=(3, count + 1))
    bumps = (bumps[:, 1:] + 0.6 * bumps[:, :-1]) * 0.26 * min(max(roughness - 4, 0.5), 22)
    left = np.column_stack([_LEFT + bumps[0], _TOP + _HEIGHT * (1 - along)])
    top = np.column_stack([_LEFT + _WIDTH * along, _TOP + bumps[1]])
    right = np.column_stack([_LEFT + _WIDTH + bumps[2], _TOP + _HEIGHT * along])
    return np.vstack([left[:-1], top, right[1:]])


def _stuck_powder(roughness: float, rng: np.random.Generator) -> str:
    grains = []
    for _ in range(min(int(2.2 * max(roughness - 7, 0)), 50)):
        along, out, radius = rng.random(), rng.uniform(1, 2 + roughness / 5), rng.uniform(1.5, 2 + roughness / 9)
        walls = [(_LEFT - out, _TOP + _HEIGHT * along), (_LEFT + _WIDTH + out, _TOP + _HEIGHT * along)]
        x, y = [*walls, (_LEFT + _WIDTH * along, _TOP - out)][rng.integers(3)]
        grains.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:.1f}"/>')
    return f'<g fill="#c3cad1">{"".join(grains)}</g>'


def _scatter(percent: float, smallest: float, rng: np.random.Generator) -> list[tuple[float, float, float]]:
    """Places and areas of holes that together cover `percent` of the section. More porous means larger ones too."""
    total = percent / 100 * _WIDTH * _HEIGHT
    count = round(total / (smallest * (1 + percent)))
    if not count:
        return []
    areas = rng.lognormal(0, 0.6, count)
    x = _LEFT + rng.uniform(0.06, 0.94, count) * _WIDTH
    y = _TOP + rng.uniform(0.05, 0.95, count) * _HEIGHT
    return list(zip(x.tolist(), y.tolist(), (areas * total / areas.sum()).tolist(), strict=True))


def _voids(percent: float, rng: np.random.Generator) -> str:
    """Lack of fusion: flat, jagged, lying along the layers, the large ones with loose powder inside."""
    shapes, grains = [], []
    for x, y, area in _scatter(percent, 17, rng):
        angles = (np.arange(8) + rng.uniform(-0.3, 0.3, 8)) * np.pi / 4
        reach = rng.uniform(0.35, 1.5, 8) * math.sqrt(area / 2.4)
        flat = rng.uniform(1.2, 1.9)
        dx, dy = reach * np.cos(angles) * flat, reach * np.sin(angles) / flat
        shapes.append(_path(np.column_stack([x + dx, y + dy + rng.normal(0, 0.2) * dx])))
        if area > 110:
            grains.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{rng.uniform(1.3, 2.4):.1f}"/>')
    return f'<path d="{"".join(shapes)}" fill="{_VOID}"/><g fill="#9aa3ad">{"".join(grains)}</g>'


def _pores(percent: float, rng: np.random.Generator) -> str:
    """Keyhole and gas pores: round."""
    circles = (
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{math.sqrt(area / math.pi):.1f}"/>'
        for x, y, area in _scatter(percent, 12, rng)
    )
    return f'<g fill="{_VOID}" stroke="#fff" stroke-opacity=".45" stroke-width=".7">{"".join(circles)}</g>'


def _crack(rng: np.random.Generator) -> str:
    x = np.linspace(_LEFT - 16, _LEFT + _WIDTH + 16, 22)
    y = _TOP + _HEIGHT * rng.uniform(0.35, 0.6) + np.cumsum(rng.normal(0, 6, len(x)))
    edges = np.vstack([np.column_stack([x, y]), np.column_stack([x, y + rng.uniform(8, 22, len(x))])[::-1]])
    return f'<path d="{_path(edges)}" fill="{_RESIN}"/>'


def _clock(minutes: float, failed: bool) -> str:
    if failed:
        return '<text x="200" y="374" font-size="28" text-anchor="middle" fill="#ff9b8a">Build failed</text>'
    length = 190 * min(minutes / 15, 1)
    return (
        f'<rect x="{_LEFT}" y="357" width="190" height="16" rx="8" fill="#333c46"/>'
        f'<rect x="{_LEFT}" y="357" width="{length:.0f}" height="16" rx="8" fill="#f0b35a"/>'
        f'<text x="{_LEFT + _WIDTH + 6}" y="374" font-size="27" text-anchor="end" fill="#eef1f4">'
        f"{minutes:.1f} min</text>"
    )
