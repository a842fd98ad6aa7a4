import asyncio
import math

import pytest
from serial_machines import RECIPES, armed, check, config, under_way
from shipped_machines import limits
from text_device import oven

from dialin.drivers.config import Limits
from dialin.drivers.contract import running, until
from dialin.drivers.errors import MachineFault, NotApplied, NotStarted, ProfileError
from dialin.drivers.steps import StepKind, StopResult

FIRST, SECOND = RECIPES["edm"]


def sent(rig):
    return [line for line in rig.wire.decode().split("\n") if line not in ("", "SEND_TELEMETRY")]


async def cutting(rig):
    await rig.machine.start(run := await rig.prepare(0))
    await until(lambda: rig.simulator.running)
    return run


async def test_a_person_sets_flushing_and_starts_and_the_machine_reports_the_numbers():
    async with armed("edm") as rig:
        outcome = await rig.make(0)
        assert [step.kind for step in rig.steps] == [StepKind.SET, StepKind.START]
        assert sent(rig) == ["EDM_ISOFREQUENCY_MODE", "SET_ALL_PARAMETERS 0 0.07 7000 90"]
        assert outcome.measurements == pytest.approx(rig.simulator.part("A1", FIRST).measurements)


async def test_the_limit_on_discharges_is_left_as_it_was():
    async with armed("edm") as rig:
        rig.simulator.discharges, rig.simulator.finding_edge = 250_000, True
        await rig.make(0)
        await rig.machine.disarm()
        pushed = [line.removeprefix("SET_ALL_PARAMETERS ") for line in sent(rig) if line.startswith("SET")]
        assert pushed == ["250000 0.07 7000 90", "250000 0.1 10000 80"]
        assert rig.simulator.discharges == 250_000


async def test_stop_sends_nothing_as_a_reset_would_cut_again():
    async with armed("edm") as rig:
        await cutting(rig)
        rig.wire.clear()
        assert await rig.machine.stop() is StopResult.BY_HAND
        assert sent(rig) == []


async def test_settings_are_not_changed_under_a_cut():
    async with armed("edm") as rig:
        rig.simulator.speed = 0.01
        rig.simulator.press_start()
        await asyncio.sleep(0.3)  # reports from before the start are still on their way
        with pytest.raises(NotApplied, match="would apply at once"):
            await rig.prepare(0)
        assert sent(rig) == []


async def test_edge_detection_between_parts_does_not_get_in_the_way():
    async with armed("edm") as rig:
        rig.simulator.receive(b"EDGE_DETECTION_MODE\n")
        await rig.make(0)
        rig.assert_made_with(FIRST)


async def test_a_latched_fault_ends_the_cut_and_blocks_the_next():
    async with armed("edm") as rig:
        run = await rig.prepare(0)
        making = await under_way(rig, rig.complete(run), lambda: rig.simulator.running)
        rig.simulator.latch_fault()
        with pytest.raises(MachineFault, match="High Voltage Phase Setup Fault"):
            await making
        await rig.machine.arm()
        with pytest.raises(NotApplied, match="Setup Fault"):
            await rig.prepare(0)


async def test_a_fault_whose_line_was_missed_shows_as_silence():
    async with armed("edm", timeout_s=0.5) as rig:
        rig.simulator.cancel_tasks()  # it still answers OK and FAULT NONE
        await asyncio.sleep(1.8)
        with pytest.raises(NotStarted, match="stopped reporting"):
            await rig.prepare(0)


@pytest.mark.parametrize(
    ("line", "void"),
    [("PMM Fault Cleared", True), ("Pulse skipping...", False)],
)
async def test_a_passing_fault_voids_the_part(line, void):
    async with armed("edm") as rig:
        run = await cutting(rig)
        rig.simulator.say(line)
        (outcome,) = await rig.machine.finish(run)
        assert bool(outcome.problem) == void


async def test_the_count_of_discharges_ends_a_cut_while_the_pin_is_still_high():
    async with armed("edm") as rig:
        run = await rig.prepare(0)
        making = await under_way(rig, rig.complete(run), lambda: rig.simulator.running)
        rig.simulator.say("STATE OPERATING: FAULT NONE", *["Number of discharges requested reached: 500"] * 50)
        assert (await making).problem is None and rig.simulator.running


async def test_the_rest_of_a_report_that_was_under_way_is_not_a_read_back():
    async with armed("edm") as rig:
        rig.simulator.cancel_tasks()
        rig.simulator._set = lambda arguments: ["OK: Parameters set"]  # but nothing changes
        report, tail = rig.simulator._report, ["Machining Duty Cycle:0.070", "Machining Frequency:7000 Hz"]
        rig.simulator._report = lambda: (rig.simulator.say(*tail, "Initiation Voltage:90 V"), report())
        with pytest.raises(NotApplied, match="reports 10"):
            await rig.prepare(0)


@pytest.mark.parametrize("duty", [math.nan, 11])
async def test_what_the_firmware_would_wrongly_take_is_never_sent(duty):
    async with armed("edm", recipes=(FIRST | {"duty": duty}, SECOND)) as rig:
        with pytest.raises(NotApplied, match="Nothing was sent"):
            await rig.prepare(0)
        assert sent(rig) == []


async def test_a_refusal_is_quoted():
    write = [{"send": "SET_ALL_PARAMETERS -1{discharges} {duty} {frequency} {voltage}", "expect": "^OK"}]
    async with armed("edm", write=write) as rig:
        with pytest.raises(NotApplied, match="ERROR: Parameter out of range"):
            await rig.prepare(0)


async def test_a_refused_start_is_certain_and_a_run_reports_its_numbers():
    async with running(oven(timeout_s=3)) as rig:
        await rig.machine.arm()
        rig.simulator.door_open = True
        with pytest.raises(NotStarted, match="DOOR OPEN"):
            await rig.make(0)
        rig.simulator.door_open, rig.simulator.speed = False, 4
        measured = (await rig.make(0)).measurements
        assert measured["energy"] == 1.5 and measured["baked"] > 0
        assert rig.simulator.starts == 1


@pytest.mark.parametrize(
    ("name", "allowed", "words"),
    [("duty", Limits(2, 12, 1), "outside 0.01 to 0.1"), ("voltage", Limits(64, 100, 0.5), "finer than the wire")],
)
def test_a_profile_may_not_allow_what_the_wire_cannot_carry(name, allowed, words):
    with pytest.raises(ProfileError, match=words):
        config("edm").check(limits("edm") | {name: allowed})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"stop": None}, "needs a `stop`"),
        ({"write": [{"send": "HEAT {heat}"}]}, r"never uses \{fan\}"),
        ({"start": {"send": "GO {code}"}}, r"uses \{code\}"),
        ({"measurements": {"energy": {"reply": "WH=.*"}}}, "one pair of brackets"),
    ],
)
def test_mistakes_in_a_profile_are_named(changes, words):
    with pytest.raises(ValueError, match=words):
        oven(**changes)


async def test_check_only_reads():
    found, wire = await check("edm", build={"speed": math.inf})
    assert found["duty"].text.startswith("10 %") and found["voltage"].text.startswith("80 V")
    assert "by hand" in found["flushing"].text and "a person" in found["stop"].text
    assert set(wire.decode().split()) == {"SEND_TELEMETRY"}
