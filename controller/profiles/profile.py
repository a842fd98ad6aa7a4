"""A profile: one machine, how to reach it, and what to tune on it."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from dialin.controller.campaigns.definition import Job, Name, SettingTable
from dialin.drivers.config import DriverConfig, Limits


class ProfileFile(Job):
    name: Name
    id: str | None = Field(default=None, pattern=r"^[a-z0-9_-]{1,64}$")
    simulator: Name | None = None
    unattended: bool = False
    machine: dict[str, Any]  # its keys depend on the driver, which validates it


@dataclass(frozen=True)
class Profile:
    id: str  # names the machine in the journal and in addresses
    name: str
    simulator: str | None
    unattended: bool
    job: Job
    machine: DriverConfig

    @property
    def limits(self) -> dict[str, Limits]:
        return {name: _limits(table) for name, table in self.job.settings.items()}

    def with_machine(self, keys: dict[str, Any]) -> "Profile":
        return replace(self, machine=self.machine.model_copy(update=keys))

    def logging_wire(self, wanted: bool) -> "Profile":
        return self.with_machine({"log_traffic": True}) if wanted else self


def _limits(table: SettingTable) -> Limits:
    return Limits(table.low, table.high, table.spacing, tuple(table.choices or table.levels or ()), table.unit)
