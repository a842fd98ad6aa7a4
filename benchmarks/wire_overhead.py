"""What pushing and reading back a recipe costs through dialin, beside the bare library calls for the same traffic.

    python benchmarks/wire_overhead.py [--rounds 1000]

"dialin" is `Machine.prepare`: the checks, the writes, the read-back and the readiness handshake. Its traffic is first
recorded from the wire log, and "bare" replays exactly that with pymodbus or aiomqtt. The two take turns, and each
figure is a median. The Modbus peer is a libmodbus server and the broker is mosquitto, so this needs cc, libmodbus-dev
and mosquitto. A pseudo-terminal has no baud rate, so for RTU a relay holds each frame for the time it would take at
19200 baud. The exit status is 1 if a ratio is above 1.5.
"""

import argparse
import asyncio
import getpass
import multiprocessing
import os
import select
import shutil
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import tomllib
import tty
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

import aiomqtt
from pymodbus.client import AsyncModbusSerialClient, AsyncModbusTcpClient
from structlog.testing import capture_logs

from dialin.drivers.interface import Job
from dialin.drivers.machine import Machine
from dialin.drivers.registry import parse_config
from dialin.drivers.simulators.registry import create_simulator
from dialin.models import Real, Space

TARGET = 1.5
TURNS = 20
BAUD = 19200
LOOPBACK = "127.0.0.1"
CUBE = {"power": 280, "speed": 1000, "hatch": 0.1, "layer": 0.03}
SHOT = {"yield": 40, "temperature": 94.5, "pressure": 8}


def shipped(name, **changes):
    table = tomllib.loads((files("dialin.configs") / f"{name}.toml").read_text(encoding="utf-8"))["machine"]
    return parse_config(table | {"heartbeat_s": 600, "confirm": []} | changes)


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


@contextmanager
def beside(function, *arguments):
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    try:
        time.sleep(0.5)  # until it listens
        yield
    finally:
        process.kill()
        process.join()


def program(*command):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.execv(command[0], [str(word) for word in command])


def relay(first, second):
    while True:
        for source in select.select([first, second], [], [])[0]:
            frame = os.read(source, 256)
            time.sleep(len(frame) * 11 / BAUD)
            os.write(second if source == first else first, frame)


def device(config):
    async def serve():
        await create_simulator("coffee", config).join()
        await asyncio.Event().wait()

    asyncio.run(serve())


async def armed(config, recipe):
    space = Space({name: Real(0, 2 * value) for name, value in recipe.items()})
    machine = Machine(config, allowed=space.check, ask=None)
    await machine.open()
    await machine.arm()
    return machine


async def recorded(config, recipe):
    """What one push sends."""
    with capture_logs() as logs:
        machine = await armed(config.model_copy(update={"log_traffic": True}), recipe)
        logs.clear()
        await machine.prepare([Job("A", 0, recipe)])
        sent = [log["data"] for log in logs if log.get("direction") == "sent"]
        await machine.close()
    return sent


async def timed(push, count):
    times = []
    for _ in range(count):
        started = time.perf_counter()
        await push()
        times.append(time.perf_counter() - started)
    return times


async def through_dialin(config, recipe, count):
    machine = await armed(config, recipe)
    try:
        return await timed(lambda: machine.prepare([Job("A", 0, recipe)]), count)
    finally:
        await machine.close()


async def bare_modbus(config, sent, count):
    if config.serial_port:
        client, pdus = (
            AsyncModbusSerialClient(config.serial_port, baudrate=BAUD),
            [f[1:-2] for f in map(bytes.fromhex, sent)],
        )
    else:
        client, pdus = AsyncModbusTcpClient(config.host, port=config.port), [f[7:] for f in map(bytes.fromhex, sent)]
    calls = []
    for pdu in pdus:
        function, address, number = struct.unpack(">BHH", pdu[:5])
        method, arguments = {
            2: (client.read_discrete_inputs, {"count": number}),
            3: (client.read_holding_registers, {"count": number}),
            4: (client.read_input_registers, {"count": number}),
            5: (client.write_coil, {"value": bool(number)}),
            6: (client.write_register, {"value": number}),
            16: (client.write_registers, {"values": [word for (word,) in struct.iter_unpack(">H", pdu[6:])]}),
        }[function]
        calls.append((method, address, arguments))

    async def push():
        for method, address, arguments in calls:
            assert not (await method(address, **arguments)).isError()

    with closing(client):
        await client.connect()
        await asyncio.sleep(0.01)
        return await timed(push, count)


async def bare_mqtt(config, sent, count):
    async def push():
        for line in sent:
            await client.publish(*line.split())
        for _ in sent:
            assert not (await anext(client.messages)).retain

    no_delay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    async with aiomqtt.Client(config.host, config.port, socket_options=no_delay) as client:
        for setting in config.settings.values():
            await client.subscribe(config.prefix + setting.state)
            await anext(client.messages)  # the retained value
        return await timed(push, count)


async def compare(label, config, recipe, bare, rounds):
    sent, ours, theirs = await recorded(config, recipe), [], []
    for _ in range(TURNS):  # in turns, since the peer takes one client at a time
        ours += await through_dialin(config, recipe, rounds // TURNS)
        theirs += await bare(config, sent, rounds // TURNS)
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    print(f"{label:12}{len(sent):10}{1000 * theirs:10.3f}{1000 * ours:11.3f}{ours / theirs:8.2f}", flush=True)
    return ours / theirs


def modbus_tcp(plc, rounds):
    config = shipped("lpbf", port=free_port())
    with beside(program, plc, "tcp", config.port):
        return asyncio.run(compare("Modbus TCP", config, CUBE, bare_modbus, rounds))


def modbus_rtu(plc, rounds):
    (near, ours), (far, theirs) = os.openpty(), os.openpty()
    tty.setraw(ours)
    config = shipped("lpbf", host=None, serial_port=os.ttyname(ours), parity="none", baud=BAUD)
    with beside(program, plc, "rtu", os.ttyname(theirs)), beside(relay, near, far):
        return asyncio.run(compare("Modbus RTU", config, CUBE, bare_modbus, max(rounds // 25, TURNS)))


def mqtt(folder, rounds):
    config, options = shipped("esphome", port=free_port()), folder / "mosquitto.conf"
    lines = [f"user {getpass.getuser()}", "log_dest none", "set_tcp_nodelay true", "allow_anonymous true"]
    options.write_text("\n".join([*lines, f"listener {config.port} {LOOPBACK}", ""]))
    mosquitto = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
    with beside(program, mosquitto, "-c", options), beside(device, config):
        return asyncio.run(compare("MQTT", config, SHOT, bare_mqtt, rounds))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=1000)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name:
        plc = Path(name, "plc")
        subprocess.run(["cc", Path(__file__).parents[1] / "tests/drivers/plc.c", "-lmodbus", "-o", plc], check=True)
        print(f"{'':12}{'requests':>10}{'bare ms':>10}{'dialin ms':>11}{'ratio':>8}", flush=True)
        ratios = [modbus_tcp(plc, rounds), modbus_rtu(plc, rounds), mqtt(Path(name), rounds)]
    sys.exit(max(ratios) > TARGET)


if __name__ == "__main__":
    main()
