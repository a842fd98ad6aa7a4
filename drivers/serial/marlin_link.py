"""Marlin's side of a conversation: numbered lines, checksums, resends, and knowing which `ok` is whose.

One line is in flight at a time. Whenever it is in doubt what has been acknowledged, a marker is echoed (M118): as
Marlin answers in order, all that it had to say about earlier lines has arrived once the marker has.
"""

import asyncio
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import xor

from pydantic import Field

from dialin.drivers.errors import LinkError
from dialin.drivers.serial.port import Listener, Port, PortConfig, Trace, after

LONGEST_COMMAND = 95 - len("N99999999 *255")
_TRIES = 3
_RESENDS = 10
_MARKER = "dialin-"
_HEATING = re.compile(r"M(109|190|191)\b")
_TEMPERATURE = re.compile(r"[TB]\d?: ?-?\d")
_RESEND = re.compile(r"(?:Resend|rs)[: ]+N?([0-9]{1,9})")
_FATAL = re.compile(r"Thermal Runaway|Heating failed|(MAX|MIN)TEMP triggered|Printer (halted|stopped)|KILLED", re.I)
_NEEDS_RESET = "It must be reset: if it does not come back by itself, switch it off and on."


class LinkConfig(PortConfig):
    silent_move_s: float = Field(300, gt=0, description="The longest move, on a build that sends no `busy` lines.")


def frame(number: int, command: str) -> str:
    line = f"N{number} {command}"
    return f"{line}*{reduce(xor, line.encode('ascii'))}\n"


def _is_ok(line: str) -> bool:
    return line == "ok" or line.startswith("ok ")


