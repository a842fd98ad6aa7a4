"""GRBL 1.1h as a host sees it, traps included. Time runs in time-lapse, and an arc is driven as a straight line."""

import asyncio
import math
import re
from abc import abstractmethod
from dataclasses import dataclass

from dialin.drivers.config import DriverConfig
from dialin.drivers.serial.grbl_config import GrblConfig
from dialin.drivers.simulators.base import Fault
from dialin.drivers.simulators.firmware import Firmware

Point = tuple[float, float]

_TIME_LAPSE = 15
_PLANNER, _LINE, _BUFFER = 15, 79, 128
_WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))")
_MOTIONS = {"G0", "G1", "G2", "G3"}
_KNOWN = _MOTIONS | {"G4", "G17", "G21", "G40", "G54", "G90", "G91", "G94", "M2", "M3", "M4", "M5", "M8", "M9", "M30"}


@dataclass(frozen=True)
class Segment:
    """A move in machine coordinates, with the power and feed that were really used."""

    start: Point
    end: Point
    power: float
    feed: float
    air: bool


class Grbl(Firmware[GrblConfig]):
    config_model = GrblConfig

    def __init__(self, config: DriverConfig, *, seed: int = 0, speed: float = 1.0) -> None:
        super().__init__(config, seed=seed, speed=speed)
        area = self.config.work_area
        self.eeprom = {13: 0.0, 20: 0, 21: 0, 22: 0, 30: 1000, 31: 0, 32: 1, 110: 9000, 111: 9000}
        self.eeprom |= {10: 1, 130: area.x[1] - area.x[0], 131: area.y[1] - area.y[0]}
        self.eeprom_writes = 0
        self.offset: Point = (0, 0)
        self.position = self._home = area.x[0], area.y[0]
        self.burnt: list[Segment] = []  # since the laser was last enabled
        self.state = "Idle"

    @abstractmethod
    def finished(self, origin: Point) -> None:
        """The beam was disabled in good order. `origin` is where it had been enabled."""

    def boot(self) -> None:
        self.position, self.state = self._home, "Alarm" if self.eeprom[22] else "Idle"
        self._begin()

    def _begin(self) -> None:
        self.running = self._deaf = self._executing = False
        self._target = self._origin = self.position
        self._motion, self._spindle, self._air, self._relative = "G0", "M5", False, False
        self._power = self._feed = 0.0
        self.overrides = {"feed": 1.0, "power": 1.0}
        self._moving: Segment | None = None
        self._line, self._waiting = "", 0
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self._planner: asyncio.Queue[Segment] = asyncio.Queue(_PLANNER)
        self._free = asyncio.Event()
        self._free.set()
        self.spawn(self._interpret())
        self.spawn(self._drive())
        self.say("", "Grbl 1.1h ['$' for help]", *["[MSG:'$H'|'$X' to unlock]"] * (self.state == "Alarm"))

    def setting(self, number: int) -> float:
        return 100 if Fault.CLAMP in self.faults and number in (110, 111) else self.eeprom[number]

    def hit_limit(self) -> None:
        self.cancel_tasks()
        self.state, self.running, self._deaf, self._executing = "Alarm", False, True, False
        self.say("ALARM:1", "[MSG:Reset to continue]")

    def receive(self, data: bytes) -> None:
        for byte in data:  # realtime commands act wherever they stand, also inside a comment
            if byte == 0x18:
                self._reset()
            elif self._deaf:
                pass
            elif byte == ord("?"):
                self._report()
            elif byte in (ord("!"), 0x84):
                self.stops += 1
                self._hold("Hold" if byte == ord("!") else "Door")
            elif byte in (0x90, 0x99):
                self.overrides["feed" if byte == 0x90 else "power"] = 1
            elif byte == ord("~"):
                if self.state in ("Hold:0", "Door:0"):
                    self.state = "Run" if self._moving else "Idle"
                    self._free.set()
            elif byte < 0x80 and self._waiting < _BUFFER:
                self._waiting += 1
                if byte in b"\r\n":
                    self._lines.put_nowait(self._line)
                    self._line = ""
                else:
                    self._line += chr(byte)

    def _report(self) -> None:
        if self.state != "Home":
            kind, (x, y) = "MPos", self.position
            if not self.eeprom[10]:
                kind, x, y = "WPos", x - self.offset[0], y - self.offset[1]
            move = self._moving if self.state == "Run" else None
            rates = f"{move.feed:.0f},{move.power:.0f}" if move else "0,0"
            self.say(f"<{self.state}|{kind}:{x:.3f},{y:.3f},0.000|FS:{rates}>")

    def _hold(self, kind: str) -> None:
        async def slow_down() -> None:
            await asyncio.sleep(0.05)
            self.state = f"{kind}:0"

        if self.state in ("Idle", "Run"):
            self._free.clear()
            if self.state == "Run":
                self.spawn(slow_down())
            self.state = f"{kind}:0" if self.state == "Idle" else {"Hold": "Hold:1", "Door": "Door:2"}[kind]

    def _reset(self) -> None:
        self.cancel_tasks()
        if self.state in ("Run", "Hold:1", "Door:2", "Home"):
            self.say("ALARM:6" if self.state == "Home" else "ALARM:3")
            self.state = "Alarm"
        elif self.state != "Alarm":
            self.state = "Idle"
        if self._executing:
            self.say("ok")  # a reset releases the line that was waiting
        self._begin()

    async def _interpret(self) -> None:
        while True:
            raw = await self._lines.get()
            self._waiting -= len(raw) + 1
            line = re.sub(r"\(.*?(\)|$)|;.*|\s", "", raw).upper()
            self._executing = True
            error = 11 if len(line) > _LINE else await (self._system(line) if line[:1] == "$" else self._gcode(line))
            self._executing = False
            self.say(f"error:{error}" if error else "ok")

    async def _system(self, line: str) -> int:
        if line == "$G":  # the numbers as they were sent, not as they are capped
            self.say(f"[GC:{self._motion} G54 G17 G21 G90 G94 {self._spindle} T0 F{self._feed:g} S{self._power:g}]")
        elif self.state not in ("Idle", "Alarm"):
            return 8
        elif line == "$$":
            self.say(*(f"${number}={self.setting(number):g}" for number in sorted(self.eeprom)))
        elif line == "$#":
            self.say(f"[G54:{self.offset[0]:.3f},{self.offset[1]:.3f},0.000]", "[G92:0.000,0.000,0.000]", "[TLO:0.000]")
        elif line == "$X":
            self.state = "Idle"
        elif line == "$H":
            if not self.eeprom[22]:
                return 5
            self.state = "Home"
            await self.elapse(1)
            self.state, self.position, self._target = "Idle", self._home, self._home
        elif (match := re.fullmatch(r"\$(\d+)=(\d+\.?\d*)", line)) and int(match[1]) in self.eeprom:
            self.eeprom[int(match[1])] = float(match[2])
            self.eeprom_writes += 1
        else:
            return 3
        return 0

    async def _gcode(self, line: str) -> int:
        if not line:
            return 0
        if self.state == "Alarm":
            return 9
        if rest := _WORD.sub("", line):
            return 2 if rest[0].isalpha() else 1
        words = [(letter, float(number)) for letter, number in _WORD.findall(line)]
        codes = {f"{letter}{number:g}" for letter, number in words if letter in "GM"}
        numbers = {letter: number for letter, number in words if letter not in "GM"}
        if codes - _KNOWN or numbers.keys() - set("XYIJFSP"):
            return 20
        if len(codes & _MOTIONS) > 1:
            return 21
        motion, feed = min(codes & _MOTIONS, default=self._motion), numbers.get("F", self._feed)
        moves = bool(numbers.keys() & {"X", "Y"})
        if moves and motion != "G0" and feed <= 0:
            return 22
        self._motion, self._feed, self._power = motion, feed, numbers.get("S", self._power)
        self._relative = "G91" in codes or (self._relative and "G90" not in codes)
        if any(code[0] == "M" or code == "G4" for code in codes):
            await self._planner.join()
            await self._free.wait()
            await self.elapse(numbers.get("P", 0) / _TIME_LAPSE)
            self._switch(codes)
        if moves:
            await self._plan(numbers)
        return 0

    def _switch(self, codes: set[str]) -> None:
        self._air = "M8" in codes or (self._air and not codes & {"M9", "M2", "M30"})
        if enabled := codes & {"M3", "M4"}:
            self.starts += 1
            if not self.running:
                self.burnt, self._origin = [], self.position
            self._spindle, self.running = min(enabled), True
        elif codes & {"M5", "M2", "M30"} and self.running:
            self._spindle, self.running = "M5", False
            self.finished(self._origin)

    async def _plan(self, numbers: dict[str, float]) -> None:
        x, y = (
            now if axis not in numbers else numbers[axis] + (now if self._relative else offset)
            for axis, now, offset in zip("XY", self._target, self.offset, strict=True)
        )
        rapid, fastest = self._motion == "G0", min(self.setting(110), self.setting(111))
        lit = self._spindle != "M5" and not (rapid and self.eeprom[32])
        power = min(self._power * self.overrides["power"], self.setting(30)) if lit else 0
        feed = fastest if rapid else min(self._feed * self.overrides["feed"], fastest)
        await self._planner.put(Segment(self._target, (x, y), power, feed, self._air))
        self._target = x, y
        if self.state == "Idle":
            self.state = "Run"

    async def _drive(self) -> None:
        while True:
            move = self._moving = await self._planner.get()
            (x, y), (to_x, to_y) = move.start, move.end
            seconds = 60 * math.dist(move.start, move.end) / move.feed / _TIME_LAPSE
            slices = math.ceil(seconds / self.speed / 0.02) or 1
            for done in range(1, slices + 1):
                await self.elapse(seconds / slices)
                await self._free.wait()
                self.position = x + (to_x - x) * done / slices, y + (to_y - y) * done / slices
            if move.power:
                self.burnt.append(move)
            self._moving = None
            if self._planner.empty():
                self.state = "Idle"
            self._planner.task_done()
