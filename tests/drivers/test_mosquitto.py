"""Our driver and our simulated device, with mosquitto between them and its own clients looking on."""

import asyncio
import getpass
import json
import math
import signal
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace

import pytest
import trustme
from guessing import Guesser
from programs import need
from serving import Tablet
from shipped_machines import config, limits, simulated
from structlog.testing import capture_logs

from dialin.controller.api.server import serving
from dialin.controller.profiles.loading import load, shipped
from dialin.drivers.contract import Rig, until
from dialin.drivers.diagnosis import diagnose
from dialin.drivers.errors import LinkError, ProfileError, Refused, StartUnknown
from dialin.drivers.registry import create_driver

PASSWORD = "cr3ma & wölkchen"


class Mosquitto:
    def __init__(self, spawn, folder, port):
        self._spawn, self.folder, self.port = spawn, folder, port
        self.options = ["allow_anonymous true"]
        self.keys = {"port": port, "timeout_s": 3, "run_timeout_s": 30}

    def require_login(self):
        passwords = self.folder / "passwords"
        subprocess.run([need("mosquitto_passwd", "mosquitto"), "-b", "-c", passwords, "dialin", PASSWORD], check=True)
        (self.folder / "password.txt").write_text(f"{PASSWORD}\r\n", encoding="utf-8-sig")  # as Notepad saves it
        self.options[0] = f"password_file {passwords}"
        self.keys |= {"username": "dialin", "password_file": self.folder / "password.txt"}

    def require_tls(self, name="127.0.0.1", client_certificate=False):
        authority, ca, server, client = trustme.CA(), *(self.folder / f"{n}.pem" for n in ("ca", "server", "client"))
        authority.cert_pem.write_to_path(ca)
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(server)
        self.options += [f"cafile {ca}", f"certfile {server}", f"keyfile {server}"]
        self.keys |= {"tls": True, "ca_file": ca}
        if client_certificate:
            authority.issue_cert("dialin.test").private_key_and_cert_chain_pem.write_to_path(client)
            self.options.append("require_certificate true")
            self.keys["cert_file"] = client

    async def start(self):
        own = [f"user {getpass.getuser()}", "log_dest none", "set_tcp_nodelay true", f"listener {self.port} 127.0.0.1"]
        (self.folder / "mosquitto.conf").write_text("\n".join([*own, *self.options, ""]))
        self.process = await self._spawn(need("mosquitto"), "-c", self.folder / "mosquitto.conf")
        while True:
            try:
                (await asyncio.open_connection("127.0.0.1", self.port))[1].close()
                return
            except ConnectionError:
                assert self.process.returncode is None
                await asyncio.sleep(0.02)

    async def kill(self):
        self.process.kill()
        await self.process.wait()

    async def client(self, program, *options):
        return await self._spawn(need(program, "mosquitto-clients"), "-h", "127.0.0.1", "-p", self.port, *options)

    async def retain(self, topic, payload):
        assert await (await self.client("mosquitto_pub", "-r", "-q", 1, "-t", topic, "-m", payload)).wait() == 0

    @asynccontextmanager
    async def rig(self, name, **changes):
        setup = simulated(name, **self.keys | changes)
        setup.simulator.speed = math.inf
        rig = Rig(setup.config, setup.simulator, setup.recipes)
        try:
            await setup.simulator.join()
            await rig.machine.open()
            await rig.machine.arm()
            yield rig
        finally:
            await rig.machine.close()
            await setup.simulator.close()

    async def advice(self, name="esphome", **changes):
        findings = await diagnose(config(name, **self.keys | changes), limits(name))
        return " ".join(f"{finding.subject}: {finding.text}" for finding in findings if finding.level != "ok")


@pytest.fixture
def broker(spawn, tmp_path, unused_tcp_port):
    return Mosquitto(spawn, tmp_path, unused_tcp_port)


async def test_what_mosquitto_sees(broker):
    await broker.start()
    await broker.retain("listening", "now")
    onlooker = await broker.client("mosquitto_sub", "-t", "listening", "-t", "+/+/+/command", "-q", 1, "-F", "%t %p %q")
    await onlooker.stdout.readline()
    async with broker.rig("esphome") as rig:
        await rig.make(0)
    assert [(await onlooker.stdout.readline()).decode().strip() for _ in range(6)] == [
        "espresso/switch/brew/command OFF 1",
        "espresso/number/target_weight/command 40.00 0",
        "espresso/number/brew_temperature/command 94.50 0",
        "espresso/number/brew_pressure/command 8.00 0",
        "espresso/switch/brew/command ON 0",
        "espresso/switch/brew/command OFF 1",
    ]
    late = await broker.client("mosquitto_sub", "-t", "+/+/+/command", "-t", "listening", "-C", 1)
    assert await late.stdout.read() == b"now\n"  # no command was retained


async def test_a_campaign_with_login_and_tls_carries_on_after_the_broker_restarts(broker, tmp_path):
    broker.require_login()
    broker.require_tls()
    await broker.start()
    setup, data = simulated("esphome", **broker.keys), tmp_path / "data"
    simulator, profile = setup.simulator, replace(load(shipped()["esphome"]), machine=setup.config)

    def until_it_brews(tablet):
        tablet.play(1)
        simulator.speed = 0.01
        tablet.start()
        while (state := tablet.until(lambda state: state["step"] or simulator.running))["step"]:
            tablet.tap("steps", step=state["step"]["id"], reply="done")

    simulator.speed = math.inf
    async with AsyncExitStack() as stack:
        stack.push_async_callback(simulator.close)
        await simulator.join()
        address = await stack.enter_async_context(serving([profile], data, 0, 0, {}, make_pool=Guesser))
        with closing(await asyncio.to_thread(Tablet, address)) as tablet:
            await asyncio.to_thread(until_it_brews, tablet)
            starts = simulator.starts
            await broker.kill()
            await asyncio.to_thread(tablet.until, connected=False)
            await broker.start()
            state = await asyncio.to_thread(tablet.until, lambda state: state["step"], connected=True)
            assert (state["armed"], state["step"]["kind"]) == (False, "outcome")
            assert (simulator.running, simulator.starts) == (False, starts)
            simulator.speed = math.inf
            assert (await asyncio.to_thread(tablet.play, 1))["campaign"]["answers"] == 2
    assert not any(b"cr3ma" in path.read_bytes() for path in data.rglob("*") if path.is_file())


