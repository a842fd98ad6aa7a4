import asyncio
import math
import re

import pytest
import serial
from serial_machines import RECIPES, armed, check, config, under_way
from shipped_machines import limits, profile

from dialin.drivers.contract import until
from dialin.drivers.errors import LinkError, MachineFault, NotApplied, NotStarted, ProfileError, Stopped
from dialin.drivers.interface import Job
from dialin.drivers.serial import font, toolpath
from dialin.drivers.simulators.base import Fault
from dialin.drivers.steps import StopResult

SLOW, FAST = RECIPES["laser"]
ROW = [Job(code, slot, (SLOW, FAST)[slot % 2]) for slot, code in enumerate(["A1", "B2", "C3", "D4", "E5"])]
SQUARE = "{air}\nG1 X20 S{power} F{speed}\nG1 Y20\nG1 X0\nG1 Y0"


def coupon(gcode):
    return {"size": [20, 20], "gcode": gcode}


def corner(rig):
    """The lower left of what the last start burnt."""
    return tuple(min(segment.end[axis] for segment in rig.simulator.burnt) for axis in (0, 1))


async def cut(rig, jobs):
    run = await rig.machine.prepare(jobs)
    rig.simulator.load(run.jobs, run.actual)
    await rig.machine.start(run)
    return await rig.machine.finish(run)


@pytest.mark.parametrize("port", ["/dev/ttyUSB0", "tcp://127.0.0.1:23"])
async def test_one_start_marks_and_cuts_each_coupon_in_its_own_place(port):
    async with armed("laser", port=port) as rig:
        assert len(await cut(rig, ROW)) == 5
        assert rig.simulator.starts == 1
        for job in ROW:
            left, recipe = 23 * job.slot, job.recipe
            burnt = [s for s in rig.simulator.burnt if left <= s.end[0] <= left + 20]
            marks, cuts = burnt[: -4 * recipe["passes"]], burnt[-4 * recipe["passes"] :]
            assert {(s.power, s.feed) for s in marks} == {(150, 3000)}
            assert all(3 <= s.end[0] - left <= 17 and 7 <= s.end[1] <= 13 for s in marks)
            assert {s.end for s in cuts} == {(x, y) for x in (left, left + 20) for y in (0, 20)}
            wanted = 10 * recipe["power"], 60 * recipe["speed"], recipe["air"] == "on"
            assert {(s.power, s.feed, s.air) for s in cuts} == {wanted}


async def test_sends_only_what_grbl_takes_safely():
    gcode = "%\r\n(Ärger! ~?)\r\n" + SQUARE.lower().replace("\n", " ; hi!\r\n")
    async with armed("laser", coupon=coupon(gcode)) as rig:
        await cut(rig, ROW)
        sent = rig.wire.partition(b"\x18")[2].replace(b"?", b"").replace(b"\x90\x99", b"")
        for line in sent.decode("ascii").splitlines(keepends=True):
            assert re.fullmatch(r"(\$[$#]|([GMXYSFP]-?[\d.]+)+)\n", line) and len(line) <= 80
        assert not re.search(rb"M3|G10|G28|G30|G92", sent)
        assert rig.simulator.eeprom_writes == 0


async def test_rows_fill_the_work_area_and_then_ask_for_a_new_sheet():
    async with armed("laser", row=2, work_area={"x": [-100, 0], "y": [-50, 0]}) as rig:
        corners = []
        for _ in range(4):
            await cut(rig, ROW[:2])
            corners.append(corner(rig))
        assert corners == [(-100, -50), (-100, -27), (-54, -50), (-54, -27)]
        with pytest.raises(NotStarted, match="new sheet"):
            await cut(rig, ROW[:2])
        await cut(rig, ROW[:2])
        assert corner(rig) == (-100, -50)


async def test_refuses_a_row_that_would_leave_the_work_area():
    async with armed("laser", work_area={"x": [0, 100], "y": [0, 100]}) as rig:
        with pytest.raises(NotStarted, match="112 by 20 mm would leave"):
            await cut(rig, ROW)
        assert b"M4" not in rig.wire


