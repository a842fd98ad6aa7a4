"""What pushing and reading back a recipe costs over serial, beside bare pyserial calls for the same traffic.

    python benchmarks/serial_overhead.py [--rounds 200]

"dialin" is `Machine.prepare`: the checks, the writes and the read-back, with no heater in the recipe. Its traffic is
first recorded from the wire log, and "bare" replays exactly that with `write` and `readline`. The two take turns, and
each figure is a median. The peer is the simulated firmware in another process, on a pseudo-terminal. That has no baud
rate, so each machine is run twice: with no delay at all, and with the time that its bytes would take at 115200 baud.
GRBL is left out, as its settings travel with each coupon. The exit status is 1 if a ratio is above 1.5.
"""

import argparse
import asyncio
import multiprocessing
import re
import statistics
import sys
import time
import tomllib
from importlib.resources import files

import serial
from structlog.testing import capture_logs

from dialin.drivers.interface import Job
from dialin.drivers.machine import Machine
from dialin.drivers.registry import parse_config
from dialin.drivers.serial.marlin_link import frame
from dialin.drivers.simulators.registry import create_simulator
from dialin.models import Real, Space

TARGET = 1.5
RECIPES = {"fdm": {"speed": 120, "flow": 98, "retraction": 4.2}, "edm": {"duty": 7, "frequency": 7000, "voltage": 90}}
LAST_LINES = {"N": b"ok", "SEND": b"---", "SET": b"OK", "EDM": b"EDM"}  # of the reply, by how the request begins


def shipped(name):
    table = tomllib.loads((files("dialin.configs") / f"{name}.toml").read_text(encoding="utf-8"))["machine"]
    table["settings"] = {setting: table["settings"][setting] for setting in RECIPES[name]}
    return parse_config(table | {"heartbeat_s": 600} | ({"part": {"gcode": "G10"}} if name == "fdm" else {}))


def firmware(name, baud, pipe):
    def paced(carry):
        def carrying(data):
            time.sleep(10 * len(data) / baud)
            carry(data)

        return carrying

    async def serve():
        simulator = create_simulator(name, shipped(name))
        if baud:
            simulator.receive, simulator._write = paced(simulator.receive), paced(simulator._write)
        pipe.send(await simulator.start(free_port=True))
        await asyncio.to_thread(pipe.recv)
        await simulator.close()

    asyncio.run(serve())


async def through_dialin(config, recipe, count):
    """The time of each push, and what the last one sent if the wire is logged."""

    async def confirm(step):
        pass

    space = Space({name: Real(0, 2 * value) for name, value in recipe.items()})
    machine, times = Machine(config, allowed=space.check, ask=confirm), []
    with capture_logs() as logs:
        await machine.open()
        await machine.arm()
        for _ in range(count + 1):
            logs.clear()
            started = time.perf_counter()
            await machine.prepare([Job("A", 0, recipe)])
            times.append(time.perf_counter() - started)
        sent = [log["data"] for log in logs if log.get("direction") == "sent"]
        await machine.close()
    return times[1:], sent


def bare(config, sent, count):
    last_lines = [next(last for first, last in LAST_LINES.items() if line.startswith(first)) for line in sent]
    if config.driver == "marlin":  # the count of lines begins anew with each push
        sent = [frame(number, re.fullmatch(r"N\d+ (.*)\*\d+\n", line)[1]) for number, line in enumerate(sent, 1)]
    times = []
    with serial.Serial(config.port, config.baud, timeout=5) as port:

        def exchange(line, last):
            port.write(line.encode())
            while not (reply := port.readline()).startswith(last):
                assert reply and b"Resend" not in reply

        for _ in range(count):
            if config.driver == "marlin":
                exchange(frame(0, "M110 N0"), b"ok")
            started = time.perf_counter()
            for line, last in zip(sent, last_lines, strict=True):
                exchange(line, last)
            times.append(time.perf_counter() - started)
    return times


def compare(name, baud, rounds):
    near, far = multiprocessing.Pipe()
    peer = multiprocessing.Process(target=firmware, args=(name, baud, far))
    peer.start()
    try:
        config, ours, theirs = shipped(name).model_copy(update=near.recv()), [], []
        _, sent = asyncio.run(through_dialin(config.model_copy(update={"log_traffic": True}), RECIPES[name], 1))
        for _ in range(4):
            ours += asyncio.run(through_dialin(config, RECIPES[name], rounds // 4))[0]
            theirs += bare(config, sent, rounds // 4)
    finally:
        near.send("done")
        peer.join()
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    label = f"{config.driver}, {f'{baud} baud' if baud else 'no delay'}"
    print(f"{label:22}{len(sent):10}{1000 * theirs:10.2f}{1000 * ours:11.2f}{ours / theirs:8.2f}", flush=True)
    return ours / theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    print(f"{'':22}{'requests':>10}{'bare ms':>10}{'dialin ms':>11}{'ratio':>8}", flush=True)
    runs = [(115200, max(rounds // 5, 4)), (None, rounds)]
    ratios = [compare(name, baud, count) for name in RECIPES for baud, count in runs]
    sys.exit(max(ratios) > TARGET)


if __name__ == "__main__":
    main()
