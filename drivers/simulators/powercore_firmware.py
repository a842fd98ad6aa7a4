"""The Powercore V3 EDM supply as a host sees it, traps included. Only its enable pin starts and stops a cut."""

import asyncio
from abc import abstractmethod

from dialin.drivers.config import DriverConfig, Recipe
from dialin.drivers.serial.lines_config import LinesConfig
from dialin.drivers.simulators.base import Fault, SimulatedPart
from dialin.drivers.simulators.firmware import Firmware

_TIME_LAPSE = 25  # while it cuts; its reports still come once a second by its own clock
_SHORTEST_PAUSE_S = 0.01


class Powercore(Firmware[LinesConfig]):
    config_model = LinesConfig

    def __init__(self, config: DriverConfig, *, seed: int = 0, speed: float = 1.0) -> None:
        super().__init__(config, seed=seed, speed=speed)
        self._part: SimulatedPart | None = None

    @abstractmethod
    def cut(self, settings: Recipe) -> SimulatedPart:
        """The part, with the measurements `cut_time`, `current` and `good_sparks`."""

    def boot(self) -> None:
        self.discharges, self.duty, self.hertz, self.volts = 0.0, 0.10, 10000, 80
        self.running = self._latched = self.finding_edge = False
        self._partial = b""
        self.spawn(self._report_when_idle())
        self.say("Voltage table:", "64 V 12", "80 V 57", "100 V 109", "Setup complete")

    def press_start(self) -> None:
        self.starts += 1
        if not (self.running or self._latched):
            self.running = True
            self._part = self.cut({"duty": round(100 * self.duty, 6), "frequency": self.hertz, "voltage": self.volts})
            self.spawn(self._cut(round(self._part.measurements["cut_time"])))

    def latch_fault(self) -> None:
        """From now on it reports only when asked, and still takes settings."""
        self.cancel_tasks()
        self._latched, self.running = True, False
        self.say("High Voltage Phase Setup Fault")

    async def _cut(self, seconds: int) -> None:
        for second in range(seconds):
            self._report()
            if second % 16 == 15:
                self.say("Pulse skipping...")
            await asyncio.sleep(max(1 / _TIME_LAPSE / self.speed, 0.0005))  # leaves the reader time to keep up
        self.running = False
        self._report()

    async def _report_when_idle(self) -> None:
        while True:
            await asyncio.sleep(min(max(1 / self.speed, _SHORTEST_PAUSE_S), 1))
            if not self.running:
                self._report()

    def _report(self) -> None:
        measured = self._part.measurements if self._part and self.running else {}
        cutting = [
            f"AVG_DISCHARGE_CURRENT:{measured.get('current', 0):.2f} A",
            f"AVG_DISCHARGE_SUCCESS_RATE:{measured.get('good_sparks', 0):.0f}%",
            f"Discharges Requested:{self.discharges:.0f}" if self.discharges else "Infinite Discharges Requested",
            f"Machining Duty Cycle:{self.duty:.3f}",
            f"Machining Frequency:{self.hertz} Hz",
            f"Initiation Voltage:{self.volts} V",
            "-" * 32,
        ]
        self.say(
            "FIRMWARE_VERSION 1.1.0-beta (simulated)",
            *(["STATE OPERATING: FAULT NONE"] if self.running else ["STATE IDLE", "FAULT NONE"]),
            *(["NO EDGE DETECTED YET"] if self.finding_edge else cutting),
        )

    def receive(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        for raw in lines:
            command, *arguments = raw.decode("ascii", "replace").strip().split(" ")
            if command == "SEND_TELEMETRY":
                self._report()
            elif command == "SET_ALL_PARAMETERS":
                self.say(*self._set(arguments))
            elif command == "EDM_ISOFREQUENCY_MODE":
                self.finding_edge = False
                self.say("EDM_ISOFREQUENCY_MODE entered")
            elif command == "EDGE_DETECTION_MODE":
                self.finding_edge = True
            elif command == "RESET_DEVICE":  # no stop: with the pin still high it cuts again, at its defaults
                was_cutting = self.running
                self.cancel_tasks()
                self.boot()
                if was_cutting:
                    self.press_start()
            else:
                self.say("ERROR: Unknown command", "Accepted commands:", "  SEND_TELEMETRY")

    def _set(self, arguments: list[str]) -> list[str]:
        try:
            discharges, duty, hertz, volts = map(float, arguments)
        except ValueError:
            return ["ERROR: Expected 4 parameters", "Usage: SET_ALL_PARAMETERS <discharges> <duty> <Hz> <volts>"]
        # As in the firmware, these comparisons let a duty of `nan` through.
        if discharges < 0 or duty < 0.01 or duty > 0.12 or not (5000 <= hertz < 10001 and 64 <= volts < 101):
            return ["ERROR: Parameter out of range"]
        on_us, period_us = 1e6 * duty / int(hertz), 1e6 / int(hertz)
        if on_us < 1 or on_us > 25 or period_us - on_us < 88:
            return ["ERROR: On-time or off-time out of range"]
        self.discharges, self.duty, self.hertz = discharges, duty, int(hertz)
        self.volts = int(volts) - 3 * (Fault.CLAMP in self.faults)
        return ["OK: Parameters set"]
