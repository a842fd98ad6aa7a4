"""A made-up oven with text commands. It has what a Powercore lacks: start, stop, choices, and lines that end in CR."""

from serial_machines import QUICK

from dialin.drivers.contract import Setup
from dialin.drivers.registry import parse_config
from dialin.drivers.serial.lines_config import LinesConfig
from dialin.drivers.simulators.base import Fault
from dialin.drivers.simulators.firmware import Firmware

MACHINE = {
    "driver": "lines",
    "port": "tcp://127.0.0.1:1",
    "line_end": "\r",
    "write": [{"send": "HEAT {heat}", "expect": "^OK$"}, {"send": "FAN {fan}"}],
    "prepare": [{"send": "LOCK", "expect": "^OK$"}],
    "start": {"send": "GO", "expect": "^GOING$"},
    "stop": {"send": "HALT", "expect": "^HALTED$"},
    "refused": "^NO",
    "restarted": "^HELLO",
    "status": {"query": "STATE?", "running": "^BUSY$", "idle": "^IDLE$", "time": "baked"},
    "settings": {
        "heat": {"scale": 10, "decimals": 0, "query": "HEAT?", "reply": r"^HEAT=(\d+)$"},
        "fan": {"values": {"low": "L", "high": "H", "off": "0"}, "query": "FAN?", "reply": r"^FAN=(\w)$"},
    },
    "measurements": {"energy": {"query": "WH?", "reply": r"^WH=(\d+)$", "scale": 1000}},
}
RECIPES = {"heat": 180.5, "fan": "low"}, {"heat": 220, "fan": "high"}


class Oven(Firmware):
    config_model = LinesConfig
    line_end = "\r"
    door_open = False

    def boot(self):
        self.held, self._partial = {"HEAT": "200", "FAN": "0"}, b""
        self.say("HELLO")

    def receive(self, data):
        *lines, self._partial = (self._partial + data).split(b"\r")
        for line in lines:
            self.say(*self._answer(*line.decode().split()))

    def _answer(self, command, value=None):
        if value:
            self.held[command] = "1" if Fault.CLAMP in self.faults and command == "HEAT" else value
            return ["OK"] * (command == "HEAT")
        if command == "GO" and not self.door_open:
            self.starts, self.running = self.starts + 1, True
            fan = {"L": "low", "H": "high", "0": "off"}[self.held["FAN"]]
            self.made_with = {"heat": int(self.held["HEAT"]) / 10, "fan": fan}
            self.spawn(self._bake())
        elif command == "HALT":
            self.cancel_tasks()
            self.running = False
        replies = {f"{name}?": f"{name}={held}" for name, held in self.held.items()}
        replies |= {"STATE?": "BUSY" if self.running else "IDLE", "WH?": "WH=1500", "LOCK": "OK", "HALT": "HALTED"}
        return [replies.get(command, "NO, DOOR OPEN" if self.door_open else "GOING")]

    async def _bake(self):
        await self.elapse(1)
        self.running = False


def oven(**changes):
    config = parse_config(MACHINE | QUICK | changes)
    return Setup(config, Oven(config), RECIPES)
