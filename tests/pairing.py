"""For tests of a service that is open to the network, though only on loopback.

with serve(tmp_path, reach=NETWORK) as served:
    page.goto(f"{served.address}/#pair={code_for(tmp_path, 'Laser tablet', 'operator')}")
"""

import secrets
import ssl
from contextlib import closing

import httpx

from dialin.controller.access.certificates import FILE_NAME
from dialin.controller.access.devices import Devices
from dialin.controller.access.reach import Network

NETWORK = Network(("127.0.0.1",), listen="127.0.0.1")


def code_for(data, name, role):
    with closing(Devices(data)) as devices:
        return devices.invite(name, role, "this computer")


def trusting(data):
    """As strict as a tablet on which the generated authority is installed."""
    context = ssl.create_default_context(cafile=data / FILE_NAME)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


def client_for(address, data, role=None, name=None, timeout=60):
    """Paired in this role, or a stranger. On plain loopback, it is the computer's own."""
    if address.startswith("http:"):
        return httpx.Client(base_url=address, timeout=timeout, trust_env=False)
    client = httpx.Client(base_url=address, timeout=timeout, trust_env=False, verify=trusting(data))
    if role:
        code = code_for(data, name or f"{role} {secrets.token_hex(2)}", role)
        client.post("/api/session", json={"code": code}).raise_for_status()
    return client
