"""Coverage-guided fuzzing of what the serial drivers parse. It needs `pip install atheris`.

    python benchmarks/fuzz_serial_drivers.py [TARGET ...] [--seconds 600]

Every input is generated here, and goes only to code in this process: no port is opened. A crash is any exception but
the documented ones, also one that reaches the event loop; a hang is an input that takes 10 s. Either is saved in the
current folder, and makes the exit status 1.
"""

import asyncio
import math
import re
import tomllib
from contextlib import suppress
from importlib.resources import files

import atheris
from fuzzing import main
from pydantic import ValidationError

with atheris.instrument_imports(include=["dialin.drivers.serial"]):
    from dialin.drivers.config import Limits
    from dialin.drivers.errors import MachineError, ProfileError
    from dialin.drivers.interface import Job
    from dialin.drivers.registry import create_driver, parse_config
    from dialin.drivers.serial import grbl, lines, marlin  # noqa: F401
    from dialin.drivers.serial.toolpath import Move
    from dialin.drivers.simulators.registry import create_simulator

PROFILES = {
    name: tomllib.loads((files("dialin.configs") / f"{name}.toml").read_text(encoding="utf-8"))
    for name in ("laser", "fdm", "edm")
}
NUMBERS = [
    "0",
    "-1",
    "1",
    "2",
    "5",
    "10",
    "20",
    "0.0004",
    ".5",
    "240",
    "1e5",
    "nan",
    "inf",
    "9" * 9,
    "9" * 400,
    "٣",
    "",
]
REPLIES = ["ok", "error:", "ALARM:", "Grbl 1.1h", "<Run|MPos:1.0,2.0,0|", "<Idle|WPos:", "[G54:", "$30=", "$130="]
REPLIES += ["wait", "start", "Resend: ", "echo:busy: processing", "T:1 /", "FR:", "M113 S", "Print time: ", "M201 X"]
REPLIES += ['echo:Unknown command: "', "dialin-", "STATE OPERATING", "STATE IDLE", "FIRMWARE_VERSION", "ERROR:"]
REPLIES += ["Setup complete", "Fault", "Fault Cleared", "Machining Duty Cycle:", "AVG_DISCHARGE_CURRENT:"]
GCODE = [*"GMTXYIJSFPRE();*{}% \t\r\n\n\n", "G1", "G2", "G3", "G4", "G91", "M5", "M104", "M109", "M106", "M204", "M190"]
GCODE += ["{power}", "{speed}", "{air}", "{hop}", "{duty}", "{frequency}", "{voltage}"]


def limits(name):
    return {
        key: Limits(s.get("low"), s.get("high"), s.get("step"), tuple(s.get("levels", s.get("choices", ()))))
        for key, s in PROFILES[name]["settings"].items()
    }


def start(name):
    return {key: setting["start"] for key, setting in PROFILES[name]["settings"].items()}


def text(data, words, most):
    def piece():
        kind = data.ConsumeIntInRange(0, 8)
        return data.ConsumeUnicodeNoSurrogates(6) if kind == 8 else data.PickValueInList((words, NUMBERS)[kind % 2])

    return "".join(piece() for _ in range(data.ConsumeIntInRange(0, most)))


def damaged(data, reply):
    kind = data.ConsumeIntInRange(0, 40)
    if kind == 1:
        return data.ConsumeBytes(data.ConsumeIntInRange(0, 40))
    if kind == 2:
        return reply[: data.ConsumeIntInRange(0, len(reply))] + data.ConsumeBytes(2)
    if kind == 3:
        return re.sub(rb"[\d.]+", lambda match: data.PickValueInList([match[0].decode(), *NUMBERS]).encode(), reply)
    if kind in (4, 5):
        return text(data, REPLIES, 4).encode() + b"\n" + reply * (kind == 5)
    return reply * (1 + (kind == 6))


def skip_waits():
    """Give the event loop a clock that jumps to its next timer, so that a lost reply costs no time."""
    loop, now = asyncio.get_running_loop(), 0.0

    def select(timeout):
        nonlocal now
        now += timeout + 1e-6
        return []

    async def in_place(function, *arguments):
        return function(*arguments)

    loop.time, loop._selector.select, asyncio.to_thread = lambda: now, select, in_place


