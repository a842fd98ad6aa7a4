"""Reads a profile. Every error names the file, the key and the fix."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dialin.controller.errors import Invalid, SetupError
from dialin.controller.profiles.explaining import explain
from dialin.controller.profiles.profile import Profile, ProfileFile
from dialin.drivers import registry
from dialin.drivers.errors import ProfileError
from dialin.drivers.simulators.registry import SIMULATORS

MAX_BYTES = 256 * 1024


def load(path: Path) -> Profile:
    try:
        return _validate(_read(path), path)
    except (SetupError, Invalid, ProfileError) as error:
        raise SetupError(f"{path}: {error}") from error


def shipped() -> dict[str, Path]:
    """The profiles that come with dialin, by name."""
    return {path.stem: path for path in sorted(Path(str(files("dialin.configs"))).rglob("*.toml"))}


@cache
def presets() -> dict[str, Profile]:
    """Those that need no connection, and can be chosen on the page."""
    return {name: load(path) for name, path in shipped().items() if path.parent.name == "presets"}


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise SetupError(f"a profile may hold at most {MAX_BYTES // 1024} KB")
        return tomllib.loads("\n".join(content.decode("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ").splitlines()))
    except FileNotFoundError as error:
        raise SetupError("no such file; `dialin init` writes a profile to start from") from error
    except OSError as error:
        raise SetupError(f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SetupError("this is not UTF-8 text; save it again as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise SetupError(f"not valid TOML: {error}. Write text in straight quotes, and numbers like 0.5.") from error


def _validate(tables: dict[str, Any], path: Path) -> Profile:
    try:
        file = ProfileFile.model_validate(tables)
    except ValidationError as error:
        raise SetupError(explain(error, ProfileFile)) from error
    try:
        machine = registry.parse_config(file.machine, path.parent)
    except ValidationError as error:
        model = registry.driver_class(file.machine["driver"]).config_model
        raise SetupError(explain(error, model, under=("machine",))) from error
    if file.simulator not in (None, *SIMULATORS):
        raise SetupError(f"simulator: there is no {file.simulator!r}; choose one of {', '.join(SIMULATORS)}")
    machine_id = file.id or re.sub(r"[^\w-]+", "-", path.stem.lower())
    profile = Profile(machine_id, file.name or path.stem, file.simulator, file.unattended, file, machine, file.files)
    profile.check_fit(file)
    return profile
