"""A machine with no connection: a person sets everything, starts it and stops it."""

from collections.abc import Collection, Mapping, Sequence

from pydantic import Field, field_validator

from dialin.drivers.config import DriverConfig, Recipe, SettingConfig, Value
from dialin.drivers.errors import Refused
from dialin.drivers.interface import Capabilities, Driver, Job, Outcome


class ManualConfig(DriverConfig):
    row: int = Field(1, ge=1, le=1000, description="The most parts that are made in one go, such as a plate.")

    @field_validator("settings")
    @classmethod
    def _none(cls, settings: Mapping[str, SettingConfig]) -> Mapping[str, SettingConfig]:
        if settings:
            raise ValueError("the manual driver pushes nothing; remove the [machine.settings] tables")
        return settings


class ManualDriver(Driver[ManualConfig]):
    config_model = ManualConfig

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(row=self.config.row)

    async def connect(self) -> None:
        """There is no link."""

    async def write(self, values: Recipe) -> None:
        raise Refused("A person sets this machine.")

    async def read(self, names: Collection[str]) -> dict[str, Value]:
        return {}

    async def start(self, jobs: Sequence[Job]) -> None:
        raise Refused("A person starts this machine.")

    async def wait(self, jobs: Sequence[Job]) -> list[Outcome]:
        return [Outcome() for _ in jobs]

    async def stop(self) -> None:
        raise Refused("A person stops this machine.")

    async def close(self) -> None:
        """There is no link."""


DRIVER = ManualDriver