@pytest.mark.parametrize("reports_machine_position", [1, 0])
async def test_origin_and_frame_move_with_the_beam_off(reports_machine_position):
    async with armed("laser", build={"offset": (7, -4)}) as rig:
        rig.simulator.eeprom[10] = reports_machine_position
        for action in ("left", "right", "right", "back", "origin"):
            await rig.machine.act(action, [])
        rig.wire.clear()
        await rig.machine.act("frame", ROW)
        visited = [(float(x) + 7, float(y) - 4) for x, y in re.findall(rb"G0X(\S+)Y([-\d.]+)", rig.wire)]
        assert visited == [(20, 10), (132, 10), (132, 30), (20, 30), (20, 10)]
        assert rig.simulator.starts == 0
        await cut(rig, ROW)
        assert corner(rig) == (20, 10)


async def test_moving_the_head_voids_a_planned_row():
    async with armed("laser") as rig:
        run = await rig.prepare(0)
        await rig.machine.act("right", [])
        with pytest.raises(NotStarted, match="head was moved"):
            await rig.machine.start(run)


@pytest.mark.parametrize(
    ("number", "value", "error", "words"),
    [
        (32, 0, NotStarted, r"\$32=1"),
        (13, 1, NotStarted, "inches"),
        (30, 0, NotStarted, r"Set \$30"),
        (130, 300, NotStarted, "allows 300 mm"),
        (111, 2000, NotApplied, "top speed of 2000"),
    ],
)
async def test_refuses_to_fire_on_a_controller_that_is_not_fit(number, value, error, words):
    async with armed("laser") as rig:
        rig.simulator.eeprom[number] = value
        with pytest.raises(error, match=words):
            await rig.make(0)
        assert b"M4" not in rig.wire


async def test_a_garbled_full_power_is_a_finding():
    async with armed("laser") as rig:
        rig.simulator.eeprom[30] = -1
        findings = await rig.machine._driver.diagnose(limits("laser"))
        assert [finding.subject for finding in findings if finding.level == "error"] == ["controller", "range"]


async def test_power_follows_the_controllers_own_scale_and_is_never_silently_capped():
    async with armed("laser") as rig:
        rig.simulator.eeprom[30] = 255
        await rig.make(0)
        assert rig.simulator.burnt[-1].power == 178.5
    settings = profile("laser")["machine"]["settings"] | {"power": {"scale": 10}}
    async with armed("laser", settings=settings) as rig:
        rig.simulator.eeprom[30] = 255
        with pytest.raises(NotApplied, match="S700 is above"):
            await rig.make(0)


async def test_overrides_left_by_another_sender_do_not_scale_the_recipe():
    async with armed("laser") as rig:
        rig.simulator.overrides = {"feed": 1.5, "power": 0.8}
        await rig.make(0)
        rig.assert_made_with(SLOW)


async def test_a_board_that_restarts_on_opening_must_be_homed():
    async with armed("laser", build={"boot_s": 0.1}) as rig:
        await rig.machine.disarm()
        rig.simulator.eeprom[22] = 1
        await rig.machine.arm()
        with pytest.raises(NotStarted, match="Home it"):
            await rig.make(0)
        await rig.machine.act("home", [])
        await rig.make(0)
        assert b"$X" not in rig.wire


async def test_home_explains_that_homing_is_off():
    async with armed("laser") as rig:
        with pytest.raises(NotStarted, match="homing is not enabled"):
            await rig.machine.act("home", [])


async def test_stop_holds_and_resets_keeping_the_position_and_skipping_the_spoilt_row():
    async with armed("laser") as rig:
        run = await rig.prepare(0)
        making = await under_way(rig, rig.complete(run), lambda: rig.simulator.state == "Run" and b"G1X" in rig.wire)
        rig.wire.clear()
        assert await rig.machine.stop() is StopResult.STOPPED
        with pytest.raises(Stopped):
            await making
        assert re.fullmatch(rb"\?+\x18", rig.wire.partition(b"!")[2])
        assert rig.simulator.state == "Idle"  # a reset in motion would have left an alarm
        rig.simulator.speed = math.inf
        await rig.machine.arm()
        await rig.make(0)
        assert corner(rig) == (0, 23)


