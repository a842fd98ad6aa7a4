"""The `[machine]` table of an MQTT machine: its broker, topics and payloads."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from dialin.drivers.config import DriverConfig, Host, Limits, ProfilePath, SettingConfig, Table, Value
from dialin.drivers.mqtt.payloads import encode, scalar


def _plain_topic(topic: str) -> str:
    if set(topic) & set("+#") or not topic.isprintable() or len(topic) > 1000:
        raise ValueError("a topic has at most 1000 printable characters, and no + or #")
    return topic


def _definite(payload: str) -> str:
    if payload.upper() == "TOGGLE":
        raise ValueError("TOGGLE may start a machine that it was meant to stop; use ON or OFF")
    return payload


Payload = Annotated[str, Field(min_length=1), AfterValidator(_definite)]
Prefix = Annotated[str, AfterValidator(_plain_topic)]
Topic = Annotated[Prefix, Field(min_length=1)]


class Reading(Table):
    """Something that the device publishes."""

    topic: Topic
    key: str | None = Field(None, description="For a JSON payload, such as `boiler.temperature`.")


class Measurement(Reading):
    take: Literal["last", "max"] = "last"


class Reached(Reading):
    within: float = Field(gt=0, description="No start until the sensor is this close to the setting.")


class Signal(Reading):
    """A state that is on while the device reports one of `values`."""

    values: tuple[bool | float | str, ...] = Field(min_length=1)

    def is_on(self, value: Value | None) -> bool:
        return value is not None and value in map(scalar, self.values)


class Availability(Reading):
    online: str = "online"
    offline: str = "offline"


class Command(Table):
    topic: Topic
    payload: Payload


class MqttSetting(SettingConfig):
    command: Topic
    state: Topic | None = Field(None, description="Where the device reports the value in force.")
    key: str | None = None
    state_key: str | None = Field(None, description="If the report is JSON with another key than the command's.")
    decimals: int = Field(2, ge=0, le=9)
    codes: Mapping[str, int | Payload] = Field({}, description="Each choice's payload.")
    reached: Reached | None = None

    @property
    def resolution(self) -> float:
        return 10.0**-self.decimals

    @property
    def reading(self) -> Reading | None:
        return Reading(topic=self.state, key=self.state_key or self.key) if self.state else None

    def on_wire(self, value: Value) -> Value:
        """Only a finite number or a payload written in the profile ever leaves: never a recipe's own text."""
        if isinstance(value, str):
            if value not in self.codes:
                raise ValueError(f"codes has no payload for the choice {value!r}")
            return self.codes[value]
        if not math.isfinite(value):
            raise ValueError(f"{value} is not a finite number")
        return round(value, self.decimals) if self.decimals else round(value)

    def payload(self, value: Value) -> str:
        sent = self.on_wire(value)
        bare_number = self.key is None and not isinstance(value, str)
        return f"{sent:.{self.decimals}f}" if bare_number else encode(sent, self.key)

    def from_wire(self, value: Value) -> Value:
        return next((choice for choice, code in self.codes.items() if scalar(code) == value), value)

    def check(self, limits: Limits) -> None:
        if len(set(map(scalar, self.codes.values()))) < len(self.codes):
            raise ValueError("each choice in codes needs a payload of its own")
        if self.reached and any(isinstance(value, str) for value in limits.values):
            raise ValueError("reached needs a setting that is a number")
        for value in limits.examples():
            sent = self.on_wire(value)
            if not isinstance(value, str) and (limits.step or limits.values) and not math.isclose(float(sent), value):
                raise ValueError(f"{value} would be sent as {sent}; raise decimals")


class MqttConfig(DriverConfig):
    host: Host
    port: int | None = Field(None, ge=1, le=65535)
    tls: bool = False
    ca_file: ProfilePath | None = None
    cert_file: ProfilePath | None = None
    key_file: ProfilePath | None = None
    username: str | None = None
    password_env: str | None = None
    password_file: ProfilePath | None = None
    prefix: Prefix = Field("", description="Put before every topic, just as it is written.")
    report_every_s: float | None = Field(None, gt=0, description="Left out for a device that reports only changes.")
    settle_s: float = Field(0.3, ge=0, le=60, description="How long after the end its numbers may still arrive.")
    settings: Mapping[str, MqttSetting] = {}
    measurements: Mapping[str, Measurement] = {}
    availability: Availability | None = None
    start: Command | None = None
    stop: Command | None = None
    ready: Signal | None = None
    busy: Signal | None = None
    fault: Signal | None = None

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)

    def readings(self) -> Iterator[tuple[str, Reading]]:
        for name, setting in self.settings.items():
            if setting.reading:
                yield f"settings.{name}", setting.reading
            if setting.reached:
                yield f"reached.{name}", setting.reached
        yield from ((key, r) for key in ("availability", "fault", "ready", "busy") if (r := getattr(self, key)))
        yield from ((f"measurements.{name}", reading) for name, reading in self.measurements.items())

    def command_topics(self) -> set[str]:
        return {s.command for s in self.settings.values()} | {c.topic for c in (self.start, self.stop) if c}

    @model_validator(mode="before")
    @classmethod
    def _no_password(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and "password" in table:
            raise ValueError("a profile holds no password; name a variable in password_env, or a file in password_file")
        return table

    @model_validator(mode="after")
    def _sound_login(self) -> Self:
        if (self.password_env or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        if self.password_env and self.password_file:
            raise ValueError("give password_env or password_file, not both")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("ca_file and cert_file need tls = true")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self

    @model_validator(mode="after")
    def _sound_topics(self) -> Self:
        if self.report_every_s and self.timeout_s <= self.report_every_s:
            raise ValueError("timeout_s must be longer than report_every_s")
        if self.stop and not self.busy:
            raise ValueError("stop needs [machine.busy]: only the device's own report shows that it has stopped")
        if not self.busy and any(measurement.take == "max" for measurement in self.measurements.values()):
            raise ValueError('take = "max" needs [machine.busy], or it may take a number from the run before')
        if self.start and self.start == self.stop:
            raise ValueError("start and stop are the same command")
        if shared := self.command_topics() & {reading.topic for _, reading in self.readings()}:
            raise ValueError(f"{min(shared)} is both a command and a report, so dialin would read back its own words")
        return self
