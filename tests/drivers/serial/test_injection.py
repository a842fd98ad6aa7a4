"""No recipe value, part code or name can add a command. The allowed-recipe check is off, to leave only the driver."""

import asyncio
import re
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from serial_machines import RECIPES, armed, config
from shipped_machines import profile
from text_device import oven

from dialin.drivers.errors import NotApplied, NotStarted
from dialin.drivers.interface import Job
from dialin.drivers.serial.template import TextSetting, decimal

PIECES = ["\n", "\r", ";", "(", ")", "*", " ", "!", "~", "\x18", "Ä", "M3", "M112", "$X", "{speed}", "1", "e5", "on"]
TEXT = st.text() | st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
VALUES = TEXT | st.floats() | st.floats(0, 300) | st.integers() | st.booleans()
NUMBER = r"-?\d+(\.\d+)?"
SETTINGS = profile("fdm")["machine"]["settings"] | {"hop": {"kind": "template"}}


class Anything:
    def __contains__(self, recipe):
        return True


def traffic(name, code, recipe, **changes):
    """What reaches the machine for one part, or for its refusal."""

    async def make():
        async with armed(name, recipes=Anything(), **changes) as rig:
            rig.wire.clear()
            with suppress(NotApplied, NotStarted):
                await rig.complete(await rig.machine.prepare([Job(code, 0, recipe)]))
            return rig.wire.decode("latin-1")

    return asyncio.run(make())


@given(st.floats() | st.integers(), st.integers(0, 9))
def test_a_number_is_sent_as_plain_digits_or_not_at_all(number, places):
    try:
        text = decimal(number, places)
    except ValueError:
        assert not abs(number) < 1e12
    else:
        assert re.fullmatch(NUMBER, text) and float(text) == pytest.approx(number, abs=0.51 * 10**-places)


@given(TEXT)
def test_text_is_sent_only_as_the_profile_spells_it(value):
    with suppress(ValueError):
        assert TextSetting(values={"on": "M8", value + "x": "M9"}).text(value) == "M8"


@given(TEXT, TEXT)
def test_a_profile_cannot_spell_a_choice_as_two_lines(before, after):
    for end in "\n\r\x18\x84":
        with pytest.raises(ValueError, match="one line"):
            TextSetting(values={"on": before + end + after})


@settings(max_examples=30)
@example("A1\nM3", "power", 50)
@example("A1", "air", "on\nM3")
@example("A1", "speed", 1e-5)
@given(TEXT | st.just("K7"), st.sampled_from(sorted(RECIPES["laser"][0])), VALUES)
def test_grbl(code, name, value):
    wire = traffic("laser", code, RECIPES["laser"][0] | {name: value}).replace("\x90\x99", "").replace("?", "")
    move = f"G0X{NUMBER}Y{NUMBER}|G1X{NUMBER}Y{NUMBER}S{NUMBER}F{NUMBER}"
    assert re.fullmatch(rf"(({move}|\$\$|\$#|G17G21G54G90G94M5M9|M4S0|M8|M9|G4P0.01)\n)+", wire)
    assert wire.count("M4") <= 1


@settings(max_examples=30)
@example("A1\nM112", "hop", "1\nM112")
@example("A1", "hop", 1e-7)
@given(TEXT, st.sampled_from(sorted(SETTINGS)), VALUES)
def test_marlin(code, name, value):
    recipe = RECIPES["fdm"][0] | {"hop": 0.4, name: value}
    wire = traffic("fdm", code, recipe, settings=SETTINGS, part={"gcode": "G10\nG1 Z{hop} E1"})
    known = "M(220|221|207|104|105|109|140|106|107|110 N0|113|75|77|400|31)"
    command = f"({known}( [SR]{NUMBER})?|G10|G1 Z{NUMBER} E1)"
    assert re.fullmatch(rf"((N\d+ {command}\*\d+|M118 dialin-\w+)\n)*", wire)
    assert wire.count(" G1 ") <= 1 and wire.count("M75") <= 1


@settings(max_examples=30)
@example("A1\nRESET_DEVICE", "duty", "5\nRESET_DEVICE")
@given(TEXT, st.sampled_from(["duty", "frequency", "voltage"]), VALUES)
def test_line_commands(code, name, value):
    wire = traffic("edm", code, RECIPES["edm"][0] | {name: value})
    assert re.fullmatch(rf"((SEND_TELEMETRY|EDM_ISOFREQUENCY_MODE|SET_ALL_PARAMETERS 0( {NUMBER}){{3}})\n)*", wire)
    assert wire.count("SET_ALL") <= 1


@given(TEXT)
def test_the_name_of_a_setting_is_never_sent(name):
    coupon = {"size": [20, 20], "gcode": "G1 X20 S500 F{" + name + "}"}
    try:
        laser = config("laser", coupon=coupon, settings={name: {}})
        steps = laser.steps("A", {name: 600}, 1000)
    except ValueError:
        return
    assert steps[-1].line((0, 0)) == "G1X20Y0S500F600"


@given(TEXT)
def test_a_command_in_a_profile_is_one_line(text):
    with suppress(ValueError):
        assert re.fullmatch("[ -~]+", oven(start={"send": text}).config.start.send)
