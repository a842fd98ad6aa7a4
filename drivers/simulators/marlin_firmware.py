"""Marlin 2 as a host sees it, traps included. Heating and moving run in time-lapse."""

import asyncio
import math
import re
from abc import abstractmethod
from collections.abc import Awaitable

from dialin.drivers.config import DriverConfig
from dialin.drivers.serial.marlin_config import MarlinConfig
from dialin.drivers.simulators.base import Fault
from dialin.drivers.simulators.firmware import Firmware

_TIME_LAPSE = 120
_PLANNER, _QUEUE = 16, 4
_ROOM, _COLDEST_EXTRUSION = 22.0, 170
_DEGREES_PER_STEP, _STEP_S = 12, 0.1
_FRAME = re.compile(r"N(\d+) ?([^*]*)(?:\*(\d+))?")
_HEATERS = {"M104": "T", "M109": "T", "M140": "B", "M190": "B"}
_HOTTEST = {"T": 275 - 15, "B": 120 - 10}
_SETTINGS = {  # command -> its letter, power-on value and report
    "M220": ("S", 100.0, "FR:{:.0f}%"),
    "M221": ("S", 100.0, "echo:E0 Flow: {:.0f}%"),
    "M900": ("K", 0.0, "echo:Advance K={:.2f}"),
    "M204": ("P", 500.0, "  M204 P{:.2f} R1000.00 T1000.00"),
    "M207": ("S", 3.0, "  M207 S{:.2f} W13.00 F2700.00 Z0.00"),
    "M201": ("X", 5000.0, "  M201 X{0:.2f} Y{0:.2f} Z100.00 E5000.00"),
}
_SILENT = {"G10", "G11", "G21", "M82", "M83", "M84", "M108", "M110", "M410", "M500"}


