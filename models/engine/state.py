"""The engine's cache as bytes. They hold only data, so reading ones from elsewhere can run no code."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from dialin.models.criteria import Score
from dialin.models.engine.chain import ChainState
from dialin.models.engine.fit import Carried
from dialin.models.engine.model import Cache, Selection

_HEADER = b"dialin chains 1\n"  # count up when a hyperparameter changes its meaning
_CLASSES = {kind.__name__: kind for kind in (Carried, ChainState, Score, Selection)}


def _plain(thing: Any) -> dict[str, Any]:
    if isinstance(thing, bytes):
        return {"is": "bytes", "text": base64.b64encode(thing).decode()}
    if isinstance(thing, np.ndarray):
        return {"is": "array", "shape": thing.shape, "floats": thing.astype("<f8").tobytes()}
    return {"is": type(thing).__name__, **vars(thing)}


def _revived(fields: dict[str, Any]) -> Any:
    match fields.pop("is"):
        case "bytes":
            return base64.b64decode(fields["text"])
        case "array":
            return np.frombuffer(fields["floats"], "<f8").reshape(fields["shape"]).astype(float)
        case name:
            return _CLASSES[name](**fields)


def _checked(body: bytes) -> bytes:
    return _HEADER + zlib.crc32(body).to_bytes(4) + body


def pack(cache: Cache) -> bytes:
    return _checked(json.dumps(list(cache.items()), default=_plain).encode())


def unpack(state: bytes | None) -> Cache:
    """Empty if the bytes are damaged or of another version: the answers alone rebuild everything."""
    if not isinstance(state, bytes | None):
        raise ValueError(f"state must be the bytes of another optimiser's state, not {type(state).__name__}")
    if state is None or state != _checked(body := state[len(_HEADER) + 4 :]):
        return {}
    return dict(json.loads(body, object_hook=_revived))
