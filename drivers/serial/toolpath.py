"""A laser coupon's G-code as moves, so that it can be measured, checked and placed anywhere on the sheet."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from dialin.drivers.serial import font
from dialin.drivers.serial.gcode import words
from dialin.drivers.serial.template import decimal

Point = tuple[float, float]

_SAME_RADIUS = 0.005  # mm; GRBL answers error:33 when an arc's ends differ by more
_AIR = {"M7", "M8", "M9"}
_SET_BY_DRIVER = {"G17", "G21", "G40", "G54", "G94", "M2", "M30"}
_REFUSED = {
    "M3": "M3 burns while standing still, and stays on if the link is lost: use M4",
    "G20": "the coupon must be in millimetres (G21)",
}


@dataclass(frozen=True)
class Move:
    motion: str  # G0 to G3
    start: Point
    end: Point
    to_centre: Point | None = None
    power: float = 0
    feed: float = 0

    def _arc(self) -> tuple[float, float, float]:
        """Radius, and the first angle and sweep as seen anticlockwise."""
        assert self.to_centre
        i, j = self.to_centre
        first = math.atan2(-j, -i)
        last = math.atan2(self.end[1] - self.start[1] - j, self.end[0] - self.start[0] - i)
        if self.motion == "G2":
            first, last = last, first
        sweep = (last - first) % math.tau
        return math.hypot(i, j), first, sweep if sweep > 1e-6 else math.tau

    def extremes(self) -> Iterator[Point]:
        yield self.end
        if self.to_centre:
            radius, first, sweep = self._arc()
            x, y = self.start[0] + self.to_centre[0], self.start[1] + self.to_centre[1]
            for quarter, (across, up) in enumerate([(1, 0), (0, 1), (-1, 0), (0, -1)]):
                if (quarter * math.pi / 2 - first) % math.tau <= sweep:
                    yield x + radius * across, y + radius * up

    def line(self, corner: Point) -> str:
        """Every word is stated on every line, so that no line depends on the modes left by another."""
        x, y = (decimal(round(origin, 3) + place, 3) for origin, place in zip(corner, self.end, strict=True))
        line = f"{self.motion}X{x}Y{y}"
        if self.to_centre:
            line += f"I{decimal(self.to_centre[0], 3)}J{decimal(self.to_centre[1], 3)}"
        return line if self.motion == "G0" else f"{line}S{decimal(self.power, 3)}F{decimal(self.feed, 3)}"


Step = Move | str  # text is a command without coordinates: air assist or a pause


class _Reader:
    def __init__(self) -> None:
        self.last = Move("G0", (0, 0), (0, 0))
        self.relative = False
        self.beam = True

    def steps(self, line: str) -> Iterator[Step]:
        numbers: dict[str, float] = {}
        commands = []
        for letter, number in words(line):
            if letter in "GM":
                commands.append(f"{letter}{number:g}")
            elif letter in "XYIJSFP" and letter not in numbers:
                numbers[letter] = round(number, 3)  # as sent: a tiny arc that rounds to nothing is a full circle
            else:
                raise ValueError(f"{letter} is not allowed here: a coupon may use X, Y, I, J, S, F and P, once a line")
        if min(numbers.get(letter, 0) for letter in "SFP") < 0:
            raise ValueError("S, F and P cannot be negative")
        self.last = replace(self.last, power=numbers.get("S", self.last.power), feed=numbers.get("F", self.last.feed))
        for command in commands:
            if re.fullmatch("G[0-3]", command):
                self.last = replace(self.last, motion=command)
            elif command in ("G90", "G91"):
                self.relative = command == "G91"
            elif command in ("M4", "M5"):
                self.beam = command == "M4"
            elif command in _AIR:
                yield command
            elif command == "G4":
                yield f"G4P{decimal(numbers.get('P', 0), 3)}"
            elif command not in _SET_BY_DRIVER:
                raise ValueError(_REFUSED.get(command, f"{command} is not allowed in a coupon"))
        if numbers.keys() & set("XYIJ"):
            yield self._move(numbers)

    def _move(self, numbers: dict[str, float]) -> Move:
        x, y = start = self.last.end
        if self.relative:
            end = round(x + numbers.get("X", 0), 3), round(y + numbers.get("Y", 0), 3)
        else:
            end = numbers.get("X", x), numbers.get("Y", y)
        to_centre = None
        if self.last.motion in ("G2", "G3"):
            i, j = to_centre = numbers.get("I", 0), numbers.get("J", 0)
            if not (i or j) or abs(math.dist((x + i, y + j), end) - math.hypot(i, j)) > _SAME_RADIUS:
                raise ValueError("the arc needs I and J, with both ends equally far from its centre")
        if self.last.motion != "G0" and self.last.feed < 0.001:
            raise ValueError("a cutting move needs a feed rate (F)")
        self.last = replace(self.last, start=start, end=end, to_centre=to_centre)
        return self.last if self.beam else replace(self.last, power=0)


def read(lines: Iterable[str]) -> list[Step]:
    """The steps of a coupon that starts at 0, 0. Anything but cutting, air and pauses is refused."""
    reader = _Reader()
    steps: list[Step] = []
    for line in lines:
        try:
            steps.extend(reader.steps(line))
        except ValueError as error:
            raise ValueError(f"in {line[:80]!r}: {error}") from None
    first = next((step for step in steps if isinstance(step, Move)), None)
    return steps if first and first.motion == "G0" else [Move("G0", (0, 0), (0, 0)), *steps]


def extent(steps: Iterable[Step]) -> tuple[Point, Point]:
    """The lower left and upper right corners of all that the head visits."""
    xs, ys = zip(*(point for step in steps if isinstance(step, Move) for point in step.extremes()), strict=True)
    return (min(xs), min(ys)), (max(xs), max(ys))


def marking(code: str, corner: Point, size: Point, power: float, feed: float) -> list[Step]:
    """The moves that write `code` into a box."""
    steps: list[Step] = []
    for stroke in font.strokes(code, *size):
        points = [(corner[0] + x, corner[1] + y) for x, y in stroke]
        steps.append(Move("G0", points[0], points[0]))
        steps.extend(Move("G1", a, b, None, power, feed) for a, b in pairwise(points))
    return steps
