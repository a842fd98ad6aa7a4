import asyncio
import math
import re

import pytest
from serial_machines import RECIPES, armed, check, config, tap, under_way
from shipped_machines import profile

from dialin.drivers.contract import until
from dialin.drivers.errors import LinkError, NotApplied, NotStarted, ProfileError, Stopped
from dialin.drivers.serial.gcode import LARGEST_FILE, MOST_LINES
from dialin.drivers.serial.marlin_link import frame
from dialin.drivers.steps import StepKind, StopResult

HOT, COOL = RECIPES["fdm"]
OFF = {"T": 0, "B": 0}
SETTINGS = profile("fdm")["machine"]["settings"]
MORE = SETTINGS | {"bed": {"kind": "bed"}, "k": {"kind": "linear_advance"}, "accel": {"kind": "acceleration"}}
FULL = HOT | {"bed": 80, "k": 0.06, "accel": 1500}
SLICED = """\ufeff; made by a slicer, für PETG\r
M201 X1000 Y1000\r
M204 S800\r
M140 S60 ; bed\r
M109 R170 ; warm for probing\r
G28\r
M190 S60\r
M109 S200 T0\r
M117 Hello * world\r
M900 K0.5\r
M220 S100\r
M221 S95\r
M207 S1 F2400\r
M107\r
G10\r
M106 S255\r
M106 P1 S20\r
G1 X10 E1\r
M104 S0\r
"""


def commands(wire):
    return re.findall(r"^N\d+ (.*)\*\d+$", wire.decode(), re.M)


def record_moves(simulator):
    """The moves that the printer really ran."""
    ran, move = [], simulator._move

    def recording(code, numbers):
        ran.append((code, numbers))
        return move(code, numbers)

    simulator._move = recording
    return ran


def once(mark, change):
    """A cable that changes the first data that holds `mark`."""
    due = [True]
    return lambda data: change(data) if mark in data and due and due.pop() else data


def test_frame_matches_the_documented_example():
    assert frame(0, "M110 N0") == "N0 M110 N0*125\n"


CABLES = {
    "flipped": lambda data: data.replace(b"X-10", b"X-19"),
    "no checksum": lambda data: data.partition(b"*")[0] + b"\n",
    "no N": lambda data: data[1:],
    "lost": lambda data: b"",
    "doubled": lambda data: data + data,
}


@pytest.mark.parametrize("modern", [True, False])
@pytest.mark.parametrize("cable", CABLES)
async def test_each_move_runs_once_over_a_bad_cable(cable, modern):
    build = {"ok_after_resend": modern, "drops_repeats": modern, "keepalive_s": 1}
    async with armed("fdm", build=build, timeout_s=0.5) as rig:
        ran = record_moves(rig.simulator)
        await rig.make(0)
        clean = ran.copy()
        ran.clear()
        tap(rig.simulator, once(b"X-10", CABLES[cable]))
        assert (await rig.make(0)).problem is None
        assert ran == clean
        assert rig.simulator.starts == 2


@pytest.mark.parametrize("drops_repeats", [True, False])
async def test_a_lost_ok_does_not_start_the_part_twice(drops_repeats):
    async with armed("fdm", build={"drops_repeats": drops_repeats}, timeout_s=0.5) as rig:
        run, say = await rig.prepare(0), rig.simulator.say

        def swallow(*lines):
            rig.simulator.say = say

        rig.simulator.say = swallow
        assert (await rig.complete(run)).problem is None
        assert rig.simulator.starts == 1


async def test_gives_up_on_a_cable_that_spoils_every_line():
    async with armed("fdm") as rig:
        tap(rig.simulator, lambda data: data.replace(b"M220 S120", b"M220 S121"))
        with pytest.raises(LinkError, match="intact"):
            await rig.prepare(0)


async def test_unasked_reports_and_advanced_ok_change_nothing():
    async with armed("fdm") as rig:
        say = rig.simulator.say
        rig.simulator.say = lambda *lines: say(
            " T:1.00 /2.00 B:3.00 /4.00 @:0", *("ok N8 P15 B3" if line == "ok" else line for line in lines)
        )
        await rig.make(0)
        rig.assert_made_with(HOT)


