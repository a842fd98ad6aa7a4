"""Coverage-guided fuzzing of what the Modbus and MQTT code parses. It needs `pip install atheris`.

    python benchmarks/fuzz_network_drivers.py [TARGET ...] [--seconds 600]

Every input is generated here, and goes only to code in this process. A crash is any exception but the documented
ones, also one that reaches the event loop; a hang is an input that takes 10 s. Either is saved in the current folder,
and makes the exit status 1.
"""

import asyncio
import copy
import json
import math
import tomllib
from contextlib import suppress
from importlib.resources import files

import atheris
from fuzzing import main
from pydantic import ValidationError

with atheris.instrument_imports(include=["dialin", "pymodbus"]):
    from dialin.drivers.config import Limits
    from dialin.drivers.errors import MachineError, ProfileError
    from dialin.drivers.interface import Job
    from dialin.drivers.modbus.driver import ModbusDriver
    from dialin.drivers.mqtt.driver import MqttDriver
    from dialin.drivers.mqtt.progress import Progress
    from dialin.drivers.mqtt.survey import Survey
    from dialin.drivers.registry import create_driver, parse_config
    from dialin.drivers.simulators.coffee import EspressoSimulator
    from dialin.drivers.simulators.lpbf import PowderBedSimulator

PROFILES = {
    name: tomllib.loads((files("dialin.configs") / f"{name}.toml").read_text(encoding="utf-8"))
    for name in ("lpbf", "modbus-rtu", "coffee", "esphome", "manual")
}
WORDS = ["", "nan", "-inf", "1e999", "1e308", "-1", "0", "20.00", "30", "70", "ON", "OFF", "online", "offline", "br"]
WORDS += ["coil", "input", "float32", "int32", "prefixed", "from_1", "CDAB", "max", "40001", "9" * 5000, "#"]
KEYS = ["address", "type", "table", "scale", "offset", "bit", "equals", "value", "rest", "codes", "read_back", "key"]
KEYS += ["decimals", "values", "reached", "tolerance", "min", "max", "cmd_t", "a", "b"]
JOBS = [Job("A", 0, PowderBedSimulator.process.nominal)]


def limits(name):
    return {
        key: Limits(s.get("low"), s.get("high"), s.get("step"), tuple(s.get("levels", s.get("choices", ()))))
        for key, s in PROFILES[name]["settings"].items()
    }


def config(name, **changes):
    return parse_config(PROFILES[name]["machine"] | changes)


def value(data, depth=0):
    """Anything that TOML or JSON can hold."""
    count = range(data.ConsumeIntInRange(0, 3) if depth < 3 else 0)
    return data.PickValueInList(
        [
            lambda: data.PickValueInList(WORDS),
            lambda: data.ConsumeUnicodeNoSurrogates(12),
            lambda: data.ConsumeInt(data.PickValueInList([1, 2, 8, 200])),
            data.ConsumeFloat,
            data.ConsumeBool,
            lambda: [value(data, depth + 1) for _ in count],
            lambda: {data.PickValueInList(KEYS): value(data, depth + 1) for _ in count},
        ]
    )()


def chunk(data):
    return data.ConsumeBytes(data.ConsumeIntInRange(0, 40))


async def mqtt_payloads():
    """Any messages in any order, to the driver, the diagnosis and the simulated device."""
    in_json = {"bean": {"command": "set", "state": "state", "key": "a.b", "codes": {"Brazil": "br", "Colombia": 2}}}
    configs = [config("coffee"), config("esphome"), config("esphome", settings=in_json)]
    allowed = limits("coffee")

    async def one(data):
        table = data.PickValueInList(configs)
        driver, survey, device = MqttDriver(table), Survey(table), EspressoSimulator(table, speed=math.inf)
        progress = driver._progress = Progress(table, device.process.nominal)
        topics = [*sorted(table.command_topics()), *(reading.topic for _, reading in table.readings()), "x/config"]
        for _ in range(data.ConsumeIntInRange(1, 8)):
            topic, retained, kind = data.PickValueInList(topics), data.ConsumeBool(), data.ConsumeIntInRange(0, 2)
            payload = chunk(data) if kind == 0 else (json.dumps, str)[kind - 1](value(data)).encode()
            driver._on_message(topic, payload, retained)
            survey.on_message(table.prefix + topic, payload, retained)
            device._on_command(topic, payload, retained)
        await asyncio.sleep(0)
        if device._run:
            await asyncio.wait([device._run])
        driver._hindrance()
        list(survey.findings(allowed))
        assert all(map(math.isfinite, progress.outcome().measurements.values()))

    return one


async def modbus_replies():
    """A run and a diagnosis over loopback, with some of the simulator's replies replaced or damaged."""
    table = config("lpbf", timeout_s=0.005, poll_s=0.001, pulse_s=0)
    simulator, allowed = PowderBedSimulator(table, speed=math.inf), limits("lpbf")
    table = table.model_copy(update=await simulator.start(free_port=True))
    answer = simulator._answer

    async def one(data):
        def damaged(request):
            reply, kind = answer(request), data.ConsumeIntInRange(0, 12)
            keep = {1: 0, 2: 1, 3: 2}.get(kind)
            if kind == 4:
                return reply[:2] + data.ConsumeBytes(len(reply) - 2)
            return reply if keep is None else reply[:keep] + chunk(data)

        simulator._answer = damaged
        simulator._halt()
        simulator._power_on()
        driver = ModbusDriver(table)
        with suppress(MachineError):
            await driver.connect()
            if data.ConsumeBool():
                await driver.diagnose(allowed)
            await driver.write(JOBS[0].recipe)
            await driver.prepare(JOBS)
            await driver.start(JOBS)
            with suppress(TimeoutError):
                async with asyncio.timeout(0.05):  # in use, the run's deadline is kept in front of the driver
                    await driver.wait(JOBS)
            await driver.stop()
        await driver.close()

    return one


async def modbus_requests():
    """Any requests to the simulated PLC."""
    configs = [config("lpbf"), config("modbus-rtu")]

    async def one(data):
        simulator = PowderBedSimulator(data.PickValueInList(configs), speed=math.inf)
        for _ in range(data.ConsumeIntInRange(1, 4)):
            function = data.PickValueInList([1, 2, 3, 4, 5, 6, 15, 16, data.ConsumeUInt(1)])
            reply = simulator._answer(bytes([function]) + chunk(data))
            assert reply[0] in (function, function | 0x80)
        await asyncio.sleep(0)
        await simulator.close()

    return one


async def machine_tables():
    """The shipped `[machine]` tables, with keys added or replaced at any depth. Nothing is connected to."""

    async def one(data):
        name = data.PickValueInList(list(PROFILES))
        table = copy.deepcopy(PROFILES[name]["machine"])
        for _ in range(data.ConsumeIntInRange(1, 3)):
            place = table
            while isinstance(place.get(key := data.PickValueInList([*KEYS, *place])), dict) and data.ConsumeInt(1) % 8:
                place = place[key]
            place[key] = value(data)
        with suppress(ValidationError, ProfileError):
            machine = parse_config(table)
            machine.check(limits(name))
            assert create_driver(machine).capabilities.written == machine.settings.keys()

    return one


if __name__ == "__main__":
    main(__doc__, [mqtt_payloads, modbus_replies, modbus_requests, machine_tables])
