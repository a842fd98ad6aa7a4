"""Values to and from MQTT payloads, which are bare text or JSON. In a JSON key, dots mean nesting."""

import json
import math
from typing import Any

from dialin.drivers.config import Value

MAX_PAYLOAD = 65_536  # bytes; a longer message is ignored


def encode(value: Value, key: str | None) -> str:
    if key is None:
        return str(value)
    document: Any = value
    for name in reversed(key.split(".")):
        document = {name: document}
    return json.dumps(document, allow_nan=False)


def decode(payload: bytes, key: str | None) -> Value | None:
    """A finite number if it is one, else text. None if the payload does not hold what is expected."""
    if key is not None:
        return pick(parse(payload), key)
    try:
        return scalar(payload.decode().strip()) if len(payload) <= MAX_PAYLOAD else None
    except UnicodeError:
        return None


def parse(payload: bytes) -> object:
    try:
        return json.loads(payload.decode()) if len(payload) <= MAX_PAYLOAD else None
    except (ValueError, RecursionError):
        return None


def pick(document: object, key: str) -> Value | None:
    for name in key.split("."):
        document = document.get(name) if isinstance(document, dict) else None
    return scalar(document)


def scalar(value: object) -> Value | None:
    if isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, int | float | str) or value == "":
        return None
    try:
        return number if math.isfinite(number := float(value)) else None
    except OverflowError:
        return None
    except ValueError:
        return str(value)
