"""Our driver against a libmodbus server, and mbpoll against our simulator."""

import re
import subprocess
from pathlib import Path

import pytest
from programs import need
from shipped_machines import config, simulated

from dialin.drivers.contract import until
from dialin.drivers.errors import NotApplied
from dialin.drivers.interface import Job
from dialin.drivers.machine import Machine
from dialin.drivers.steps import StopResult

MAP = {
    "power": {"address": 0},
    "focus": {"address": 1, "type": "int16"},
    "shift": {"address": 2, "type": "int32"},
    "hatch": {"address": 4, "type": "float32", "byte_order": "CDAB"},
    "flow": {"address": 6, "scale": 0.1},
    "gas": {"address": 2, "table": "coil", "codes": {"N2": 0, "O2": 1}},
}
RECIPE = {"power": 280, "focus": -3, "shift": -100_000, "hatch": 123.456, "flow": 2.5, "gas": "O2"}
MEASUREMENTS = {"build_time": {"table": "input", "address": 1, "type": "float32", "byte_order": "CDAB"}}


@pytest.fixture(scope="module")
def plc_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("plc") / "plc"
    command = [need("cc", "gcc"), Path(__file__).with_name("plc.c"), "-lmodbus", "-o", program]
    if subprocess.run(command, check=False).returncode:
        need("libmodbus-dev")  # no such program, so this skips or fails with how to get it
    return program


@pytest.mark.parametrize("link", ["tcp", "rtu"])
async def test_a_libmodbus_server(plc_program, spawn, link, tmp_path, unused_tcp_port):
    where, address = unused_tcp_port, {"port": unused_tcp_port}
    if link == "rtu":
        where, ours = tmp_path / "plc", tmp_path / "ours"
        await spawn(need("socat"), f"pty,raw,echo=0,link={where}", f"pty,raw,echo=0,link={ours}")
        await until(lambda: where.exists() and ours.exists())
        address = {"host": None, "serial_port": str(ours), "parity": "none"}
    plc = await spawn(plc_program, link, where)
    assert await plc.stdout.readline() == b"ready\n"

    table = config("lpbf", **address, settings=MAP, measurements=MEASUREMENTS, timeout_s=3)
    machine = Machine(table, allowed=lambda recipe: True, ask=None)
    try:
        await machine.open()
        production = await machine.arm()
        for _ in range(2):
            run = await machine.prepare([Job("A", 0, RECIPE)])
            await machine.start(run)
            assert (await machine.finish(run))[0].measurements == {"build_time": 12.5}
            assert run.actual == (RECIPE,)
        with pytest.raises(NotApplied, match="reports 400"):
            await machine.prepare([Job("B", 0, RECIPE | {"power": 450})])
        await machine.disarm()
        assert await machine.arm() == production
        assert await machine.stop() is StopResult.STOPPED
        plc.kill()
        assert await plc.stdout.read() == b"start 280 -3 -100000 123.456 2.5 1\n" * 2
        if link == "tcp":
            await until(lambda: machine.problem)
            await spawn(plc_program, link, where)
            await until(lambda: machine.problem is None)
    finally:
        await machine.close()


async def mbpoll(spawn, link, options, *values):
    *how, where = link
    process = await spawn(need("mbpoll"), *how, "-a", 1, "-o", 5, "-1", *options.split(), where, *values)
    output, _ = await process.communicate()
    return None if process.returncode else [float(n) for n in re.findall(rb"^\[\d+\]:\s+(\S+)", output, re.MULTILINE)]


async def test_mbpoll_runs_the_simulated_printer(spawn):
    simulator = simulated("lpbf").simulator
    simulator.speed = 100
    link = ("-m", "tcp", "-p", (await simulator.start(free_port=True))["port"], "127.0.0.1")
    try:
        assert await mbpoll(spawn, link, "-0 -r 0 -c 2 -t 4") == [200, 800]
        assert await mbpoll(spawn, link, "-0 -r 2 -t 4:float -B") == [0.12]
        assert await mbpoll(spawn, link, "-0 -r 50 -t 4") is None
        await mbpoll(spawn, link, "-0 -r 0 -t 4", 280, 1000)
        await mbpoll(spawn, link, "-0 -r 2 -t 4:float -B", 0.1)
        await mbpoll(spawn, link, "-0 -r 0 -t 0", 1, 0)
        assert await mbpoll(spawn, link, "-0 -r 0 -c 2 -t 1") == [1, 0]
        await mbpoll(spawn, link, "-0 -r 0 -t 0", 0)
        await until(lambda: not simulator.running)
        assert await mbpoll(spawn, link, "-0 -r 0 -c 2 -t 1") == [0, 1]
        assert await mbpoll(spawn, link, "-0 -r 1 -t 3:float -B") == [pytest.approx(312, rel=0.03)]
        assert simulator.made_with == {"power": 280, "speed": 1000, "hatch": 0.1, "layer": 0.04}
    finally:
        await simulator.close()


async def test_mbpoll_over_rtu(spawn):
    simulator = simulated("modbus-rtu").simulator
    link = ("-m", "rtu", "-P", "none", (await simulator.start())["serial_port"])
    try:
        assert await mbpoll(spawn, link, "-r 2 -t 4:int") == [800]  # mbpoll counts from 1, low word first
        await mbpoll(spawn, link, "-r 1 -t 4", 3125)
        assert await mbpoll(spawn, link, "-r 11 -t 3") == [3125]
    finally:
        await simulator.close()
