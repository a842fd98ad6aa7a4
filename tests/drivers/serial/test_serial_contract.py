import pytest
from serial_machines import simulated

from dialin.drivers.contract import DriverContract


class TestShippedProfile(DriverContract):
    @pytest.fixture(params=["laser", "fdm", "edm"])
    def setup(self, request):
        return simulated(request.param)
