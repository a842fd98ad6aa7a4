"""How far the service can be reached. Beyond this computer, HTTPS and sign-in always come together."""

import ipaddress
import socket
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Loopback:
    """Plain HTTP, for this computer only. Nobody signs in."""

    listen = LOOPBACK
    names = (LOOPBACK, "localhost")

    def address(self, port: int) -> str:
        return f"http://{LOOPBACK}:{port}"


@dataclass(frozen=True)
class Network:
    """HTTPS, with a generated certificate unless the site has its own."""

    names: tuple[str, ...]  # by which tablets reach this computer; pairing links use the first
    listen: str = "0.0.0.0"
    certificate: Path | None = None
    key: Path | None = None

    def address(self, port: int) -> str:
        return f"https://{self.names[0]}:{port}"


@dataclass(frozen=True)
class Proxy:
    """Plain HTTP on loopback, for a reverse proxy on this computer that speaks HTTPS."""

    name: str
    port: int = 443
    listen = LOOPBACK

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    def address(self, port: int) -> str:
        return f"https://{self.name}" + ("" if self.port == 443 else f":{self.port}")


Reach = Loopback | Network | Proxy
ONLY_HERE = Loopback()


def is_address(name: str) -> bool:
    try:
        ipaddress.IPv4Address(name)
    except ValueError:
        return False
    return True


def own_names() -> tuple[str, ...]:
    """Addresses first, as a shop's network seldom knows names."""
    import psutil

    up = psutil.net_if_stats()
    addresses = [
        ipaddress.IPv4Address(found.address)
        for interface, all_found in psutil.net_if_addrs().items()
        for found in all_found
        if found.family == socket.AF_INET and interface in up and up[interface].isup
    ]
    addresses.sort(key=lambda address: (address.is_loopback, address.is_link_local))
    name = socket.gethostname().lower().partition(".")[0]
    return (*map(str, addresses), *([name, f"{name}.local"] if name.isascii() and name else []), "localhost")
