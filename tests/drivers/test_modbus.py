import asyncio
import math
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from shipped_machines import CUBES, config, limits, profile, serving, simulated
from structlog.testing import capture_logs

from dialin.drivers.config import Limits
from dialin.drivers.contract import running, until
from dialin.drivers.diagnosis import diagnose
from dialin.drivers.errors import LinkError, MachineFault, NotApplied, NotStarted, ProfileError, StartUnknown
from dialin.drivers.interface import Job
from dialin.drivers.modbus.config import ModbusSetting, Place, Point
from dialin.drivers.modbus.link import Link
from dialin.drivers.registry import create_driver
from dialin.drivers.simulators.base import Fault
from dialin.drivers.steps import StopResult

BOTH_LINKS = pytest.mark.parametrize("name", ["lpbf", "modbus-rtu"])


def settings(**changes):
    tables = profile("lpbf")["machine"]["settings"]
    return tables | {name: tables.get(name, {}) | table for name, table in changes.items()}


@pytest.mark.parametrize(
    ("order", "words"),
    [("ABCD", [0x42F6, 0xE979]), ("CDAB", [0xE979, 0x42F6]), ("BADC", [0xF642, 0x79E9]), ("DCBA", [0x79E9, 0xF642])],
)
def test_float_byte_orders(order, words):
    point = Point(address=0, type="float32", byte_order=order)
    assert point.encode(123.456) == words
    assert point.decode(words) == 123.456


def test_negatives_scale_and_offset():
    assert Point(address=0, type="int16", scale=0.1).encode(-0.2) == [0xFFFE]
    assert Point(address=0, type="int32", byte_order="CDAB").encode(-2) == [0xFFFE, 0xFFFF]
    assert Point(address=0, scale=0.1, offset=-40).decode([653]) == 25.3


@given(st.floats(), st.sampled_from(["uint16", "int16", "uint32", "int32", "float32"]), st.sampled_from([1, 0.1, -5]))
def test_a_value_is_refused_or_survives_the_wire(value, kind, scale):
    setting = ModbusSetting(address=0, type=kind, scale=scale, byte_order="DCBA")
    try:
        words = setting.words(value)
    except ValueError:
        assert not 0 <= value / scale <= 32767
    else:
        slack = 1e-38 if kind == "float32" else abs(scale) * 0.5001
        assert math.isclose(setting.from_words(words), value, rel_tol=2e-7, abs_tol=slack)
        assert setting.agrees(value, setting.from_words(words))


@pytest.mark.parametrize(
    ("addressing", "address", "area", "wire"),
    [
        ("from_0", 7, "holding", 7),
        ("from_1", 7, "holding", 6),
        ("prefixed", 40001, "holding", 0),
        ("prefixed", 400001, "holding", 0),
        ("prefixed", 465536, "holding", 65535),
        ("prefixed", 30010, "input", 9),
        ("prefixed", 10001, "discrete", 0),
        ("prefixed", "00001", "coil", 0),
        ("prefixed", "010001", "coil", 10000),
    ],
)
def test_address_conventions(addressing, address, area, wire):
    machine = config("lpbf").model_copy(update={"addressing": addressing})
    assert machine.place(Point(address=address)) == (area, wire, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"serial_port": "COM3"}, "either host"),
        ({"host": None, "serial_port": "COM3", "unit": 0}, "every device"),
        ({"addressing": "from_1"}, "address 0 is out of range"),
        ({"settings": settings(layer={"address": 3})}, "layer overlaps settings.hatch"),
        ({"settings": settings(layer={"table": "input"})}, "cannot be written"),
        ({"settings": settings(layer={"adress": 3})}, "adress"),
        ({"heartbeat": {"table": "coil", "address": 0}}, "heartbeat overlaps start"),
        ({"stop": {"table": "coil", "address": 0}}, "must differ from start's"),
        ({"start": {"table": "coil", "address": 0, "value": 2}}, "0 or 1"),
        ({"start": {"address": 20, "type": "int32"}, "stop": {"address": 21}}, "stop overlaps start"),
        ({"busy": {"address": 20, "type": "float32"}}, "busy.type"),
        ({"start": {"address": 20, "value": 10**400}}, "does not fit"),
        ({"host": "192.168.1.20:502"}, "no scheme, login or port"),
    ],
)
def test_mistakes_in_the_map(changes, message):
    with pytest.raises(ValidationError, match=message):
        config("lpbf", **changes)