class MarlinLink:
    def __init__(
        self,
        config: LinkConfig,
        trace: Trace,
        lost: Callable[[str], None],
        watch: Callable[[str], None],
    ) -> None:
        self.port = Port(config, trace, self._watch, lost)
        self._config, self._also_watch = config, watch
        self._turn = asyncio.Lock()
        self._number = 0
        self._previous = ""
        self._in_step = False
        self._greeted = False
        self._halting = False
        self._move_silence_s = config.silent_move_s

    def _watch(self, line: str) -> None:
        if self._greeted and line.lstrip("\0\N{REPLACEMENT CHARACTER}") == "start":
            self._in_step = False
            self.port.lose("The printer restarted, and has lost its settings.")
        elif _FATAL.search(line) and not self._halting:
            self.port.lose(f"The printer has shut down: {line[:120]!r}. {_NEEDS_RESET}")
        self._also_watch(line)

    async def open(self) -> None:
        """Any sign of life will do: a printer that is stuck in a heat-up must be reached, to be stopped."""
        self._in_step = self._greeted = self._halting = False
        await self.port.open()
        until = after(0.8 * self._config.connect_timeout_s)
        with self.port.listen() as lines:
            while after(0) < until:
                self.port.send(f"\nM118 {_MARKER}\n")  # the first LF ends any half line that the printer holds
                alive = await lines.find(
                    lambda line: _is_ok(line) or "busy:" in line or _TEMPERATURE.match(line),
                    min(1.0, self._config.timeout_s),
                )
                if alive:
                    self._greeted = True
                    return
        raise self.port.unanswered("Marlin", "A halted printer is silent until it is switched off and on.")

    async def heartbeat(self) -> None:
        if not (self._turn.locked() or self._halting):
            await self.send("M105")

    async def send(self, command: str, slow: bool = False) -> list[str]:
        """Have `command` run exactly once. Returns the replies up to its `ok`, unless they were lost.

        It is `slow` if it may wait for a heater or for moves, as almost any command of a print may.
        """
        async with self._turn:
            if not self._in_step:
                await self._begin()
            self._in_step = False  # stays so if this is cancelled
            self._number += 1
            replies = await self._exchange(self._number, command, self._move_silence_s if slow else 0)
            self._in_step, self._previous = not self._halting, command
            return replies

    async def _begin(self) -> None:
        with self.port.listen() as lines:
            await self._settle(lines, "", self._config.timeout_s)
        await self._exchange(0, "M110 N0")
        self._number, self._previous = 1, "M113"
        keepalive = re.search(r"M113 S([1-9][0-9]?)\b", " ".join(await self._exchange(1, "M113")))
        self._move_silence_s = int(keepalive[1]) if keepalive else self._config.silent_move_s

    async def _exchange(self, number: int, command: str, silence_s: float = 0) -> list[str]:
        unanswered = False
        with self.port.listen() as lines:
            for _ in range(_RESENDS):
                self.port.send(frame(number, command))
                replies: list[str] = []
                while not unanswered and (line := await self._next(lines, command, self._config.timeout_s)):
                    replies.append(line)
                    if _is_ok(line):
                        return replies
                    if _RESEND.match(line):
                        break
                # The printer may be at work in silence, or have lost the line, or we its `ok`. And a resend request
                # may or may not be followed by an `ok`, which acknowledges nothing.
                replies += await self._settle(lines, command, self._config.timeout_s + silence_s)
                wanted = [int(match[1]) for reply in replies if (match := _RESEND.match(reply))]
                if wanted and number and wanted[-1] != number:
                    if wanted[-1] == number + 1:
                        return []
                    if not 0 < wanted[-1] == number - 1 == self._number - 1:
                        raise LinkError(f"The printer has lost count: after line {number} it asked for {wanted[-1]}.")
                    # The line before lost its N on the way, and got the `ok` of an unknown command.
                    await self._exchange(number - 1, self._previous, self._move_silence_s)
                    lines.lines.clear()
                if not wanted and (unanswered or any(map(_is_ok, replies))):
                    return replies  # newer builds drop the repeat of a line that they have run, without a word
                unanswered = not wanted  # the line or its `ok` was lost; the number keeps it from running twice
        raise LinkError(f"The printer did not receive {command} intact in {_RESENDS} tries. Check the cable.")

    async def _next(self, lines: Listener, command: str, patience: float) -> str | None:
        """The next line that is not a mere sign of life, or None after a `wait` or `patience` without one of those."""
        until = after(patience)
        while (line := await lines.next(until)) is not None:
            if "busy:" in line or (_TEMPERATURE.match(line) and _HEATING.match(command)):
                until = after(patience)
            elif not _TEMPERATURE.match(line):
                break
        return None if line == "wait" else line

    async def _settle(self, lines: Listener, command: str, patience: float) -> list[str]:
        """Everything that the printer still had to say."""
        heard: list[str] = []
        for _ in range(_TRIES):
            marker = _MARKER + secrets.token_hex(4)
            self.port.send(f"M118 {marker}\n")
            while line := await self._next(lines, command, patience):
                heard.append(line)
                if marker in line and await lines.find(_is_ok, self._config.timeout_s):
                    return heard[: next(place for place, text in enumerate(heard) if _MARKER in text)]
            patience = self._config.timeout_s
        raise LinkError(f"The printer stopped answering{f' at {command}' if command else ''}.")

    async def cancel(self) -> None:
        """End any wait, drop planned moves and switch the heaters off. A printer that does not obey is halted."""
        with self.port.listen() as lines:
            # Unnumbered, as only then does a printer without an emergency parser act on M108 and M410 at once.
            self.port.send("M108\nM410\nM104 S0\nM140 S0\n")
            try:
                async with self._turn:
                    self._in_step = False
                    await self._settle(lines, "", self._config.timeout_s)
                    self.port.send("M27\n")
                    if "SD printing byte" in " ".join(await self._settle(lines, "", self._config.timeout_s)):
                        self.port.send("M524\n")  # a print from its own card would go on with cold heaters
                        await self._settle(lines, "", self._config.timeout_s)
            except BaseException:
                with suppress(LinkError):
                    self.port.send("M112\n")
                raise

    async def halt(self) -> None:
        with self.port.listen() as lines:
            self._halting, self._in_step = True, False
            self.port.send("M112\n")
            if not await lines.find(_FATAL.search, self._config.timeout_s):
                raise LinkError(f"The printer did not acknowledge the stop. {_NEEDS_RESET}")
        self.port.lose(f"The printer was halted. {_NEEDS_RESET}")
