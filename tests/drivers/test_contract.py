import asyncio
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from shipped_machines import simulated

from dialin.drivers import contract
from dialin.drivers.modbus.driver import ModbusDriver
from dialin.drivers.simulators.base import Fault

CONTRACT = contract.DriverContract()


async def on_a_new_rig(name, test, *arguments):
    async with contract.running(simulated(name)) as rig:
        await rig.machine.arm()
        await test(rig, *arguments)


class TestShippedProfile(contract.DriverContract):
    @pytest.fixture(params=["lpbf", "modbus-rtu", "manual", "coffee", "esphome"])
    def name(self, request):
        return request.param

    @pytest.fixture
    def setup(self, name):
        return simulated(name)

    @pytest.mark.parametrize("fault", list(Fault))
    async def test_survives(self, name, fault):
        """The contract's own test, with its moments side by side, since they mostly wait for timeouts."""
        async with asyncio.TaskGroup() as group:
            for moment in contract.MOMENTS:
                group.create_task(on_a_new_rig(name, CONTRACT.test_survives, fault, moment))


async def test_the_contract_catches_a_start_that_is_sent_twice(monkeypatch):
    async def start(self, jobs, once=ModbusDriver.start):
        await once(self, jobs)
        await self._send(self.config.start, 1)
        await self._send(self.config.start, 0)

    monkeypatch.setattr(ModbusDriver, "start", start)
    with pytest.raises(AssertionError):
        await on_a_new_rig("lpbf", CONTRACT.test_makes_each_part_once_with_its_own_settings)


async def test_the_contract_catches_an_echo_taken_for_a_read_back(monkeypatch):
    written = {}

    async def write(self, values, really=ModbusDriver.write):
        await really(self, values)
        written.update(values)

    async def read(self, names, really=ModbusDriver.read):
        return await really(self, names) | written

    monkeypatch.setattr(ModbusDriver, "write", write)
    monkeypatch.setattr(ModbusDriver, "read", read)
    with pytest.raises(pytest.fail.Exception, match="DID NOT RAISE"):
        await on_a_new_rig("lpbf", CONTRACT.test_takes_no_clamped_value_for_applied)


def test_the_package_in_the_docs_is_found_and_passes(tmp_path):
    page = (Path(__file__).parents[2] / "docs/machines/writing-a-driver.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```\w+\n# (\S+\.(?:py|toml))\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    installed = tmp_path / "dialin_kiln-1.0.dist-info"  # what pip would leave, from the page's pyproject.toml
    installed.mkdir()
    (installed / "METADATA").write_text("Name: dialin-kiln\nVersion: 1.0\n")
    points = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [f"[{group}]\n{name} = {module}\n" for group in points for name, module in points[group].items()]
    (installed / "entry_points.txt").write_text("".join(lines))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "pytest_asyncio.plugin"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "skipped" not in result.stdout