def replies(name, **changes):
    """A diagnosis, a run and a stop, with some of the simulator's replies replaced or damaged."""
    skip_waits()
    waits = {"timeout_s": 0.05, "connect_timeout_s": 1}
    table, jobs = parse_config(PROFILES[name]["machine"] | waits | changes), [Job("1", 0, start(name))]

    async def one(data):
        simulator, driver = create_simulator(name, table, speed=math.inf), create_driver(table)
        port, loop = driver._port if name == "edm" else driver._link.port, asyncio.get_running_loop()

        async def plugged_in():
            simulator.boot()

        port.open, port.write = plugged_in, simulator.receive
        simulator._write = lambda reply: loop.call_soon(port.feed, damaged(data, reply))
        with suppress(MachineError, TimeoutError):
            async with asyncio.timeout(3):  # in use, such deadlines are kept in front of the driver
                await driver.connect()
                if data.ConsumeBool():
                    await driver.diagnose(limits(name))
                can = driver.capabilities
                if can.written:
                    await driver.write({key: jobs[0].recipe[key] for key in can.written})
                    assert all(map(math.isfinite, (await driver.read(can.readable)).values()))
                await driver.prepare(jobs)
                await driver.start(jobs) if can.start else simulator.press_start()
                (outcome,) = await driver.wait(jobs)
                assert all(map(math.isfinite, outcome.measurements.values()))
                if can.stop:
                    await driver.stop()
        await simulator.close()

    return one


async def grbl_replies():
    return replies("laser")


async def marlin_replies():
    return replies("fdm", part={"gcode": "G10\nG1 X1 E1"}, silent_move_s=0.05)


async def line_replies():
    return replies("edm")


async def coupon_templates():
    """Whatever is accepted stays inside the coupon, in lines that GRBL can hold."""

    async def one(data):
        coupon = {"size": [20, 20], "gcode": "{air}\nG1 X5 S{power} F{speed}\n" + text(data, GCODE, 30)}
        with suppress(ValidationError, ProfileError):
            table = parse_config(PROFILES["laser"]["machine"] | {"coupon": coupon})
            table.check(limits("laser"))
            for step in table.steps("1", table.extremes(limits("laser"))[0], 1000):
                line = step.line((0, 0)) if isinstance(step, Move) else step
                assert re.fullmatch(r"([GMXYIJSFP]-?[0-9.]+)+", line) and len(line) < 80
                assert not isinstance(step, Move) or all(-0.002 < place < 20.002 for place in step.end)

    return one


async def part_templates():
    """Whatever is accepted can be framed, as one line each."""
    machine = PROFILES["fdm"]["machine"]
    settings = machine["settings"] | {"hop": {"kind": "template"}, "push": {"kind": "acceleration"}}
    allowed = limits("fdm") | {"hop": Limits(0, 2, 0.1), "push": Limits(500, 5000, 100)}

    async def one(data):
        part = {"gcode": "G10\nG1 Z{hop}\n" + text(data, GCODE, 30)}
        with suppress(ValidationError, ProfileError):
            table = parse_config(machine | {"part": part, "settings": settings})
            table.check(allowed)
            recipe = start("fdm") | {"hop": 0, "push": 500}
            assert all(degrees >= 0 for degrees in table.temperatures(recipe).values())
            for command in table.commands(recipe):
                assert re.fullmatch(r"[GMT][ -~]+", command) and not set("*;") & set(command)

    return one


async def command_templates():
    """Any text as a line command."""

    async def one(data):
        write = [{"send": "SET {duty} {frequency} {voltage}"}, {"send": text(data, GCODE, 8)}]
        with suppress(ValidationError, ProfileError):
            table = parse_config(PROFILES["edm"]["machine"] | {"write": write})
            table.check(limits("edm"))
            assert re.fullmatch("[ -~]+", lines.fill(table.write[1].send, dict.fromkeys(table.settings, "1")))

    return one


if __name__ == "__main__":
    main(__doc__, [grbl_replies, marlin_replies, line_replies, coupon_templates, part_templates, command_templates])
