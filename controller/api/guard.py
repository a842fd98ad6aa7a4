"""Keeps other web pages from driving the service, which a browser would otherwise let them do even on loopback."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialin.controller.api.problems import problem

MAX_BODY_BYTES = 64 * 1024
LOOPBACK_NAMES = ("127.0.0.1", "localhost")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def _objection(scope: Scope) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "").lower()
    if host.partition(":")[0] not in LOOPBACK_NAMES:  # a page may have pointed a name of its own at this computer
        return 403, f"Open dialin as {' or '.join(LOOPBACK_NAMES)}."
    own_origin = f"{scope['scheme']}://{host}"
    foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    # A link from elsewhere may open the page itself, and nothing more.
    if headers.get("origin", own_origin) != own_origin or (foreign and scope["path"].startswith("/api")):
        return 403, "Other web pages may not use dialin."
    if "transfer-encoding" in headers:
        return 411, "Send the request with a Content-Length."
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return 413, f"A request may hold at most {MAX_BODY_BYTES} bytes."
    return None


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if objection := _objection(scope):
            status, message = objection
            app = problem(status, "forbidden" if status == 403 else "invalid", message)
        await app(scope, receive, send_with_headers)
