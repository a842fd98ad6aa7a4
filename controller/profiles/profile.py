"""A profile: one machine, how to reach it, and what to tune on it."""

import difflib
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import Field, model_validator

from dialin.controller.campaigns.definition import MAX_OUTCOMES, Job, Name, SettingTable, Text
from dialin.controller.errors import Invalid
from dialin.controller.files.config import FilesTable
from dialin.drivers.config import DriverConfig, Limits
from dialin.drivers.errors import ProfileError
from dialin.drivers.registry import create_driver, parse_config


class ProfileFile(Job):
    name: Text = ""
    id: str | None = Field(default=None, pattern=r"^[a-z0-9_-]{1,64}$")
    simulator: Name | None = None
    unattended: bool = False
    machine: dict[str, Any]  # its keys depend on the driver, which validates it
    files: FilesTable = FilesTable()

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        self.check_start()
        return self


@dataclass(frozen=True)
class Profile:
    id: str  # names the machine in the journal and in addresses
    name: str
    simulator: str | None
    unattended: bool
    job: Job
    machine: DriverConfig
    files: FilesTable = field(default_factory=FilesTable)

    @classmethod
    def by_hand(cls, id: str, name: str, job: Job) -> "Profile":
        """For a machine that was added on the page."""
        return cls(id, name, None, False, job, parse_config({"driver": "manual"}))

    @property
    def limits(self) -> dict[str, Limits]:
        return {name: _limits(table) for name, table in self.job.settings.items()}

    def check_fit(self, job: Job) -> None:
        """Raise unless this machine's wires can carry the job."""
        try:
            self.machine.check({name: _limits(table) for name, table in job.settings.items()})
        except ProfileError as error:
            raise Invalid(str(error)) from error
        for name in self.machine.settings:
            if job.settings[name].unit != (unit := self.job.settings[name].unit):
                raise Invalid(f"{name} is sent to the machine, so its unit must stay {unit or 'empty'}.")
        reported = create_driver(self.machine).capabilities.measurements
        if len({*reported, *job.outcomes}) > MAX_OUTCOMES:
            raise Invalid(
                f"machine: it and the outcomes may give at most {MAX_OUTCOMES} numbers; keep those that matter"
            )
        unused = [name for name in reported if name not in job.outcomes]
        for name, table in job.outcomes.items():
            if not table.formula and (close := difflib.get_close_matches(name.lower(), unused, 1, cutoff=0.85)):
                raise Invalid(f"outcomes.{name}: the machine reports no such number; did you mean {close[0]}?")

    def with_machine(self, keys: dict[str, Any]) -> "Profile":
        return replace(self, machine=self.machine.model_copy(update=keys))

    def logging_wire(self, wanted: bool) -> "Profile":
        return self.with_machine({"log_traffic": True}) if wanted else self


def _limits(table: SettingTable) -> Limits:
    return Limits(table.low, table.high, table.spacing, tuple(table.choices or table.levels or ()), table.unit)
