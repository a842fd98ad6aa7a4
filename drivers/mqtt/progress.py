"""What a device's live reports say of one run, from the moment that it was found ready."""

from dialin.drivers.config import Recipe, Value
from dialin.drivers.interface import Outcome
from dialin.drivers.mqtt.config import MqttConfig


class Progress:
    def __init__(self, config: MqttConfig, recipe: Recipe) -> None:
        self._config, self._recipe = config, recipe
        self._busy = False
        self._numbers: dict[str, float] = {}
        self.runs = 0  # how often it has become busy
        self.fault: Value | None = None
        self.changed: set[str] = set()

    @property
    def ended(self) -> bool:
        return self.runs > 0 and not self._busy

    def note(self, key: str, value: Value) -> None:
        """`key` is one of `config.readings()`."""
        config = self._config
        kind, _, name = key.partition(".")
        if kind == "busy" and config.busy:
            was_busy, self._busy = self._busy, config.busy.is_on(value)
            self.runs += self._busy and not was_busy
        elif kind == "measurements" and isinstance(value, float) and (self.runs or not config.busy):
            highest = max(value, self._numbers.get(name, value))
            self._numbers[name] = highest if config.measurements[name].take == "max" else value
        elif self.ended:
            return
        elif kind == "fault" and config.fault and config.fault.is_on(value):
            self.fault = value
        elif kind == "settings" and not config.settings[name].agrees(self._recipe.get(name, value), value):
            self.changed.add(name)

    def outcome(self) -> Outcome:
        problem = f"{', '.join(sorted(self.changed))} changed before the run was over." if self.changed else None
        # After a rinse before or after the shot, nothing tells which run the numbers belong to.
        return Outcome(self._numbers if self.runs <= 1 else {}, problem)
