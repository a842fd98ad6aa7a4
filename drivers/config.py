"""What every driver's `[machine]` table has in common."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from dialin.drivers.errors import ProfileError

Value = float | int | str
Recipe = Mapping[str, Value]


@dataclass(frozen=True)
class Limits:
    """What the profile allows for one setting: `low` to `high` for a number, `values` for levels and choices."""

    low: float | None = None
    high: float | None = None
    step: float | None = None
    values: tuple[Value, ...] = ()
    unit: str = ""

    def examples(self) -> tuple[Value, ...]:
        """Values that the wire must be able to carry."""
        if self.values or self.low is None or self.high is None:
            return self.values
        return (self.low, self.high, self.low + self.step) if self.step else (self.low, self.high)

    def holds(self, value: Value) -> bool:
        if self.low is None or self.high is None or isinstance(value, str):
            return value in self.values
        return self.low <= value <= self.high

    def __str__(self) -> str:
        span = ", ".join(map(str, self.values)) if self.values else f"{self.low:g} to {self.high:g}"
        return f"{span} {self.unit}".rstrip()


def _beside_profile(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "")) / path


ProfilePath = Annotated[Path, AfterValidator(_beside_profile)]
"""A file named in a profile. A relative one is looked for in the profile's folder."""


def _bare_host(host: str) -> str:
    if not re.fullmatch(r"[\w.:%-]{1,253}", host) or host.count(":") == 1:
        raise ValueError('give only the name or address, such as "192.168.1.20", with no scheme, login or port')
    return host


Host = Annotated[str, AfterValidator(_bare_host)]
"""Messages repeat the host, so it must not be a URL with a password in it."""


class Table(BaseModel):
    """A table of a profile. A misspelt key is an error, and an error never repeats a value, which may be a secret."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


class SettingConfig(Table):
    """`[machine.settings.NAME]`: how one setting travels. Drivers add their own keys."""

    tolerance: float | None = Field(None, ge=0, description="How far the read-back may be from the planned value.")

    @property
    def resolution(self) -> float:
        """The smallest difference that the wire carries. Half of it is the default tolerance."""
        return 0.0

    def agrees(self, planned: Value, actual: Value) -> bool:
        if planned == actual or isinstance(planned, str) or isinstance(actual, str):
            return planned == actual
        tolerance = self.resolution / 2 if self.tolerance is None else self.tolerance
        return math.isclose(planned, actual, rel_tol=1e-7, abs_tol=tolerance * (1 + 1e-6))  # 1e-7: a 32-bit float

    def check(self, limits: Limits) -> None:
        """Raise ValueError if the wire cannot carry what the profile allows."""


class DriverConfig(Table):
    """`[machine]`. A driver subclasses this and narrows `settings`. Settings not listed there are set by hand."""

    driver: str
    settings: Mapping[str, SettingConfig] = {}
    confirm: tuple[str, ...] = Field((), description="What a person must confirm before each start.")
    timeout_s: float = Field(3.0, gt=0, le=600, description="The longest wait for one reply.")
    connect_timeout_s: float = Field(15.0, gt=0, le=600)
    prepare_timeout_s: float = Field(900.0, gt=0, description="The longest heat-up, or operator action.")
    run_timeout_s: float = Field(3600.0, gt=0, description="The longest run. After it, the machine is stopped.")
    heartbeat_s: float = Field(1.0, gt=0, le=600, description="How often the link is checked.")
    log_traffic: bool = False

    def check(self, limits: Mapping[str, Limits]) -> None:
        """Raise ProfileError unless this table fits the profile's `[settings]`."""
        for name, setting in self.settings.items():
            if name not in limits:
                raise ProfileError(f"machine.settings.{name}: no such setting; the profile has {', '.join(limits)}")
            try:
                setting.check(limits[name])
            except ValueError as error:
                raise ProfileError(f"machine.settings.{name}: {error}") from None
