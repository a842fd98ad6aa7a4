import asyncio
import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import ValidationError
from shipped_machines import SHOTS, config, limits, profile, serving, simulated

from dialin.drivers.config import Limits
from dialin.drivers.contract import running, until
from dialin.drivers.diagnosis import diagnose
from dialin.drivers.errors import LinkError, MachineFault, NotApplied, NotStarted, ProfileError
from dialin.drivers.interface import Job
from dialin.drivers.mqtt.payloads import MAX_PAYLOAD, decode
from dialin.drivers.registry import create_driver
from dialin.drivers.simulators.base import Fault

BEAN = {"command": "bean/set", "state": "bean", "codes": {"Brazil": "br", "Colombia": "co", "Kenya": 3}}
JOBS = [Job("A", 0, SHOTS[0])]


class Script:
    """A driver with no broker: the test says what arrives, and sees what is published."""

    def __init__(self, name, **changes):
        self.driver, self.sent = create_driver(config(name, **changes)), []
        self.driver._session = self

    async def publish(self, topic, payload, qos):
        self.sent.append((topic, payload, qos))

    def hear(self, retained=False, **payloads):
        for topic, payload in payloads.items():
            self.driver._on_message(topic.replace("__", "/"), str(payload).encode(), retained)

    async def ready(self):
        self.hear(machineState="20.00", temperature=94.5)
        await self.driver.prepare(JOBS)
        return self


async def pending(awaitable):
    """The task, after showing that it does not finish by itself."""
    task = asyncio.ensure_future(awaitable)
    for _ in range(10):
        await asyncio.sleep(0)
    assert not task.done()
    return task


@pytest.mark.parametrize(
    ("payload", "key", "value"),
    [
        (b"93.500000", None, 93.5),
        (b" ON\r\n", None, "ON"),
        (b'{"boiler": {"set": "93.5"}}', "boiler.set", 93.5),
        (b'{"on": true}', "on", "true"),
        *((payload, None, None) for payload in (b"", b"nan", b"1e999", b"\xff9", b"1" * (MAX_PAYLOAD + 1))),
        *((payload, "a.b", None) for payload in (b"7", b'{"a": [1]}', b'{"a": {"b": NaN}}', b"{", b"[" * 60_000)),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_payloads(payload, key, value):
    assert decode(payload, key) == value


@given(st.one_of(st.floats(), st.integers(-(10**30), 10**30), st.text()), st.text(), st.sampled_from([None, "a.b"]))
@example("Kenya", "../start", None)
@example('1, "start": true', "#", "a.b")
def test_no_value_or_code_reaches_a_topic_or_adds_to_a_payload(value, code, key):
    async def push():
        script = Script("esphome", settings={"bean": BEAN | {"key": key}}, busy=None, stop=None)
        jobs = [Job(code, 0, {"bean": value, code: code} | {"bean": value})]
        try:
            await script.driver.write({"bean": value})
        except NotApplied:
            assert script.sent == []
            return
        await script.driver.prepare(jobs)
        await script.driver.start(jobs)
        (topic, payload, _), start = script.sent
        assert (topic, start) == ("bean/set", ("switch/brew/command", "ON", 0))
        bare, in_json = r"-?\d+(\.\d+)?|br|co", r'\{"a": \{"b": (-?[\d.e+]+|"br"|"co")\}\}'
        assert re.fullmatch(in_json if key else bare, payload)

    asyncio.run(push())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": "hunter2"}, "password_env"),
        ({"host": "mqtt://me:hunter2@broker"}, "no scheme, login or port"),
        ({"password_env": "P"}, "needs a username"),
        ({"ca_file": "ca.pem"}, "need tls = true"),
        ({"prefix": "espresso/#"}, r"no \+ or #"),
        ({"stop": {"topic": "switch/brew/command", "payload": "toggle"}}, "use ON or OFF"),
        ({"stop": {"topic": "switch/brew/command", "payload": "ON"}}, "the same command"),
        ({"start": {"topic": "switch/brew/command", "payload": ""}}, "at least 1 character"),
        ({"busy": None}, r"stop needs \[machine.busy\]"),
        ({"busy": None, "stop": None, "measurements": {"t": {"topic": "t", "take": "max"}}}, "the run before"),
        ({"settings": {"dose": {"command": "dose", "state": "dose"}}}, "its own words"),
        ({"report_every_s": 5}, "timeout_s must be longer"),
    ],
)
def test_mistakes_in_the_profile(changes, message):
    with pytest.raises(ValidationError, match=message) as caught:
        config("esphome", **changes)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("table", "allowed", "message"),
    [
        ({"decimals": 0}, Limits(16, 20, step=0.5), "16.5 would be sent as 16"),
        ({}, Limits(values=("fine",)), "no payload for the choice 'fine'"),
        ({"codes": {"a": 1, "b": "1.0"}}, Limits(values=("a", "b")), "a payload of its own"),
    ],
)
def test_a_range_that_the_payload_cannot_hold(table, allowed, message):
    with pytest.raises(ProfileError, match=message):
        config("esphome", settings={"dose": {"command": "dose/set"} | table}).check({"dose": allowed})


@pytest.mark.parametrize("name", ["coffee", "esphome"])
async def test_only_a_live_and_matching_report_is_a_read_back(name):
    script = Script(name, timeout_s=600)
    state = script.driver.config.settings["temperature"].state
    script.hear(**{state: "94.50"})
    await script.driver.write({"temperature": 94.5})
    script.hear(retained=True, **{state: "94.50"})
    reading = await pending(script.driver.read(["temperature"]))
    script.hear(**{state: "93.00"})  # the old value, republished
    await pending(reading)
    script.hear(**{state: "94.500000"})
    assert await reading == {"temperature": 94.5}


