"""Draws two printed towers from the side, layer by layer."""

import math

import numpy as np

from dialin.drivers.simulators.drawing import failure, picture, time_bar

_LAYERS, _LAYER, _BED, _WIDTH = 46, 6.2, 326, 76
_LEFTS = (56, 268)
_PLASTIC, _BACKGROUND = "#35c4c9", "#171c22"
_SHADING = (
    '<linearGradient id="bead" x2="0" y2="1"><stop stop-color="#8eeef0"/>'
    f'<stop offset=".45" stop-color="{_PLASTIC}"/><stop offset="1" stop-color="#1a8d96"/></linearGradient>'
)


def towers(strings: float, gaps: float, lumps: float, minutes: float, failed: bool, rng: np.random.Generator) -> str:
    """Each flaw runs from 0, and is plain to see at 0.5."""
    layers = int(rng.integers(16, 28)) if failed else _LAYERS
    return picture(
        "Two printed towers",
        _BACKGROUND,
        _SHADING,
        f'<rect x="24" y="{_BED}" width="352" height="9" rx="3" fill="#56616d"/>',
        _strings(strings, layers, rng),
        *(_tower(left, layers, gaps, lumps, rng) for left in _LEFTS),
        _tangle(layers, rng) + failure("Print failed") if failed else time_bar(minutes / 15, f"{minutes:.1f} min"),
    )


def _tower(left: int, layers: int, gaps: float, lumps: float, rng: np.random.Generator) -> str:
    beads, holes, blobs = [], [], []
    for layer in range(layers):
        y = _BED - (layer + 1) * _LAYER
        bulge = min(lumps, 1.6) * (2.2 * math.sin(layer * 0.8) + rng.normal(0, 2.6, 2))
        beads.append(
            f'<rect x="{left - bulge[0]:.1f}" y="{y:.1f}" width="{_WIDTH + bulge.sum():.1f}" height="{_LAYER}" rx="3"/>'
        )
        for _ in range(rng.poisson(1.5 * min(max(gaps - 0.03, 0), 1.5))):
            length = rng.uniform(5, 12 + 22 * min(gaps, 1))
            holes.append(f"M{left + rng.uniform(3, _WIDTH - 3 - length):.0f} {y + _LAYER / 2:.1f}h{length:.0f}")
        if rng.random() < 0.5 * (lumps - 0.15):
            x, radius = left + rng.uniform(0, _WIDTH), rng.uniform(2.5, 3.5 + 3 * min(lumps, 1.5))
            blobs.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:.1f}"/>')
    return (
        f'<g fill="url(#bead)">{"".join(beads)}<g stroke="#14727a">{"".join(blobs)}</g></g>'
        f'<path d="{"".join(holes)}" stroke="{_BACKGROUND}" stroke-width="3.6" stroke-linecap="round"/>'
    )


def _strings(amount: float, layers: int, rng: np.random.Generator) -> str:
    span, threads = _LEFTS[1] - _LEFTS[0] - _WIDTH + 8, []
    for layer in rng.uniform(2, layers - 1, round(42 * amount * layers / _LAYERS)):
        reach = span if rng.random() < 0.35 + amount else span * rng.uniform(0.15, 0.6)
        threads.append(
            f'<path d="M{_LEFTS[0] + _WIDTH - 4} {_BED - layer * _LAYER:.0f}q{reach / 2:.0f} {rng.uniform(-3, 16):.0f} '
            f'{reach:.0f} {rng.normal(-2, 5):.0f}" stroke-width="{rng.uniform(0.6, 1.1 + min(amount, 1.2)):.1f}"/>'
        )
    return f'<g fill="none" stroke="#8eeef0" stroke-opacity=".8">{"".join(threads)}</g>'


def _tangle(layers: int, rng: np.random.Generator) -> str:
    top = _BED - layers * _LAYER
    loops = np.column_stack([rng.uniform(50, 350, 36), rng.uniform(top - 70, _BED - 10, 36)])
    path = "".join(
        f"S{a[0]:.0f} {a[1]:.0f} {b[0]:.0f} {b[1]:.0f}" for a, b in zip(loops[::2], loops[1::2], strict=True)
    )
    return f'<path d="M{_LEFTS[0] + 40} {top:.0f}{path}" fill="none" stroke="{_PLASTIC}" stroke-width="2.5"/>'