async def test_a_limit_alarm_ends_the_run_and_the_silent_controller_is_reset():
    async with armed("laser", timeout_s=1) as rig:
        run = await rig.prepare(0)
        making = await under_way(rig, rig.complete(run), lambda: b"G1X" in rig.wire)
        rig.wire.clear()
        rig.simulator.hit_limit()
        with pytest.raises((MachineFault, LinkError), match="limit switch"):
            await making
        await until(lambda: b"\x18" in rig.wire)
        assert not rig.machine.armed


async def test_the_ok_that_a_reset_releases_is_not_taken_for_the_end():
    async with armed("laser") as rig:
        moving = await under_way(rig, rig.machine.act("right", []), lambda: b"G4P" in rig.wire)
        await asyncio.sleep(0.01)
        rig.simulator.receive(b"\x18")  # the reset button
        with pytest.raises((MachineFault, LinkError)):
            await moving


async def test_nothing_follows_a_line_that_was_refused():
    async with armed("laser", coupon=coupon("M7\n" + SQUARE)) as rig:
        with pytest.raises(MachineFault, match="M7 with error:20"):
            await rig.make(0)
        await until(lambda: not rig.simulator.running)
        assert b"G1" not in rig.wire.partition(b"M7")[2]


async def test_a_silent_controller_still_gets_the_reset():
    async with armed("laser", timeout_s=0.5) as rig:
        rig.simulator.say = lambda *lines: None
        rig.wire.clear()
        assert await rig.machine.stop() is StopResult.UNREACHED
        assert b"!" in rig.wire and b"\x18" in rig.wire


async def test_the_port_is_held_only_while_armed():
    async with armed("laser") as rig:
        port = rig.machine.config.port
        with pytest.raises(serial.SerialException):
            serial.Serial(port, exclusive=True)
        await rig.machine.disarm()
        serial.Serial(port, exclusive=True).close()


async def test_check_only_reads_and_names_what_is_wrong():
    def spoil(simulator):
        simulator.eeprom[32] = 0
        simulator.faults.add(Fault.CLAMP)

    found, wire = await check("laser", prepare=spoil)
    assert "$32=1" in found["controller"].text and found["controller"].level == "error"
    assert "top speed" in found["range"].text
    assert found["homing"].level == "warning"
    assert wire.replace(b"?", b"") == b"$$\n$#\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("M3", "use M4"),
        ("G20", "millimetres"),
        ("G10 L20 P1 X0", "not allowed"),
        ("G28.1", "G28.1 is not allowed"),
        ("$32=0", "not G-code"),
        ("G1 X5 !", "not G-code"),
        ("G1 X5 F1e-05", "E is not allowed"),
        ("G1 Z-1", "Z is not allowed"),
        ("G1 X21", "outside"),
        ("G3 X0 Y0 I0 J5", "outside"),  # both ends are inside, the circle is not
        ("G2 X0.0002 Y0 I0 J-900", "outside"),  # sent as X0, which is a full circle
        ("G2 X10 Y0 I3", "equally far"),
    ],
)
def test_a_coupon_may_only_cut_inside_its_own_place(line, words):
    with pytest.raises(ProfileError, match=words):
        config("laser", coupon=coupon(f"{SQUARE}\n{line}")).check(limits("laser"))


def test_each_tuned_setting_must_appear_in_the_coupon():
    with pytest.raises(ValueError, match=r"never uses \{speed\}"):
        config("laser", coupon=coupon(SQUARE.replace("{speed}", "600")))


def test_extent_of_arcs_and_relative_moves():
    steps = toolpath.read(["G0 X10 Y10", "G91", "G2 X6 I3 F600", "G3 X8 I4", "G1 X-1 Y0.5"])
    low, high = toolpath.extent(steps)
    assert (*low, *high) == pytest.approx((10, 6, 24, 13))


def test_each_character_has_a_mark_of_its_own():
    characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
    assert len({str(font.strokes(character, 4, 6)) for character in characters}) == len(characters)
