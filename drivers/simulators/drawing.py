"""What the pictures of parts share. Each is 400 by 400, with a strip at the bottom for the time that it took."""

import numpy as np

from dialin.drivers.simulators.base import Floats


def picture(title: str, background: str, *layers: str) -> str:
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 400" role="img" font-family="sans-serif">'
        f'<title>{title}</title><rect width="400" height="400" fill="{background}"/>{"".join(layers)}</svg>'
    )


def polygon(points: Floats) -> str:
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points.tolist()) + "z"


def blend(share: float, *colours: tuple[int, int, int]) -> str:
    """The colour at `share` of the way through `colours`."""
    stops = np.linspace(0, 1, len(colours))
    return "#" + "".join(f"{round(np.interp(share, stops, channel)):02x}" for channel in zip(*colours, strict=True))


def time_bar(share: float, text: str) -> str:
    return (
        '<rect x="44" y="357" width="190" height="16" rx="8" fill="#333c46"/>'
        f'<rect x="44" y="357" width="{190 * min(share, 1):.0f}" height="16" rx="8" fill="#f0b35a"/>'
        f'<text x="362" y="374" font-size="27" text-anchor="end" fill="#eef1f4">{text}</text>'
    )


def failure(text: str) -> str:
    return f'<text x="200" y="374" font-size="28" text-anchor="middle" fill="#ff9b8a">{text}</text>'
