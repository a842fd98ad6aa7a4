"""Looks around the broker for the usual mistakes: a wrong prefix, a retained command, a range the device lacks."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress

from dialin.drivers.config import Limits
from dialin.drivers.errors import LinkError
from dialin.drivers.interface import Finding
from dialin.drivers.mqtt.config import MqttConfig
from dialin.drivers.mqtt.payloads import parse, pick
from dialin.drivers.mqtt.session import Session

_LISTEN_S = 0.5  # retained messages come at once
_MOST_PREFIXES = 10_000


class Survey:
    """Keeps only what bears on this profile, however much else the broker carries."""

    def __init__(self, config: MqttConfig) -> None:
        self._config = config
        self._commands = {config.prefix + topic for topic in config.command_topics()}
        self._reports = {reading.topic for _, reading in config.readings()}
        self._retained: set[str] = set()
        self._ranges: dict[str, Limits] = {}  # by command topic
        self._heard: dict[str, set[str]] = {config.prefix: set()}  # which of the reports came under each prefix

    async def listen(self) -> None:
        session = Session(self._config.model_copy(update={"prefix": ""}), self.on_message, lambda reason: None)
        try:
            await session.open(self._commands)
            with suppress(LinkError):  # this user may have rights to the machine's topics only
                await session.subscribe(["#"])
            await asyncio.sleep(_LISTEN_S)
        finally:
            await session.close()

    def on_message(self, topic: str, payload: bytes, retained: bool) -> None:
        if topic in self._commands:
            if retained:
                self._retained.add(topic)
        elif topic.endswith("/config"):
            self._note_range(payload)
        if len(self._heard) < _MOST_PREFIXES and len(topic) < 1000 and topic.isprintable():
            for report in filter(topic.endswith, self._reports):
                self._heard.setdefault(topic.removesuffix(report), set()).add(report)

    def findings(self, limits: Mapping[str, Limits]) -> Iterator[Finding]:
        config = self._config
        best = max(self._heard, key=lambda prefix: len(self._heard[prefix]))
        if best != config.prefix and not self._heard[config.prefix]:
            yield Finding("warning", "prefix", f'The broker has topics like these under prefix = "{best}".')
        for topic in sorted(self._retained):
            text = "holds a retained command, which the machine obeys whenever it connects. Delete it at the broker."
            yield Finding("error", topic, text)
        for name, setting in config.settings.items():
            taken = self._ranges.get(config.prefix + setting.command)
            wanted = [value for value in limits[name].examples() if not isinstance(value, str)]
            if taken and not all(map(taken.holds, wanted)):
                yield Finding("error", name, f"the machine ignores values outside {taken} (profile: {limits[name]})")
        if config.username and not config.tls:
            yield Finding("warning", "tls", "is off, so the login crosses the network unencrypted.")

    def _note_range(self, payload: bytes) -> None:
        """From a Home Assistant discovery message, whose keys may be abbreviated."""
        document = parse(payload)
        topic = pick(document, "cmd_t") or pick(document, "command_topic")
        low, high = pick(document, "min"), pick(document, "max")
        if isinstance(topic, str) and topic in self._commands and isinstance(low, float) and isinstance(high, float):
            self._ranges[topic] = Limits(low, high)
