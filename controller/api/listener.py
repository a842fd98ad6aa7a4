"""The listening socket, which keeps the number of connections bounded without ever turning a new one away."""

import errno
import socket
from collections import Counter
from contextlib import suppress
from typing import Any

from dialin.controller.errors import SetupError

MAX_CONNECTIONS = 300  # Windows can wait on 512 sockets, and machines need some
BACKLOG = 48  # also how many are accepted before any that were cut can close


class Listener(socket.socket):
    """A new connection may carry a stop. So past the limit, the address that holds most loses its oldest."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._open: dict[socket.socket, str] = {}

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        # Without this, a reply's body waits 40 ms for its headers to be acknowledged.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._open = {other: host for other, host in self._open.items() if other.fileno() >= 0}
        if len(self._open) >= MAX_CONNECTIONS:
            ((greediest, _),) = Counter(self._open.values()).most_common(1)
            oldest = next(other for other, host in self._open.items() if host == greediest)
            del self._open[oldest]
            with suppress(OSError):
                oldest.shutdown(socket.SHUT_RDWR)  # the event loop sees it end, and closes it
        self._open[connection] = address[0]
        return connection, address


def listen(host: str, port: int) -> Listener:
    try:
        return Listener(fileno=socket.create_server((host, port)).detach())
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise SetupError(f"{host} is not an address of this computer. Give another --listen.") from error
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise SetupError(f"Port {port} {cause}. Is dialin running already? Choose another with --port.") from error
