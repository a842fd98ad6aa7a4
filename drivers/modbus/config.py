"""The `[machine]` table of a Modbus machine: its link and its register map."""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from dialin.drivers.config import DriverConfig, Host, Limits, SettingConfig, Table, Value
from dialin.drivers.errors import ProfileError

Area = Literal["holding", "input", "coil", "discrete"]
ByteOrder = Literal["ABCD", "CDAB", "BADC", "DCBA"]

BIT_AREAS = ("coil", "discrete")
_FORMATS = {"uint16": ">H", "int16": ">h", "uint32": ">I", "int32": ">i", "float32": ">f"}
_WORDS = {1: struct.Struct(">H"), 2: struct.Struct(">2H")}
_PREFIXES: dict[str, Area] = {"0": "coil", "1": "discrete", "3": "input", "4": "holding"}


class Place(NamedTuple):
    """Where a value is, as the wire counts: from 0."""

    area: Area
    address: int
    size: int


class Point(Table):
    """A number in the machine: value = stored number × `scale` + `offset`."""

    address: int | str
    table: Area | None = None
    type: Literal["uint16", "int16", "uint32", "int32", "float32"] = "uint16"
    byte_order: ByteOrder = "ABCD"
    scale: float = 1.0
    offset: float = 0.0

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.scale == 0:
            raise ValueError("scale cannot be 0")
        if isinstance(self.address, str) and not (self.address.isascii() and self.address.isdigit()):
            raise ValueError('address must be a whole number, such as 12 or "00012"')
        return self

    @property
    def size(self) -> int:
        return 2 if self.type.endswith("32") else 1

    def encode(self, value: float) -> list[int]:
        try:
            stored = (value - self.offset) / self.scale
            if not math.isfinite(stored):
                raise OverflowError
            data = struct.pack(_FORMATS[self.type], stored if self.type == "float32" else round(stored))
        except (struct.error, OverflowError):
            raise ValueError(f"{value} does not fit in {self.type} with scale {self.scale:g}") from None
        words = _WORDS[len(data) // 2].unpack(data)
        return list(words) if self.byte_order == "ABCD" else self._reorder(words)

    def decode(self, words: Sequence[int]) -> float:
        if self.byte_order != "ABCD":
            words = self._reorder(words)
        stored = (
            words[0]
            if self.type == "uint16"
            else struct.unpack(_FORMATS[self.type], _WORDS[len(words)].pack(*words))[0]
        )
        if self.type == "float32" and abs((short := float(f"{stored:.7g}")) - stored) <= abs(stored) * 2**-24:
            stored = short  # 0.1, not 0.10000000149
        if self.scale == 1 and not self.offset:
            return float(stored)
        return float(f"{stored * self.scale + self.offset:.12g}")

    def _reorder(self, words: Sequence[int]) -> list[int]:
        if self.byte_order in ("BADC", "DCBA"):
            words = [word >> 8 | (word & 0xFF) << 8 for word in words]
        return list(reversed(words) if self.byte_order in ("CDAB", "DCBA") else words)


class Location(Table):
    address: int | str
    table: Area | None = None


class ModbusSetting(Point, SettingConfig):
    codes: Mapping[str, int] = Field({}, description="The number that stands for each choice.")
    read_back: Location | Literal[False] | None = Field(None, description="Where to read it, if elsewhere.")

    @property
    def resolution(self) -> float:
        return 0.0 if self.type == "float32" else abs(self.scale)

    @property
    def reading(self) -> Point:
        return self.model_copy(update=dict(self.read_back)) if self.read_back else self

    def agrees(self, planned: Value, actual: Value) -> bool:
        if super().agrees(planned, actual):
            return True
        return self.type == "float32" and actual == self.from_words(self.words(planned))

    def words(self, value: Value) -> list[int]:
        if not isinstance(value, str):
            return self.encode(value)
        if value not in self.codes:
            raise ValueError(f"codes has no number for the choice {value!r}")
        return self.encode(self.codes[value])

    def from_words(self, words: Sequence[int]) -> Value:
        number = self.decode(words)
        for choice, code in self.codes.items():
            if code == number:
                return choice
        return number

    def check(self, limits: Limits) -> None:
        if len(set(self.codes.values())) < len(self.codes):
            raise ValueError("each choice in codes needs a number of its own")
        exact = limits.values or limits.step
        for value in limits.examples():
            stored = self.from_words(self.words(value))
            if exact and self.type != "float32" and not SettingConfig(tolerance=self.tolerance).agrees(value, stored):
                raise ValueError(f"{value} would be stored as {stored}; correct scale or type, or the setting's step")


class Flag(Point):
    """A state that the machine reports: on when it is not 0, when `bit` is set, or when it `equals` a number."""

    type: Literal["uint16", "int16", "uint32", "int32"] = "uint16"
    bit: int | None = Field(None, ge=0, le=31)
    equals: int | None = None

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if (self.scale, self.offset) != (1, 0):
            raise ValueError("a state has no scale or offset")
        if self.bit is not None and (self.equals is not None or self.bit >= 16 * self.size):
            raise ValueError(f"bit must be below {16 * self.size}, and cannot be combined with equals")
        return self

    def state(self, words: Sequence[int]) -> int:
        number = int(self.decode(words))
        if self.bit is not None:
            return number >> self.bit & 1
        return number if self.equals is None else int(number == self.equals)


class Done(Flag):
    counts: bool = Field(False, description="It is a count of finished parts, not a flag.")


class Command(Point):
    """`value` is written once, and `rest` when the machine has taken it; with `hold`, only when the run is over."""

    value: int = 1
    rest: int = 0
    hold: bool = False


class ModbusConfig(DriverConfig):
    host: Host | None = None
    port: int = Field(502, ge=1, le=65535)
    serial_port: str | None = None
    baud: int = Field(19200, ge=300, le=4_000_000)
    parity: Literal["even", "odd", "none"] = "even"  # the standard's default, unlike pymodbus's
    stop_bits: Literal[1, 2] = 1
    local_echo: bool = False
    unit: int = Field(1, ge=0, le=255)
    addressing: Literal["from_0", "from_1", "prefixed"] = "from_0"
    merge_requests: bool = True
    only_function_16: bool = False
    poll_s: float = Field(0.1, gt=0, le=60)
    pulse_s: float = Field(0.1, ge=0, le=5)
    settings: Mapping[str, ModbusSetting] = {}
    measurements: Mapping[str, Point] = {}
    start: Command | None = None
    stop: Command | None = None
    busy: Flag | None = None
    done: Done | None = None
    fault: Flag | None = None
    heartbeat: Point | None = None

    def place(self, point: Point) -> Place:
        address, area = int(point.address), point.table
        if self.addressing == "prefixed":
            digits = str(point.address).zfill(5)
            if len(digits) > 6 or digits[0] not in _PREFIXES or area not in (None, _PREFIXES[digits[0]]):
                raise ValueError(f"{point.address} is no {area or 'prefixed'} address, such as 40001 or 400001")
            address, area = int(digits[1:]), _PREFIXES[digits[0]]
        address -= self.addressing != "from_0"
        if not 0 <= address <= 0x10000 - point.size:
            raise ValueError(f'address {point.address} is out of range with addressing = "{self.addressing}"')
        return Place(area or "holding", address, point.size)

    def written_points(self) -> Iterator[tuple[str, Point]]:
        yield from ((f"settings.{name}", setting) for name, setting in self.settings.items())
        yield from ((key, point) for key in ("start", "stop", "heartbeat") if (point := getattr(self, key)))

    def read_points(self) -> Iterator[tuple[str, Point]]:
        yield from ((f"settings.{name}", s.reading) for name, s in self.settings.items() if s.read_back is not False)
        yield from ((key, point) for key in ("busy", "done", "fault") if (point := getattr(self, key)))
        yield from ((f"measurements.{name}", point) for name, point in self.measurements.items())

    def check(self, limits: Mapping[str, Limits]) -> None:
        super().check(limits)
        for name, setting in self.settings.items():
            if self.place(setting).area == "coil" and any(setting.words(v)[0] > 1 for v in limits[name].examples()):
                raise ProfileError(f"machine.settings.{name}: a coil holds only 0 or 1")

    @model_validator(mode="after")
    def _one_link(self) -> Self:
        if (self.host is None) == (self.serial_port is None):
            raise ValueError("give either host (Modbus TCP) or serial_port (Modbus RTU)")
        if self.serial_port and not 1 <= self.unit <= 247:
            raise ValueError("unit must be 1 to 247 on a serial line; 0 would reach every device on it")
        if not any(self.read_points()):
            raise ValueError("nothing can be read from this machine; add a [machine.settings.NAME] with its address")
        return self

    @model_validator(mode="after")
    def _sound_map(self) -> Self:
        for key, point in (*self.written_points(), *self.read_points()):
            try:
                if self.place(point).area in BIT_AREAS and (point.type, point.byte_order) != ("uint16", "ABCD"):
                    raise ValueError("a single bit has no type or byte_order")
                if isinstance(point, Command):
                    highest = max(*point.encode(point.value), *point.encode(point.rest))
                    if highest > 1 and self.place(point).area == "coil":
                        raise ValueError("a coil holds only 0 or 1")
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
        return self

    @model_validator(mode="after")
    def _writes_apart(self) -> Self:
        taken: dict[tuple[Area, int], str] = {}
        for key, point in self.written_points():
            area, first, size = self.place(point)
            if area not in ("holding", "coil"):
                raise ValueError(f'{key}: the {area} table cannot be written; use "holding" or "coil"')
            for address in range(first, first + size):
                other = taken.setdefault((area, address), key)
                if other != key and not (key == "stop" and self.start and self.place(self.start) == self.place(point)):
                    raise ValueError(f"{key} overlaps {other}; a 32-bit value takes two registers")
        return self

    @model_validator(mode="after")
    def _sound_handshake(self) -> Self:
        if self.start and self.start.encode(self.start.value) == self.start.encode(self.start.rest):
            raise ValueError("start: value and rest must differ")
        if self.start and self.stop and self.place(self.start) == self.place(self.stop):
            start = self.start.encode(self.start.value)
            if start in (self.stop.encode(self.stop.value), self.stop.encode(self.stop.rest)):
                raise ValueError("stop shares start's address, so its value and rest must differ from start's value")
        return self