async def test_a_person_clears_the_bed_and_both_heaters_are_reached_before_the_start():
    async with armed("fdm") as rig:
        for which, recipe in enumerate((HOT, COOL)):  # the second needs cooling, for which M109 S would not wait
            run = await rig.prepare(which)
            assert rig.simulator.temperature == {"T": recipe["nozzle"], "B": 75}
            assert rig.simulator.starts == which
            assert (await rig.complete(run)).measurements["print_time"] > 60
            assert rig.simulator.target == OFF
        assert [(step.kind, step.text) for step in rig.steps] == [(StepKind.CONFIRM, "The bed is clear.")] * 2
        assert not {"M106", "M500"} & set(commands(rig.wire))  # a bare M106 is full speed


async def test_busy_lines_and_temperatures_extend_the_wait():
    async with armed("fdm", build={"keepalive_s": 1}, timeout_s=0.5, part={"gcode": "G10\nG1 X60 E1 F15"}) as rig:
        run = await rig.prepare(0)
        rig.wire.clear()
        rig.simulator.speed = 1  # the move takes 1.7 s
        assert (await rig.complete(run)).problem is None
        assert commands(rig.wire).count("M400") == 1


async def test_any_command_may_wait_for_moves_on_a_printer_without_busy_lines():
    async with armed("fdm", build={"keepalive_s": 0}, timeout_s=0.25) as rig:
        run, move = await rig.prepare(0), rig.simulator._move

        async def slowly(code, numbers):
            await asyncio.sleep(1.2 * (code == "M400"))
            return await move(code, numbers)

        rig.simulator._move = slowly
        assert (await rig.complete(run)).problem is None


async def test_a_silently_capped_temperature_is_refused_and_the_heaters_go_off():
    async with armed("fdm", recipes=(HOT | {"nozzle": 270}, COOL)) as rig:
        with pytest.raises(NotApplied, match="270 °C, but the printer reports 260"):
            await rig.prepare(0)
        assert rig.simulator.target == OFF


async def test_a_wait_that_was_ended_at_the_printer_does_not_start_the_part():
    async with armed("fdm") as rig:
        heating = await under_way(rig, rig.prepare(0), lambda: b"M190" in rig.wire)
        await asyncio.sleep(0.05)
        rig.simulator.receive(b"M108\n")
        with pytest.raises(NotStarted, match="stopped waiting for the bed"):
            await heating


async def test_no_heater_is_left_on_by_adopting_a_recipe_or_not_starting():
    async with armed("fdm", heartbeat_s=0.05) as rig:
        await rig.machine.disarm(adopt=HOT)
        assert rig.simulator.values["M220"] == 120 and rig.simulator.target == OFF
        await rig.machine.arm()
        await rig.prepare(0)
        await rig.machine.disarm()
        await until(lambda: rig.simulator.target == OFF)
        assert not rig.simulator.halted


@pytest.mark.parametrize("emergency_parser", [True, False])
@pytest.mark.parametrize("stop", ["halt", "cancel"])
async def test_stop_overtakes_a_blocking_heat_up(stop, emergency_parser):
    async with armed("fdm", stop=stop, build={"emergency_parser": emergency_parser}) as rig:
        heating = await under_way(rig, rig.prepare(0), lambda: b"M190" in rig.wire)
        await asyncio.sleep(0.05)
        rig.wire.clear()
        assert await rig.machine.stop() is StopResult.STOPPED
        with pytest.raises(Stopped):
            await heating
        assert rig.wire.startswith(b"M112\n" if stop == "halt" else b"M108\nM410\n")
        assert rig.simulator.target == OFF and rig.simulator.starts == 0


async def test_an_idle_printer_is_not_halted():
    async with armed("fdm") as rig:
        await rig.make(0)
        await rig.machine.stop()
        assert b"M112" not in rig.wire and b"M524" not in rig.wire


async def test_stop_ends_a_print_from_the_printers_own_card():
    async with armed("fdm") as rig:
        rig.simulator.printing_from_card = True
        await rig.machine.stop()
        assert not rig.simulator.printing_from_card


async def test_a_fatal_line_ends_the_print():
    async with armed("fdm") as rig:
        run = await rig.prepare(0)
        making = await under_way(rig, rig.complete(run), lambda: b"G28" in rig.wire)
        rig.simulator.kill("Thermal Runaway, system stopped! Heater_ID: 0")
        rig.simulator.speed = math.inf
        with pytest.raises(LinkError, match="Thermal Runaway"):
            await making
        assert not rig.machine.armed


