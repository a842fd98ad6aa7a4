"""A machine's campaigns by id. All but the few in use are kept packed, so that months of them cost little memory."""

import io
import pickle
import weakref
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dialin.controller.campaigns.campaign import Campaign, Status
from dialin.controller.campaigns.definition import Definition

AWAKE = 3


@dataclass(frozen=True, slots=True)
class Label:
    """What can be said of a campaign without unpacking it."""

    id: str
    name: str
    status: Status
    opened: str
    entries: int
    answers: int
    runs: int
    adopted: bool

    @classmethod
    def of(cls, campaign: Campaign) -> "Label":
        counts = campaign.entries, len(campaign.standing), campaign.runs
        return cls(campaign.id, campaign.name, campaign.status, campaign.opened, *counts, bool(campaign.adopted))


@dataclass(frozen=True, slots=True)
class _Packed:
    label: Label
    parts: str  # their ids, each between spaces
    data: bytes
    original: weakref.ref[Campaign]  # a request under way may still hold it, and there must never be two


class _Packer(pickle.Pickler):
    def reducer_override(self, item: object) -> Any:
        """Without its cached survey of allowed recipes, which is large."""
        if isinstance(item, Definition):
            return Definition.model_validate_json, (item.model_dump_json(),)
        return NotImplemented


class Shelf(Mapping[str, Campaign]):
    def __init__(self) -> None:
        self._ids: dict[str, str] = {}  # by name, oldest first
        self._awake: dict[str, Campaign] = {}  # the one used last is last
        self._packed: dict[str, _Packed] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids.values())

    def __contains__(self, id: object) -> bool:
        return id in self._awake or id in self._packed

    def __getitem__(self, id: str) -> Campaign:
        campaign = self._awake.pop(id, None) or self._packed[id].original()
        return self._keep(campaign or pickle.loads(zlib.decompress(self._packed[id].data)))

    @property
    def labels(self) -> list[Label]:
        return [Label.of(self._awake[id]) if id in self._awake else self._packed[id].label for id in self]

    def add(self, campaign: Campaign) -> None:
        self._ids[campaign.name] = campaign.id
        self._keep(campaign)

    def named(self, name: str) -> Campaign | None:
        return self[self._ids[name]] if name in self._ids else None

    def with_part(self, part: str) -> Campaign | None:
        awake = (id for id, campaign in self._awake.items() if part in campaign.parts)
        packed = (id for id, packed in self._packed.items() if " " not in part and f" {part} " in packed.parts)
        id = next(awake, None) or next(packed, None)
        return self[id] if id else None

    def _keep(self, campaign: Campaign) -> Campaign:
        self._awake[campaign.id] = campaign
        if len(self._awake) > AWAKE:
            self._pack(self._awake.pop(next(iter(self._awake))))
        return campaign

    def _pack(self, campaign: Campaign) -> None:
        label, before = Label.of(campaign), self._packed.get(campaign.id)
        if before and before.label == label:
            data = before.data
        else:
            _Packer(stream := io.BytesIO()).dump(campaign)
            data = zlib.compress(stream.getvalue(), 1)
        self._packed[campaign.id] = _Packed(label, f" {' '.join(campaign.parts)} ", data, weakref.ref(campaign))