@pytest.mark.parametrize(
    ("table", "allowed", "message"),
    [
        ({}, Limits(0, 70000), "70000 does not fit in uint16"),
        ({}, Limits(-5, 5), "-5 does not fit"),
        ({}, Limits(1, 2, step=0.25), "1.25 would be stored as 1"),
        ({"codes": {"N2": 0}}, Limits(values=("N2", "O2")), "no number for the choice 'O2'"),
        ({"table": "coil", "address": 5}, Limits(0, 3, step=1), "only 0 or 1"),
    ],
)
def test_a_range_that_the_register_cannot_hold(table, allowed, message):
    with pytest.raises(ProfileError, match=message):
        config("lpbf", settings=settings(power=table)).check(limits("lpbf") | {"power": allowed})


@BOTH_LINKS
@pytest.mark.parametrize("fault", [Fault.LATE_REPLY, Fault.CORRUPT])
async def test_an_unanswered_start_is_not_sent_again(name, fault):
    async with running(simulated(name, heartbeat_s=60, busy=None)) as rig:
        await rig.machine.arm()
        run = await rig.prepare(0)
        press_start = rig.simulator.press_start
        rig.simulator.press_start = lambda: (press_start(), rig.simulator.faults.add(fault))
        with pytest.raises(StartUnknown):
            await rig.machine.start(run)
        await until(lambda: rig.machine.problem is None and not rig.simulator.running)
        assert rig.simulator.starts == 1


@pytest.mark.parametrize(("reply", "error"), [(b"\x05\x00\x00\x12\x34", StartUnknown), (b"\x85\x03", NotStarted)])
async def test_a_garbled_acknowledgement_of_a_start_is_no_refusal(reply, error):
    async with running(simulated("lpbf")) as rig:
        await rig.machine.arm()
        run = await rig.prepare(0)
        answer = rig.simulator._answer
        rig.simulator._answer = lambda request: reply if request == b"\x05\x00\x00\xff\x00" else answer(request)
        with pytest.raises(error):
            await rig.machine.start(run)


@pytest.mark.parametrize("timeouts_late", [1.5, 6])
async def test_a_late_rtu_reply_is_not_taken_for_another_register(timeouts_late):
    async with serving("modbus-rtu") as (simulator, overrides):
        link = Link(config("modbus-rtu", **overrides, timeout_s=0.1), print, print)
        await link.connect()
        simulator.late_s = 0.1 * timeouts_late
        await simulator.inject(Fault.LATE_REPLY)
        power = asyncio.create_task(link.read(Place("holding", 0, 1)))
        await until(lambda: not simulator.faults)
        power.cancel()
        hatch = None
        while hatch is None:
            try:
                hatch = await link.read(Place("holding", 3, 1))
            except LinkError:
                continue
        link.close()
    assert hatch == [120]


@BOTH_LINKS
async def test_one_garbled_frame_does_not_end_a_run(name):
    async with running(simulated(name)) as rig:
        await rig.machine.arm()
        run = await rig.prepare(0)
        await rig.machine.start(run)
        await rig.simulator.inject(Fault.CORRUPT)
        assert (await rig.machine.finish(run))[0].problem is None


@BOTH_LINKS
async def test_stop_does_not_queue_behind_an_unanswered_request(name):
    async with running(simulated(name, timeout_s=600)) as rig:
        await rig.simulator.inject(Fault.STALL)
        await asyncio.sleep(0.3)  # a heartbeat now waits for its reply
        rig.simulator.clear()
        assert await asyncio.wait_for(rig.machine.stop(), 30) is StopResult.STOPPED


async def test_a_restart_on_a_serial_line_is_no_finished_part():
    async with running(simulated("modbus-rtu")) as rig:
        await rig.machine.arm()
        await rig.make(0)
        run = await rig.prepare(1)
        rig.simulator.speed = 0.01
        await rig.machine.start(run)
        await rig.simulator.restart()
        with pytest.raises(MachineFault, match="without finishing"):
            await rig.machine.finish(run)