async def test_no_start_until_the_boiler_is_there():
    script = Script("coffee")
    script.hear(machineState="20.00", temperature=91.2)
    preparing = await pending(script.driver.prepare(JOBS))
    script.hear(temperature=94.1)
    await preparing


@pytest.mark.parametrize(("state", "text"), [(70, "fault 70"), (30, "already running"), (95, "not ready")])
async def test_a_machine_that_is_not_ready(state, text):
    script = Script("coffee")
    script.hear(machineState=f"{state}.00")
    with pytest.raises(NotStarted, match=text):
        await script.driver.prepare(JOBS)


async def test_numbers_come_from_this_shot_alone():
    script = await Script("coffee").ready()
    script.hear(currBrewTime=41, currBrewWeight=50)  # the shot before
    waiting = await pending(script.driver.wait(JOBS))
    script.hear(machineState=30, currBrewTime=27, currBrewWeight=39.5)
    script.hear(machineState=20, currBrewWeight=0, brewSetpoint=80)  # the cup is lifted, and a knob turned afterwards
    (outcome,) = await waiting
    assert (outcome.measurements, outcome.problem) == ({"shot_time": 27, "shot_weight": 39.5}, None)


async def test_a_rinse_is_not_taken_for_the_shot():
    script = await Script("coffee").ready()
    script.hear(machineState=30, currBrewTime=3)
    script.hear(machineState=20)
    script.hear(machineState=30)
    waiting = await pending(script.driver.wait(JOBS))
    script.hear(machineState=20)
    assert (await waiting)[0].measurements == {}


async def test_a_setting_that_changes_or_a_fault_spoils_the_shot():
    script = await Script("coffee").ready()
    script.hear(machineState=30, brewSetpoint=93)
    script.hear(machineState=20)
    assert "temperature changed" in (await script.driver.wait(JOBS))[0].problem
    await script.ready()
    script.hear(machineState=30)
    script.hear(machineState=70)
    with pytest.raises(MachineFault, match="fault 70"):
        await script.driver.wait(JOBS)


async def test_a_setting_that_the_campaign_leaves_out_is_left_alone():
    script = Script("coffee")
    script.hear(machineState=20)
    await script.driver.prepare([Job("A", 0, {"yield": 40})])
    script.hear(machineState=30, brewSetpoint=93)
    script.hear(machineState=20)
    assert (await script.driver.wait(JOBS))[0].problem is None


async def test_a_stop_counts_only_when_the_device_reports_it():
    script = Script("esphome", timeout_s=600)
    script.hear(switch__brew__state="ON")
    stopping = await pending(script.driver.stop())
    assert script.sent == [("switch/brew/command", "OFF", 1)]
    script.hear(switch__brew__state="OFF")
    await stopping


@pytest.mark.parametrize(("name", "error", "text"), [("coffee", NotApplied, "93"), ("esphome", LinkError, "its range")])
async def test_a_value_that_the_device_ignores(name, error, text):
    setup = simulated(name)
    setup.recipes = (SHOTS[0] | {"temperature": 120}, SHOTS[1])
    async with running(setup) as rig:
        await rig.machine.arm()
        with pytest.raises(error, match=text):
            await rig.prepare(0)


async def test_a_device_that_falls_silent_is_noticed_without_its_will():
    async with running(simulated("coffee")) as rig:
        await rig.machine.arm()
        await rig.simulator.inject(Fault.STALL)
        await until(lambda: not rig.machine.armed)
        assert "silent" in rig.machine.problem


async def test_json_payloads_and_choices():
    tables = {
        "temperature": {"command": "set", "key": "boiler.target", "state": "state"},
        "bean": BEAN | {"command": "set", "key": "bean", "state": "state", "state_key": "hopper.bean"},
    }
    busy = {"topic": "state", "key": "brewing", "values": [True]}
    start, stop = ({"topic": "do", "payload": json.dumps({"brew": on})} for on in (True, False))
    async with running(simulated("esphome", settings=tables, busy=busy, start=start, stop=stop)) as rig:
        assert await rig.machine.arm() == {"temperature": 93, "bean": "Colombia"}
        for which in (0, 1):
            assert (await rig.make(which)).problem is None
            rig.assert_made_with(SHOTS[which])


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({}, "93 °C (profile: 88 to 97 °C)"),
        ({"prefix": "custom/kitchen./silvia/"}, 'prefix = "custom/kitchen.silvia/"'),
        (
            {"busy": {"topic": "machinestate", "values": [30]}},
            "nothing readable came on custom/kitchen.silvia/machines",
        ),
    ],
)
async def test_diagnosis_explains(changes, advice):
    async with serving("coffee") as (_, overrides):
        findings = await diagnose(config("coffee", **overrides, **changes), limits("coffee"))
    assert advice in " ".join(finding.text for finding in findings)
    assert all(finding.level == "ok" for finding in findings) == (not changes)


@pytest.mark.parametrize("name", ["coffee", "esphome"])
def test_shipped_ranges_are_ones_that_the_firmware_takes(name):
    for setting, taken in simulated(name).simulator.accepts.items():
        assert all(taken.holds(profile(name)["settings"][setting][end]) for end in ("low", "high"))
