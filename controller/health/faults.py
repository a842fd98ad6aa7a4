"""Faults of the computer, as opposed to a machine. Every tablet shows them for as long as they last."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import structlog

log = structlog.get_logger()

Code = Literal["disk_low", "disk_full", "locked", "damaged", "unwritable", "backup", "engine_slow", "engine", "clock"]

CODES: tuple[Code, ...] = get_args(Code)

_WORDS: dict[Code, tuple[str, str]] = {
    "disk_low": ("The PC's disk is nearly full.", "Free some space on it soon."),
    "disk_full": ("The PC's disk is full, so nothing can be saved or started.", "Free some space on it."),
    "locked": ("Another program has locked dialin's data.", "Close that program on the PC."),
    "damaged": (
        "dialin's data is damaged, so nothing can be saved or started.",
        "On the PC, restart dialin and run `dialin restore`.",
    ),
    "unwritable": ("dialin cannot write to the PC's disk.", "Check the disk, and who may write to the data folder."),
    "backup": ("The daily backup could not be made.", "Check the PC's disk and dialin's log."),
    "engine_slow": ("The calculation is taking longer than usual.", "Wait: dialin restarts it if it is stuck."),
    "engine": ("The calculation was cut short and has been restarted.", "If this lasts, check the PC's free memory."),
    "clock": ("The PC's clock is wrong or has jumped.", "Check its date and time. The order of the history is safe."),
}


@dataclass(frozen=True)
class Fault:
    code: Code
    message: str
    advice: str

    @classmethod
    def of(cls, code: Code) -> "Fault":
        return cls(code, *_WORDS[code])


class Faults:
    """Each source has at most one fault at a time."""

    def __init__(self) -> None:
        self.changed: Callable[[], None] = lambda: None
        self._by_source: dict[str, Fault] = {}

    @property
    def present(self) -> list[Fault]:
        return list(self._by_source.values())

    def report(self, source: str, code: Code | None) -> None:
        fault = Fault.of(code) if code else None
        if fault == self._by_source.get(source):
            return
        if fault:
            log.warning(f"{fault.message} {fault.advice}", fault=code)
            self._by_source[source] = fault
        else:
            log.info("the fault has passed", fault=self._by_source.pop(source).code)
        self.changed()
