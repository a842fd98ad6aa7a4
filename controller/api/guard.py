"""What every request passes before it is read: where it comes from, who sends it, how often, and how large it is."""

import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialin.controller.access.gate import Gate
from dialin.controller.access.rates import Rate
from dialin.controller.access.reach import Network, is_address
from dialin.controller.access.roles import ROLE_KEY, Caller
from dialin.controller.api.problems import Denied, problem

MAX_BODY_BYTES = 256 * 2**10
MAX_UPLOAD_BYTES = 20 * 2**20

# Requests a second, and in one burst.
DEVICE_RATE = 50, 1000
LOCAL_RATE = 500, 5000  # shared by every program on this computer, where nobody signs in
STRANGER_RATE = 20, 400  # enough to load the page that pairs
PAIRING_RATE = 0.2, 10

UNPAIRED = "This device is not paired with dialin. Ask an engineer for a pairing code."

_STOP = re.compile(r"/api/machines/[^/]+/stop")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def token_of(request: Request, gate: Gate) -> str | None:
    """Pages send a cookie, and programs a header."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else request.cookies.get(gate.cookie)


async def require_role(request: Request) -> None:
    """Every route depends on this, so one that declares no role is closed."""
    needed = (request.scope["route"].openapi_extra or {}).get(ROLE_KEY)
    caller: Caller | None = request.state.caller
    if needed == "anyone":
        return
    if caller is None:
        raise Denied(401, "unpaired", UNPAIRED)
    if needed is None:
        raise Denied(403, "forbidden", "This route declares no role, so it is closed.")
    if not caller.ranks(needed):
        raise Denied(403, "forbidden", f"Only an {needed} may do that. This device is paired as {caller.role}.")


class Guard:
    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate
        self._known_rate = Rate(*DEVICE_RATE) if gate.sign_in else Rate(*LOCAL_RATE)
        self._stranger_rate, self._pairing_rate = Rate(*STRANGER_RATE), Rate(*PAIRING_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        token = token_of(request, self._gate)
        caller = request.state.caller = self._gate.identify(token)
        live = ended = False

        async def send_guarded(message: Message) -> None:
            nonlocal live, ended
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                live = headers.get("content-type", "").startswith("text/event-stream")
            elif ended:
                return
            elif live and self._gate.identify(token) is None:  # revoked while it was watching
                message, ended = {"type": "http.response.body"}, True
            await send(message)

        refusal = self._foreign(request) or self._too_often(request, caller) or _too_large(request, caller)
        await (refusal or self._app)(scope, receive, send_guarded)

    def _foreign(self, request: Request) -> Response | None:
        """A browser would otherwise let any web page drive the service, even on loopback."""
        headers, scheme, reach = request.headers, request.scope["scheme"], self._gate.reach
        if not self._gate.sign_in and any(name in headers for name in _PROXY_HEADERS):
            return problem(403, "forbidden", "Behind a reverse proxy, start dialin with --proxy, which adds sign-in.")
        if self._gate.sign_in and scheme != "https":
            return problem(403, "forbidden", f"Open {self._gate.address}. The proxy must set X-Forwarded-Proto.")
        # A page may have pointed a name of its own at this computer, which it cannot do with a bare address.
        host = headers.get("host", "").lower()
        name = host.partition(":")[0]
        if name not in reach.names and not (isinstance(reach, Network) and is_address(name)):
            return problem(403, "forbidden", f"dialin does not answer to that name. Open {self._gate.address}.")
        own_origin = f"{scheme}://{host}"
        # A link from elsewhere may open the page itself, and nothing more.
        opens_page = not request.scope["path"].startswith("/api")
        elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if headers.get("origin", own_origin) != own_origin or (elsewhere and not opens_page):
            return problem(403, "forbidden", "Other web pages may not use dialin.")
        return None

    def _too_often(self, request: Request, caller: Caller | None) -> Response | None:
        posted_to = request.scope["path"] if request.method == "POST" else ""
        address = request.client.host if request.client else ""
        if posted_to == "/api/session" and self._gate.sign_in:
            allowed = self._pairing_rate.allows(address)
        elif caller:
            allowed = bool(_STOP.fullmatch(posted_to)) or self._known_rate.allows(caller.id)
        else:
            allowed = self._stranger_rate.allows(address)
        return None if allowed else problem(429, "busy", "Too many requests. Wait a moment.", {"Retry-After": "5"})


def _too_large(request: Request, caller: Caller | None) -> Response | None:
    headers = request.headers
    if "transfer-encoding" in headers:
        return problem(411, "invalid", "Send the request with a Content-Length.")
    size = int(headers.get("content-length", 0))
    if size <= MAX_BODY_BYTES:
        return None
    if caller is None:
        return problem(401, "unpaired", UNPAIRED)
    if "json" in headers.get("content-type", "json").lower():  # which would be parsed on the event loop
        return problem(413, "invalid", f"A request may hold at most {MAX_BODY_BYTES // 2**10} KB.")
    if not caller.ranks("engineer"):
        return problem(403, "forbidden", "Only an engineer may send files.")
    if size > MAX_UPLOAD_BYTES:
        return problem(413, "invalid", f"A file may hold at most {MAX_UPLOAD_BYTES // 2**20} MB.")
    return None