async def test_a_restart_on_a_serial_line_does_not_start_the_power_on_settings():
    async with running(simulated("modbus-rtu")) as rig:
        await rig.machine.arm()
        run = await rig.prepare(0)
        await rig.simulator.restart()
        with pytest.raises(NotStarted, match="power, speed, hatch changed"):
            await rig.machine.start(run)
        assert rig.simulator.starts == 0


async def test_the_plc_stops_by_itself_when_the_heartbeat_ends():
    async with serving("lpbf", heartbeat_s=0.02) as (simulator, overrides):
        simulator.speed = 0.01
        driver = create_driver(config("lpbf", **overrides))
        await driver.connect()
        await driver.heartbeat(armed=False)
        assert simulator.value(driver.config.heartbeat) == 0
        await driver.heartbeat(armed=True)
        assert simulator.value(driver.config.heartbeat) == 1
        await driver.prepare([])
        await driver.start([Job("A", 0, {})])
        with pytest.raises(MachineFault, match="fault 1"):
            await driver.wait([])
        with pytest.raises(NotStarted, match="fault 1"):
            await driver.prepare([])
        await driver.close()
        assert (simulator.running, simulator.stops) == (False, 0)


async def test_the_heartbeat_is_going_before_a_start():
    async with running(simulated("lpbf", heartbeat_s=600)) as rig:
        await rig.machine.arm()
        await rig.prepare(0)
        assert rig.simulator.value(rig.machine.config.heartbeat) == 1


async def test_a_start_is_withdrawn_even_where_there_is_no_stop():
    async with running(simulated("lpbf", stop=None, busy=None, pulse_s=1)) as rig:
        await rig.machine.arm()
        starting = asyncio.create_task(rig.machine.start(await rig.prepare(0)))
        await until(lambda: rig.simulator.starts)
        assert await rig.machine.stop() is StopResult.BY_HAND
        assert rig.simulator.value(rig.machine.config.start) == 0  # or a PLC that acts on the level would run again
        await asyncio.gather(starting, return_exceptions=True)


async def test_a_done_flag_that_clears_by_itself_is_no_start():
    async with running(simulated("lpbf")) as rig:
        await rig.machine.arm()
        await rig.make(0)
        run = await rig.prepare(1)
        rig.simulator._show(rig.machine.config.done, 0)  # as when the door is opened
        assert (await rig.complete(run)).problem is None


@pytest.mark.parametrize(
    ("reply", "error", "text"),
    [
        (b"\x83\x06", MachineFault, "it is busy"),
        (b"\x83\x0b", LinkError, "gateway"),
        (b"\x03\x09x", LinkError, "No valid"),
    ],
)
async def test_a_read_is_tried_twice(reply, error, text):
    async with serving("lpbf") as (simulator, overrides):
        driver = create_driver(config("lpbf", **overrides))
        await driver.connect()
        answer, refusals = simulator._answer, [reply]
        simulator._answer = lambda request: refusals.pop() if refusals else answer(request)
        assert await driver.read(["power"]) == {"power": 200}
        refusals += [reply] * 2
        with pytest.raises(error, match=text):
            await driver.read(["power"])
        await driver.close()


async def test_many_settings_are_split_at_the_largest_request():
    tables = {f"s{i}": {"address": 100 + 2 * i, "type": "int32"} for i in range(130)}
    recipe = {name: -i for i, name in enumerate(tables)}
    async with serving("lpbf", settings=tables) as (_, overrides):
        driver = create_driver(config("lpbf", **overrides, settings=tables))
        await driver.connect()
        await driver.write(recipe)
        assert await driver.read(recipe) == recipe
        await driver.close()


async def test_a_simulator_listens_only_on_loopback():
    with pytest.raises(ProfileError, match="only on this computer"):
        await simulated("lpbf", host="0.0.0.0").simulator.start()