class Marlin(Firmware[MarlinConfig]):
    config_model = MarlinConfig
    line_end = "\n"

    def __init__(self, config: DriverConfig, *, seed: int = 0, speed: float = 1.0) -> None:
        super().__init__(config, seed=seed, speed=speed)
        # How it was built.
        self.without: set[str] = set()
        self.emergency_parser = True
        self.ok_after_resend = True
        self.drops_repeats = True
        self.keepalive_s = 2
        self.halted = False
        self.temperature = {"T": _ROOM, "B": _ROOM}

    @abstractmethod
    def finished(self, used: dict[str, float]) -> float:
        """A job ended. `used` is each command's value at its last extrusion. Returns how long it took, in seconds."""

    def boot(self) -> None:
        self.halted = self.running = self.printing_from_card = False
        self.target = {"T": 0.0, "B": 0.0}
        self.values = {code: value for code, (_, value, _) in _SETTINGS.items()} | {"M106": 0.0}
        self._used: dict[str, float] = {}
        self._position = dict.fromkeys("XYZ", 0.0)
        self._relative, self._feed, self._job_s = False, 1500.0, 0.0
        self._partial, self._last_number, self._waits = b"", 0, False
        self._commands: asyncio.Queue[str] = asyncio.Queue()
        self._planner: asyncio.Queue[float] = asyncio.Queue(_PLANNER)
        self.spawn(self._interpret())
        self._driving = self.spawn(self._drive())
        self.say("start", "Marlin 2.1.2 (simulated)")

    def opened(self) -> None:
        if self.halted:  # stands for DTR, or for the person who switches it off and on
            self.boot()
        else:
            super().opened()

    def kill(self, reason: str = "") -> None:
        self.cancel_tasks()
        self.halted, self.running, self.target = True, False, {"T": 0, "B": 0}
        self.say(*[f"Error:{reason}"] * bool(reason), "Error:Printer halted. kill() called!")

    def receive(self, data: bytes) -> None:
        *lines, self._partial = re.split(b"[\r\n]", self._partial + data)
        for raw in lines:
            if (line := raw.decode("ascii", "replace").partition(";")[0].strip()[:95]) and not self.halted:
                self._enqueue(line)

    def _enqueue(self, line: str) -> None:
        command: str | None = line
        if numbered := _FRAME.fullmatch(line):
            command = self._unframe(numbered)
        if command and (self.emergency_parser or (not numbered and self._commands.qsize() < _QUEUE)):
            self._urgent(command)
        if command and not self.halted:
            self._commands.put_nowait(command)

    def _unframe(self, frame: re.Match[str]) -> str | None:
        number, checksum = int(frame[1]), 0
        for character in frame[0].partition("*")[0]:
            checksum ^= ord(character)
        if number != self._last_number + 1 and not frame[2].startswith("M110"):
            if self.drops_repeats and self._last_number - 1 <= number <= self._last_number:
                return None
            error = "Line Number is not Last Line Number+1"
        elif frame[3] is None:
            error = "No Checksum with line number"
        elif int(frame[3]) != checksum:
            error = "checksum mismatch"
        else:
            self._last_number = number
            return frame[2].strip()
        last = self._last_number
        self.say(f"Error:{error}, Last Line: {last}", f"Resend: {last + 1}", *["ok"] * self.ok_after_resend)
        return None

    def _urgent(self, command: str) -> None:
        if command == "M108":
            self._waits = False
        elif command == "M112":
            self.stops += 1
            self.kill()
        elif command == "M410":
            self.stops += 1
            self.running = False
            self._driving.cancel()
            while not self._planner.empty():
                self._planner.get_nowait()
                self._planner.task_done()
            self._driving = self.spawn(self._drive())

    async def _interpret(self) -> None:
        while True:
            command = await self._commands.get()
            code, _, rest = command.partition(" ")
            numbers = {letter: float(number) for letter, number in re.findall(r"([A-Z])(-?\d*\.?\d+)", rest)}
            if code in self.without or (code == "M113" and not self.keepalive_s):
                replies = None
            elif code in _HEATERS:
                replies = await self._heat(code, numbers)
            elif code in ("G0", "G1", "G28", "M400"):
                replies = await self._move(code, numbers)
            else:
                replies = self._answer(code, rest, numbers)
            if code == "M105":
                self.say("ok " + self._temperatures())
            else:
                self.say(*([f'echo:Unknown command: "{command}"'] if replies is None else replies), "ok")
            if code == "M112":
                self._urgent(code)

    def _answer(self, code: str, rest: str, numbers: dict[str, float]) -> list[str] | None:
        if code in _SETTINGS:
            letter, _, report = _SETTINGS[code]
            if not rest:
                return [report.format(self.values[code])]
            value = numbers.get(letter, numbers.get("S", self.values[code]))
            if code == "M900" and not 0 <= value <= 10:
                return ["?K value out of range (0-10)."]
            self.values[code] = self._landed(value)
        elif code in ("M106", "M107"):
            if not numbers.get("P"):  # only the first fan cools the part
                self.values["M106"] = numbers.get("S", 255) if code == "M106" else 0
        elif code in ("G90", "G91"):
            self._relative = code == "G91"
        elif code == "M524":
            self.printing_from_card = False
        elif code == "M75":
            self.starts, self.running, self._used, self._job_s = self.starts + 1, True, {}, 0
        elif code == "M77":
            if self.running and self._used:
                self._job_s = self.finished(self._used)
            self.running = False
        elif code not in _SILENT:
            return self._tell(code, rest)
        return []

    def _tell(self, code: str, rest: str) -> list[str] | None:
        minutes, seconds = divmod(round(self._job_s), 60)
        return {
            "M27": ["SD printing byte 2048/65536" if self.printing_from_card else "Not SD printing"],
            "M31": [f"echo:Print time: {minutes}m {seconds}s"],
            "M113": [f"echo:M113 S{self.keepalive_s}"],
            "M115": [
                "FIRMWARE_NAME:Marlin 2.1.2 (simulated) PROTOCOL_VERSION:1.0 EXTRUDER_COUNT:1",
                f"Cap:EMERGENCY_PARSER:{self.emergency_parser:d}",
            ],
            "M118": [rest],
            "M503": [_SETTINGS[code][2].format(self.values[code]) for code in ("M201", "M204")],
        }.get(code)

    def _landed(self, value: float) -> float:
        return 0.9 * value if Fault.CLAMP in self.faults else value

    def _temperatures(self) -> str:
        return " ".join(f"{name}:{now:.2f} /{self.target[name]:.2f}" for name, now in self.temperature.items()) + " @:0"

    async def _heat(self, code: str, numbers: dict[str, float]) -> list[str]:
        """Temperatures change only while it waits for them, which keeps a run the same at any speed."""
        heater = _HEATERS[code]
        if (wanted := numbers.get("S", numbers.get("R"))) is not None:
            self.target[heater] = min(int(self._landed(wanted)), _HOTTEST[heater])
        self._waits = code in ("M109", "M190")
        while self._waits and (gap := max(self.target[heater], _ROOM) - self.temperature[heater]):
            if gap < 0 and "R" not in numbers:
                break
            self.say(f" {self._temperatures()} W:?")
            await self._busy(self._warm_for(_STEP_S))
            if self._waits:
                self.temperature[heater] += math.copysign(min(abs(gap), _DEGREES_PER_STEP), gap)
        return []

    async def _warm_for(self, seconds: float) -> None:
        while self._waits and seconds > 0:  # in slices, so that M108 ends it at once however slow the simulation is
            await self.elapse(step := min(seconds, 0.02 * self.speed))
            seconds -= step

    async def _move(self, code: str, numbers: dict[str, float]) -> list[str]:
        if code in ("G28", "M400"):
            if code == "G28":
                self._position = dict.fromkeys("XYZ", 0.0)
                await self._busy(self._planner.put(20))
            await self._busy(self._planner.join())
            return []
        start, self._feed = list(self._position.values()), max(numbers.get("F", self._feed), 1)
        for axis in self._position.keys() & numbers.keys():
            self._position[axis] = numbers[axis] + self._relative * self._position[axis]
        seconds = 60 * math.dist(start, list(self._position.values())) / self._feed * 100 / max(self.values["M220"], 1)
        await self._busy(self._planner.put(seconds))
        if numbers.get("E", 0) > 0:
            if self.temperature["T"] < _COLDEST_EXTRUSION:
                return ["echo: cold extrusion prevented"]
            self._used = self.values | {"M104": self.temperature["T"], "M140": self.temperature["B"]}
        return []

    async def _busy(self, work: Awaitable[None]) -> None:
        timer: asyncio.TimerHandle

        def tick() -> None:
            nonlocal timer
            if self.keepalive_s:
                self.say("echo:busy: processing")
                timer = loop.call_later(self.keepalive_s, tick)

        loop = asyncio.get_running_loop()
        timer = loop.call_later(self.keepalive_s or 1, tick)
        try:
            await work
        finally:
            timer.cancel()

    async def _drive(self) -> None:
        while True:
            seconds = await self._planner.get()
            try:
                await self.elapse(seconds / _TIME_LAPSE)
            finally:
                self._planner.task_done()
