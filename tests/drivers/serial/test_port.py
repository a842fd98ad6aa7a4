import asyncio
import errno
import os

import pytest
import serial
from serial_machines import check, config

from dialin.drivers.contract import until
from dialin.drivers.errors import LinkError
from dialin.drivers.serial.port import Port, after
from dialin.drivers.simulators.terminal import Terminal


@pytest.fixture
async def cable():
    """A port, the far end of its cable, and the reasons for which it was lost."""
    far, lost = Terminal(lambda data: None, lambda: None), []
    port = Port(config("laser", port=str(far.path)), lambda *traffic: None, lambda line: None, lost.append)
    await port.open()
    yield port, far, lost
    await port.close()
    far.close()


async def test_lines_come_whole_and_noise_is_left_out(cable):
    port, far, _ = cable
    with port.listen() as lines:
        for data in (b"\xff\x80ok\r\n\0\no", *[b"x" * 1000] * 9, b"ok\nT:2", b"00\r", b"\n\nok\n"):
            far.write(data)
            await asyncio.sleep(0.005)
        assert [await lines.next(after(10)), await lines.next(after(10))] == ["T:200", "ok"]


async def test_a_flood_of_other_lines_does_not_stretch_a_wait(cable):
    port, _, _ = cable

    async def flood():
        while True:
            port.feed(b"chatter\n")
            await asyncio.sleep(0)

    flooding = asyncio.create_task(flood())
    with port.listen() as lines:
        async with asyncio.timeout(10):
            assert await lines.find(lambda line: line == "ok", 0.05) is None
    flooding.cancel()


async def test_an_unplugged_cable_is_a_link_error(cable):
    port, far, lost = cable
    far.replug()
    await until(lambda: lost)
    with pytest.raises(LinkError, match="cable"):
        port.send("?")


async def test_a_port_in_use_is_explained(cable):
    found, _ = await check("laser", keys={"port": str(cable[1].path)})
    assert "another program" in found["connection"].text


async def test_a_missing_port_is_explained(tmp_path):
    found, _ = await check("laser", keys={"port": str(tmp_path / "ttyUSB9")})
    assert "no such port" in found["connection"].text


async def test_no_permission_is_explained(monkeypatch):
    def refuse(*args, **kwargs):  # file modes do not stop root, so the system's refusal is staged
        raise serial.SerialException(errno.EACCES, os.strerror(errno.EACCES))

    monkeypatch.setattr(serial, "Serial", refuse)
    found, _ = await check("laser")
    assert "dialout" in found["connection"].text


@pytest.mark.parametrize("name", ["laser", "fdm", "edm"])
async def test_a_wrong_baud_rate_is_explained(name):
    found, _ = await check(name, keys={"baud": 9600}, connect_timeout_s=2, timeout_s=0.1)
    assert "only noise" in found["connection"].text and "9600" in found["connection"].text


@pytest.mark.parametrize("name", ["fdm", "edm"])
async def test_a_board_that_is_deaf_while_it_boots_is_waited_for(name):
    found, _ = await check(name, build={"boot_s": 0.2, "speed": 100}, timeout_s=0.5)
    assert "connection" not in found


@pytest.mark.parametrize("port", ["http://laser:23", "tcp://laser", "tcp://admin:hunter2@laser:23"])
def test_a_network_address_is_checked_and_not_repeated(port):
    with pytest.raises(ValueError, match="looks like") as refusal:
        config("laser", port=port)
    assert port not in str(refusal.value)