@pytest.mark.parametrize(
    ("nozzle", "without", "words"), [(160, set(), "cold extrusion"), (245, {"G11"}, "Unknown command")]
)
async def test_a_part_of_which_some_was_skipped_is_void(nozzle, without, words):
    async with armed("fdm", recipes=(HOT | {"nozzle": nozzle}, COOL), build={"without": without}) as rig:
        assert words in (await rig.make(0)).problem


async def test_a_command_that_is_not_built_in_is_not_taken_for_applied():
    with pytest.raises(ProfileError, match="built without M207"):
        async with armed("fdm", build={"without": {"M207"}}):
            pass
    settings = SETTINGS | {"retraction": {"kind": "retraction", "read_back": False}}
    async with armed("fdm", build={"without": {"M207"}}, settings=settings) as rig:
        with pytest.raises(NotApplied, match="Unknown command"):
            await rig.prepare(0)


async def test_an_older_build_is_read_through_m503():
    async with armed("fdm", recipes=(FULL, COOL), settings=MORE) as rig:
        answer = rig.simulator._answer
        rig.simulator._answer = lambda code, rest, numbers: (
            [] if (code, rest) == ("M204", "") else answer(code, rest, numbers)
        )
        assert (await rig.prepare(0)).actual[0]["accel"] == 1500


async def test_an_acceleration_above_the_axis_limit_is_refused():
    async with armed("fdm", recipes=(FULL | {"accel": 6000}, COOL), settings=MORE) as rig:
        with pytest.raises(NotApplied, match="limit of 5000"):
            await rig.prepare(0)


async def test_a_sliced_file_does_not_override_the_recipe(tmp_path):
    (tmp_path / "part.gcode").write_text(SLICED, encoding="utf-8", newline="")
    async with armed("fdm", recipes=(FULL, COOL), settings=MORE, part={"file": tmp_path / "part.gcode"}) as rig:
        run = await rig.prepare(0)
        rig.wire.clear()
        await rig.complete(run)
        assert commands(rig.wire)[1:-6] == [
            "M204 P1500 T800",
            "M140 S80",
            "M109 R170",
            "G28",
            "M190 R80",
            "M109 R245 T0",
            "M900 K0.06",
            "M220 S120",
            "M221 S98",
            "M207 S4.2 F2400",
            "M107",
            "G10",
            "M106 S153",
            "M106 P1 S20",
            "G1 X10 E1",
            "M104 S0",
        ]
        used = {"advance": 0.06, "acceleration": 1500, "bed": 80} | HOT
        assert {name: rig.simulator.made_with[name] for name in used} == used


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"G10\nM500", "EEPROM"),
        (b"G10\nm501", "replaces the recipe"),
        (b"G10\nG1 X1*7", r"holds \*"),
        (b"G10\nG1" + b" X1" * 40, "longer than"),
        (b"G10\nPRINT_START", "does not begin with"),
        (b"G1 X1 E1", "firmware retraction"),
        (b"G10\nM107\nM106 S0", "fan would have no effect"),
        ("G10".encode("utf-16"), "plain text"),
        (b"; nothing", "empty"),
        pytest.param(b"G1\n" * (MOST_LINES + 1), "more than 500,000 lines", id="long"),
        pytest.param(b" " * (LARGEST_FILE + 1), "larger than 20 MB", id="large"),
    ],
)
def test_a_file_that_cannot_be_printed_as_planned_is_refused_with_the_profile(tmp_path, data, words):
    (tmp_path / "part.gcode").write_bytes(data)
    with pytest.raises(ValueError, match=words):
        config("fdm", part={"file": tmp_path / "part.gcode"})


async def test_check_only_reads_and_names_what_is_missing():
    found, wire = await check("fdm", build={"without": {"M207"}, "emergency_parser": False})
    assert found["firmware"].text.startswith("Marlin 2.1.2")
    assert found["stop"].level == "warning"
    assert found["retraction"].level == "error"
    assert found["nozzle"].text.startswith("off") and found["flow"].text.startswith("100 %")
    assert set(commands(wire)) == {"M110 N0", "M113", "M115", "M105", "M220", "M221", "M207"}
