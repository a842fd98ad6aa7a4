"""Reads a register map, and recognises the usual mistakes in it by trying the other readings."""

from collections.abc import Mapping
from typing import get_args

from dialin.drivers.config import Limits
from dialin.drivers.interface import Finding
from dialin.drivers.modbus.config import BIT_AREAS, ByteOrder, Flag, ModbusConfig, ModbusSetting, Place
from dialin.drivers.modbus.link import Link, Rejected


async def diagnose(config: ModbusConfig, link: Link, limits: Mapping[str, Limits]) -> list[Finding]:
    async def read(place: Place, shift: int = 0) -> list[int] | None:
        try:
            address = place.address + shift
            return await link.read(place._replace(address=address)) if 0 <= address <= 0x10000 - place.size else None
        except Rejected:
            return None

    async def plausible(name: str, shift: int) -> bool:
        words = await read(config.place(settings[name].reading), shift)
        return words is not None and limits[name].holds(settings[name].from_words(words))

    settings = {name: setting for name, setting in config.settings.items() if setting.read_back is not False}
    findings = []
    for key, point in config.read_points():
        place, name = config.place(point), key.removeprefix("settings.")
        try:
            words = await link.read(place)
        except Rejected as error:
            findings.append(Finding("error", name, f"{error} {_address_hint(config, place)}"))
            continue
        if key.startswith("settings."):
            hint = "" if place.area in BIT_AREAS else _encoding_hint(settings[name], words, limits[name])
            findings.append(Finding.reading(name, settings[name].from_words(words), limits[name], hint))
        elif isinstance(point, Flag):
            state = point.state(words)
            findings.append(Finding("warning" if state and key != "done" else "ok", key, f"reads {state}"))
        else:
            findings.append(Finding("ok", key, f"reads {point.decode(words):g}"))

    fitting = sum(finding.level == "ok" for finding in findings if finding.subject in settings)
    if fitting < len(settings):
        for shift, direction, counts in ((-1, "lower", "from_1"), (1, "higher", "from_0")):
            if (shifted := sum([await plausible(name, shift) for name in settings])) > fitting:
                text = f"The addresses may be off by one: one {direction}, {shifted} of {len(settings)} are in range."
                if config.addressing not in (counts, "prefixed"):
                    text += f' Try addressing = "{counts}".'
                findings.append(Finding("warning", "addressing", text))
    return findings


def _address_hint(config: ModbusConfig, place: Place) -> str:
    if config.addressing != "prefixed" and place.address >= 10000:
        return 'If the manual numbers them like 40001, set addressing = "prefixed".'
    return "Check address, table and addressing."


def _encoding_hint(setting: ModbusSetting, words: list[int], limits: Limits) -> str:
    others: list[tuple[str, str | float]] = []
    if setting.size == 2:
        others += [("byte_order", order) for order in get_args(ByteOrder)]
        others += [("type", "float32"), ("type", "int32")]
    else:
        others += [("type", "int16")]
    others += [("scale", setting.scale * 10.0**power) for power in (-1, 1, -2, 2, -3, 3)]
    for key, other in others:
        value = setting.model_copy(update={key: other}).from_words(words)
        if limits.holds(value):
            shown = f'"{other}"' if isinstance(other, str) else f"{other:g}"
            return f"With {key} = {shown} it would read {value}."
    return "If the machine's panel shows something else, check address, type and scale."
