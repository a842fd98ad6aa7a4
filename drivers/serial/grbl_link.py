"""GRBL 1.1's side of a conversation: one line at a time, status reports, alarms and the orderly stop."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from dialin.drivers.errors import LinkError, MachineFault
from dialin.drivers.serial.port import Port, PortConfig, Trace, after
from dialin.drivers.serial.toolpath import Point

POLL_S = 0.2  # GRBL asks for at most five status requests a second
_HOLD_S = 1.0  # the longest wait for the head to come to rest before the reset
_RESET = "\x18"
_NO_OVERRIDES = b"\x90\x99"  # feed and power back to 100%
_RESTING = {"Idle", "Alarm", "Check", "Sleep", "Hold:0", "Door:0", "Door:1"}
_BANNER = re.compile(r"Grbl\w* \d")
_NUMBER = r"(-?[0-9]{1,9}\.[0-9]+)"
_STATUS = re.compile(rf"<(\w+)(:\d)?\|([MW])Pos:{_NUMBER},{_NUMBER}[,|>]")
_OFFSET = re.compile(rf"\[(G54|G92):{_NUMBER},{_NUMBER}[,\]]")
_SETTING = re.compile(r"\$([0-9]{1,4})=(-?[0-9]{1,9}(?:\.[0-9]+)?)")
_ERRORS = {
    "1": "a word has no letter",
    "2": "a number is malformed",
    "3": "no such $ command",
    "5": "homing is not enabled ($22); push the head to its corner and switch the controller off and on",
    "8": "it is not idle",
    "9": "it is locked by an alarm or a jog",
    "11": "the line is too long",
    "15": "the jog leaves the machine's travel",
    "20": "the command is not supported",
    "21": "two commands on the line clash",
    "22": "no feed rate is set",
    "33": "the target is not valid",
}
_ALARMS = {"1": "a limit switch was hit", "2": "a move would leave its travel", "3": "it was reset while moving"}
_ALARMS |= dict.fromkeys(("4", "5"), "probing failed") | dict.fromkeys(("6", "7", "8", "9", "10"), "homing failed")


@dataclass(frozen=True)
class Status:
    state: str
    resting: bool
    position: Point
    in_work_coordinates: bool

    @classmethod
    def parse(cls, line: str) -> "Status | None":
        if not (match := _STATUS.match(line)):
            return None
        resting = match[1] + (match[2] or "") in _RESTING
        return cls(match[1], resting, (float(match[4]), float(match[5])), match[3] == "W")


class GrblLink:
    def __init__(self, config: PortConfig, trace: Trace, lost: Callable[[str], None]) -> None:
        self.port = Port(config, trace, self._watch, lost)
        self._config = config
        self._expect_banner = True
        self._alarm = ""
        self._talking = False

    def _watch(self, line: str) -> None:
        if _BANNER.search(line):
            self._alarm = ""
            if not self._expect_banner:
                self.port.lose("The laser's controller restarted, and has lost its place.")
        elif line.startswith("ALARM:") and not self._expect_banner:
            self._alarm = f"The laser reports {line[:9]}: {_ALARMS.get(line[6:], 'see its manual')}."
            self.port.interrupt(MachineFault(self._alarm))

    async def open(self) -> None:
        """Opening the port restarts some boards, which hear nothing until they have booted: so keep asking."""
        self._expect_banner = True
        await self.port.open()
        until = after(0.8 * self._config.connect_timeout_s)
        with self.port.listen() as lines:
            while after(0) < until:
                self.port.send("?")
                if await lines.find(Status.parse, 2 * POLL_S):
                    self._expect_banner, self._alarm = False, ""
                    return
        raise self.port.unanswered("GRBL 1.1", self._alarm or "After a limit alarm, GRBL is silent until it is reset.")

    async def status(self) -> Status:
        with self.port.listen() as lines:
            self.port.send("?")
            line = await lines.find(Status.parse, self._config.timeout_s)
        if line is None or (status := Status.parse(line)) is None:
            raise LinkError(f"The laser sent no status within {self._config.timeout_s:g} s. {self._alarm}".rstrip())
        return status

    async def heartbeat(self) -> None:
        if not (self._talking or self._expect_banner):  # both have their own deadlines, and homing answers no `?`
            try:
                await self.status()
            except MachineFault as alarm:
                raise LinkError(str(alarm)) from None

    async def send(self, command: str, dwell_s: float = 0) -> list[str]:
        """Send one line, never twice, and return what came before its `ok`. GRBL runs on after an error otherwise."""
        if self._alarm:  # it may have come right behind the last `ok`
            raise MachineFault(self._alarm)
        self._talking = True
        try:
            with self.port.listen() as lines:
                self.port.send(command + "\n")  # CRLF would earn two `ok`s
                patience = self._config.timeout_s + dwell_s
                replies: list[str] = []
                until = after(patience)
                while after(0) < until:
                    poll = min(after(POLL_S), until)
                    while (line := await lines.next(poll)) is not None:
                        if line == "ok":
                            return replies
                        if line.startswith("error:"):
                            reason = _ERRORS.get(line[6:], "see its manual")
                            raise MachineFault(f"The laser refused {command} with {line[:40]}: {reason}.")
                        if not (status := Status.parse(line)):
                            replies.append(line)
                        elif status.state in ("Run", "Hold", "Door", "Home"):  # `ok` waits for room in the planner
                            until = after(patience)
                    self.port.send("?")
        finally:
            self._talking = False
        raise LinkError(f"The laser did not acknowledge {command} within {patience:g} s.")

    def clear_overrides(self) -> None:
        """Another sender may have left them set, and they would scale every F and S without a word."""
        self.port.write(_NO_OVERRIDES)

    async def settings(self) -> dict[int, float]:
        """From `$$`. `$G` is no read-back: it echoes numbers that the machine will silently cap."""
        found = {int(m[1]): float(m[2]) for line in await self.send("$$") if (m := _SETTING.fullmatch(line))}
        if missing := {13, 22, 30, 32, 110, 111, 130, 131} - found.keys():
            raise LinkError(f"The laser's settings came without ${min(missing)}.")
        return found

    async def offset(self) -> Point:
        """What to add to G54 coordinates to get the machine's own. It is only read: setting it would wear EEPROM."""
        found = {m[1]: (float(m[2]), float(m[3])) for line in await self.send("$#") if (m := _OFFSET.match(line))}
        if len(found) < 2:
            raise LinkError("The laser did not report its work offsets.")
        return found["G54"][0] + found["G92"][0], found["G54"][1] + found["G92"][1]

    async def stop(self) -> None:
        """Hold, which darkens the beam and keeps the position, then reset. The reset goes out whatever happens."""
        with self.port.listen() as lines:
            self._expect_banner = True
            try:
                self.port.send("!")
                try:
                    until = after(min(_HOLD_S, self._config.timeout_s))
                    while after(0) < until:
                        self.port.send("?")
                        if await lines.find(lambda line: (s := Status.parse(line)) and s.resting, POLL_S):
                            break
                finally:
                    self.port.send(_RESET)
                if not await lines.find(_BANNER.search, self._config.timeout_s):
                    raise LinkError("The laser did not acknowledge the stop.")
            finally:
                self._expect_banner = False
