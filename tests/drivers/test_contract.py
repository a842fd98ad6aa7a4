import pytest
from shipped_machines import simulated

from dialin.drivers.contract import DriverContract


class TestShippedProfile(DriverContract):
    @pytest.fixture(params=["lpbf", "modbus-rtu", "manual", "coffee", "esphome"])
    def setup(self, request):
        return simulated(request.param)
