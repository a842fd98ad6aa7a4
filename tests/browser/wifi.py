"""A relay on loopback between a tablet and the service, which can fail the ways that Wi-Fi does."""

import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class Wifi:
    def __init__(self, service_address):
        self.loses_replies = False  # requests still arrive, and no socket closes
        self._up = True
        self._sockets = []
        service = urlsplit(service_address)
        wifi = self

        class Relay(BaseRequestHandler):
            def handle(self):
                with suppress(OSError), socket.create_connection((service.hostname, service.port)) as upstream:
                    wifi._sockets += [self.request, upstream]
                    if wifi._up:
                        threading.Thread(target=wifi._pump, args=(upstream, self.request, True), daemon=True).start()
                        wifi._pump(self.request, upstream, False)

        self._server = ThreadingTCPServer(("127.0.0.1", 0), Relay)
        self.address = f"http://127.0.0.1:{self._server.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.drop()
        self._server.shutdown()
        self._server.server_close()

    def drop(self):
        self._up = False
        while self._sockets:
            _hang_up(self._sockets.pop())

    def restore(self):
        self._up, self.loses_replies = True, False

    def _pump(self, source, target, replies):
        with suppress(OSError):
            while data := source.recv(65536):
                if not (replies and self.loses_replies):
                    target.sendall(data)
        _hang_up(target)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