async def test_a_client_certificate_and_a_restart_during_a_shot_that_dialin_cannot_stop(broker):
    broker.require_login()
    broker.require_tls(client_certificate=True)
    await broker.start()
    with capture_logs() as logs:
        async with broker.rig("coffee", log_traffic=True) as rig:
            await rig.make(0)
            run = await rig.prepare(1)
            rig.simulator.speed = 0.01
            await rig.machine.start(run)
            await broker.kill()
            with pytest.raises(LinkError):
                await rig.machine.finish(run)
            await broker.start()
            await until(lambda: rig.machine.problem is None)
            assert (rig.machine.armed, rig.simulator.starts) == (False, 2)
            with pytest.raises(Refused):
                await rig.machine.start(run)
            await rig.simulator.restart()
            rig.simulator.speed = math.inf
            await rig.recover()
            assert (await rig.make(1)).problem is None
            assert rig.simulator.starts == 3
    assert {"sent", "received"} <= {log.get("direction") for log in logs}
    assert "cr3ma" not in repr(logs) + rig.machine.config.model_dump_json()


async def test_a_start_that_a_frozen_broker_held_back_is_stopped_and_not_sent_again(broker):
    await broker.start()
    async with broker.rig("esphome", timeout_s=0.5) as rig:
        run = await rig.prepare(0)
        rig.simulator.speed = 0.01
        broker.process.send_signal(signal.SIGSTOP)
        with pytest.raises(StartUnknown):
            await rig.machine.start(run)
        broker.process.send_signal(signal.SIGCONT)
        await until(lambda: rig.simulator.starts and rig.machine.problem is None and not rig.simulator.running)
        assert (rig.machine.armed, rig.simulator.starts) == (False, 1)


async def test_a_stored_offline_does_not_hide_a_healthy_clevercoffee(broker):
    await broker.start()
    await broker.retain("custom/kitchen.silvia/status", "offline")
    async with broker.rig("coffee") as rig:
        assert (await rig.make(0)).problem is None


async def test_stored_values_of_a_device_that_is_away_are_no_connection(broker):
    await broker.start()
    for name in ("coffee", "esphome"):
        async with broker.rig(name):
            pass
        assert "offline or silent" in await broker.advice(name, timeout_s=0.5)


async def test_two_connections_do_not_evict_each_other(broker):
    await broker.start()
    async with broker.rig("esphome") as rig:
        assert await broker.advice() == ""
        assert rig.machine.armed


async def test_diagnosis_finds_a_retained_command_and_a_narrower_range(broker):
    await broker.start()
    await broker.retain("espresso/number/target_weight/command", "30")
    number = {"cmd_t": "espresso/number/brew_temperature/command", "min": 85, "max": 95}
    await broker.retain("homeassistant/number/espresso/brew_temperature/config", json.dumps(number))
    async with broker.rig("esphome"):
        advice = await broker.advice()
    assert "target_weight/command: holds a retained command" in advice
    assert "temperature: the machine ignores values outside 85 to 95" in advice


async def test_a_refused_login_or_certificate_is_explained(broker, monkeypatch, tmp_path):
    broker.require_login()
    broker.require_tls(name="localhost")
    await broker.start()
    trustme.CA().cert_pem.write_to_path(stranger := tmp_path / "stranger.pem")
    monkeypatch.setenv("BROKER_PASSWORD", "hunter2")
    wrong = await broker.advice(host="localhost", password_file=None, password_env="BROKER_PASSWORD")
    assert "Check username and the password" in wrong
    assert "hunter2" not in wrong
    assert "host is the name on it" in await broker.advice()
    assert "ca_file holds the authority" in await broker.advice(host="localhost", ca_file=stranger)
    assert "port and tls" in await broker.advice(tls=False, ca_file=None, timeout_s=0.5)
    await broker.kill()
    assert "Connection refused" in await broker.advice()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"username": "me", "password_env": "hunter2"}, "no variable of that name"),
        ({"username": "me", "password_file": "missing.txt"}, "cannot read missing.txt"),
        ({"tls": True, "ca_file": "missing.pem"}, "cannot be loaded"),
    ],
)
async def test_a_missing_secret_is_named(keys, message, unused_tcp_port):
    with pytest.raises(ProfileError, match=message) as caught:
        await create_driver(config("esphome", port=unused_tcp_port, **keys)).connect()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("turns", [1, 2, 4, 8])
async def test_an_abandoned_attempt_leaves_no_connection(turns):
    async def accept(reader, writer):
        await reader.read(1)
        writer.write(b"\x20\x02\x00\x00")  # CONNACK
        await reader.read()
        writer.close()
        closed.set()

    closed = asyncio.Event()
    async with await asyncio.start_server(accept, "127.0.0.1", 0) as server:
        driver = create_driver(config("esphome", port=server.sockets[0].getsockname()[1], timeout_s=30))
        connecting = asyncio.create_task(driver.connect())
        for _ in range(turns):
            await asyncio.sleep(0)
        connecting.cancel()
        await asyncio.wait([connecting])
        await driver.close()
        await asyncio.wait_for(closed.wait(), 8)
