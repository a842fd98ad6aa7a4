"""Finds the driver that a profile names, importing only that one.

A driver's module exports `DRIVER`: a subclass of `Driver` whose `config_model` is the pydantic model of its
`[machine]` table (a subclass of `DriverConfig`). Another package adds one with an entry point that names such a module:

    [project.entry-points."dialin.drivers"]
    opcua = "dialin_opcua.driver"
"""

from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from dialin.drivers.config import DriverConfig
from dialin.drivers.errors import ProfileError
from dialin.drivers.interface import Driver

_ENTRY_POINTS = "dialin.drivers"
_BUILT_IN = {
    "modbus": "dialin.drivers.modbus.driver",
    "mqtt": "dialin.drivers.mqtt.driver",
    "manual": "dialin.drivers.manual",
    "grbl": "dialin.drivers.serial.grbl",
    "marlin": "dialin.drivers.serial.marlin",
    "lines": "dialin.drivers.serial.lines",
}


def driver_names() -> list[str]:
    return sorted({*_BUILT_IN, *entry_points(group=_ENTRY_POINTS).names})


def driver_class(name: object) -> type[Driver[Any]]:
    if isinstance(name, str) and name in _BUILT_IN:
        module = _BUILT_IN[name]
    elif name in driver_names():
        module = entry_points(group=_ENTRY_POINTS)[str(name)].module
    else:
        problem = "is missing" if name is None else f"{name!r} is not installed"
        raise ProfileError(f"machine.driver {problem}; choose one of {', '.join(driver_names())}")
    try:
        driver: type[Driver[Any]] = import_module(module).DRIVER
    except (ImportError, AttributeError) as error:
        raise ProfileError(f"machine.driver {name!r} could not be loaded: {error}") from error
    return driver


def parse_config(table: Mapping[str, Any], folder: Path = Path()) -> DriverConfig:
    """A profile's `[machine]` table, validated. `folder` is the profile's, for the files that it names.

    Raises ProfileError for an unknown driver, and pydantic's ValidationError (located from `[machine]`) for the rest.
    Follow it with `config.check(limits)`.
    """
    return driver_class(table.get("driver")).config_model.model_validate(table, context={"folder": folder})


def create_driver(config: DriverConfig) -> Driver[Any]:
    return driver_class(config.driver)(config)
