import pytest
from serial_machines import simulated
from text_device import oven

from dialin.drivers.contract import DriverContract


class TestSerialDrivers(DriverContract):
    @pytest.fixture(params=["laser", "fdm", "edm", "oven"])
    def setup(self, request):
        return oven() if request.param == "oven" else simulated(request.param)