async def test_a_machine_that_someone_else_runs_is_left_alone():
    async with running(simulated("lpbf")) as rig:
        await rig.machine.arm()
        run = await rig.prepare(0)
        rig.simulator.speed = 0.01
        rig.simulator.press_start()
        with pytest.raises(NotStarted):
            await rig.machine.start(run)
        with pytest.raises(NotApplied, match="busy"):
            await rig.prepare(1)
        assert rig.simulator.starts == 1
        assert rig.simulator.value(rig.machine.config.settings["power"]) == CUBES[0]["power"]


@pytest.mark.parametrize(
    "changes",
    [
        {"done": None},
        {"busy": None},
        {"busy": None, "done": None},
        {"start": None, "stop": None, "busy": None, "done": {"table": "input", "address": 9, "counts": True}},
        {"stop": {"table": "coil", "address": 1, "hold": True}, "merge_requests": False, "only_function_16": True},
        {
            "start": {"table": "coil", "address": 0, "hold": True},
            "stop": {"table": "coil", "address": 0, "value": 0},
            "busy": {"address": 20, "equals": 3},
            "done": {"address": 20, "equals": 4},
        },
    ],
    ids=["busy only", "done only", "no flags", "a person starts", "held stop", "run coil and state number"],
)
async def test_other_handshakes(changes):
    async with running(simulated("lpbf", **changes)) as rig:
        await rig.machine.arm()
        rig.simulator.speed = 10
        times = [(await rig.make(which)).measurements["build_time"] for which in (0, 1)]
        assert times == [rig.simulator.part(code, {}).measurements["build_time"] for code in ("A1", "A2")]
        assert rig.simulator.starts == 2


async def test_a_refused_write_names_the_register():
    async with serving("lpbf") as (_, overrides):
        driver = create_driver(config("lpbf", **overrides, settings=settings(layer={"address": 77})))
        await driver.connect()
        with pytest.raises(NotApplied, match=r"holding 77 .* no such address"):
            await driver.write({"layer": 0.03})
        await driver.close()


async def test_traffic_is_logged_on_request():
    with capture_logs() as logs:
        async with running(simulated("lpbf", log_traffic=True)):
            pass
    assert any(log.get("direction") == "sent" and log["data"].endswith("01 05 00 01 ff 00") for log in logs)


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({}, "200 W (profile: 100 to 400 W)"),
        ({"settings": settings(hatch={"byte_order": "CDAB"})}, 'With byte_order = "ABCD" it would read 0.12'),
        ({"settings": settings(layer={"scale": 0.01})}, "With scale = 0.001 it would read 0.04"),
        ({"settings": settings(power={"address": 40001})}, 'addressing = "prefixed"'),
        (
            {
                "settings": settings(
                    power={"address": 1}, speed={"address": 2}, hatch={"address": 3}, layer={"address": 5}
                )
            },
            'one lower, 4 of 4 are in range. Try addressing = "from_1"',
        ),
        ({"unit": 7}, "unit = 7"),
    ],
)
async def test_diagnosis_explains(changes, advice):
    async with serving("lpbf") as (simulator, overrides):
        findings = await diagnose(config("lpbf", **overrides, **changes), limits("lpbf"))
    assert advice in " ".join(finding.text for finding in findings)
    assert all(finding.level == "ok" for finding in findings) == (not changes)
    assert (simulator.starts, simulator.stops) == (0, 0)


async def test_diagnosis_of_the_link(tmp_path, unused_tcp_port):
    async def advice(name, **changes):
        (finding,) = await diagnose(config(name, **changes), limits(name))
        assert finding.level == "error"
        return finding.text

    assert "Connection refused" in await advice("lpbf", port=unused_tcp_port)
    assert "no such port" in await advice("modbus-rtu", serial_port=str(tmp_path / "ttyUSB0"))
    async with serving("modbus-rtu") as (simulator, overrides):
        await simulator.inject(Fault.STALL)
        assert "baud = 19200" in await advice("modbus-rtu", **overrides, timeout_s=0.1)
    if os.geteuid():
        (tmp_path / "locked").touch(mode=0)
        assert "dialout" in await advice("modbus-rtu", serial_port=str(tmp_path / "locked"))
