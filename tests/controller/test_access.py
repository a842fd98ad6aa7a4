"""Who gets in and what each may do, on a real service that speaks HTTPS on loopback."""

import re
import socket
import sqlite3
import ssl
import subprocess
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import trustme
from fastapi import APIRouter
from fastapi.routing import iter_route_contexts
from guessing import Guesser
from pairing import NETWORK, client_for, code_for, trusting
from programs import need
from prometheus_client.parser import text_string_to_metric_families
from serving import serve

from dialin.controller import cli
from dialin.controller.access import certificates, devices
from dialin.controller.access.gate import Gate
from dialin.controller.access.reach import ONLY_HERE, Network, Proxy
from dialin.controller.access.roles import ROLES
from dialin.controller.api import guard, listener
from dialin.controller.api.app import ROUTERS, assemble
from dialin.controller.api.standby import standing_by
from dialin.controller.commands import options
from dialin.controller.errors import Invalid, SetupError
from dialin.controller.health.faults import Fault

# Stated apart from the routes' own declarations. Any other GET is for viewers, and anything else for engineers.
POLICY = {
    None: ["GET session", "POST session", "GET certificate.crt", "GET health"],
    "viewer": ["POST machines/x/stop", "POST session/end"],
    "operator": [
        *(f"POST machines/x/{action}" for action in ("arm", "disarm", "frame", "start", "steps")),
        *(f"POST campaigns/x/{action}" for action in ("answers", "undo", "pause", "resume", "finish", "replan")),
        *(f"POST campaigns/x/{action}" for action in ("conditions", "notes", "check")),
        "POST parts/x",
    ],
    "engineer": ["GET devices"],
}
RANKS = [None, *ROLES]
EVERY_ROUTE = list(iter_route_contexts(assemble(ROUTERS, Gate(ONLY_HERE, 0, None)).routes))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(guard, "PAIRING_RATE", (1000, 1000))
        with serve(tmp_path_factory.mktemp("data"), reach=NETWORK, make_pool=Guesser) as served:
            patch.undo()
            yield served


@pytest.fixture
def device(served):
    with ExitStack() as stack:
        yield lambda *args: stack.enter_context(closing(client_for(served.address, served.data, *args)))


def command(capsys, served, *arguments):
    capsys.readouterr()
    assert cli.main([*arguments, "--data", str(served.data)]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("role", RANKS)
def test_every_route_lets_in_just_the_roles_that_it_should(device, role):
    *routes, pages = EVERY_ROUTE
    assert (pages.path, pages.methods) == ("", None)
    requests = [
        f"{method} {re.sub('{.*?}', 'x', route.path).removeprefix('/api/')}"
        for route in routes
        for method in route.methods
    ]
    stated = {request: least for least, listed in POLICY.items() for request in listed}
    assert stated.keys() <= set(requests)
    client, wrong = device(role), []
    for request in sorted(requests, key=lambda request: request == "POST session/end"):
        method, path = request.split()
        least = stated.get(request, "viewer" if method == "GET" else "engineer")
        expected = None if RANKS.index(role) >= RANKS.index(least) else 403 if role else 401
        for tried in [method, "HEAD"] if method == "GET" else [method]:
            status = client.request(tried, f"/api/{path}", json={}).status_code
            if status != expected and (expected or status not in (200, 404, 422)):
                wrong.append((tried, path, status))
    assert wrong == []


async def test_a_route_that_declares_no_role_is_closed_to_everybody():
    router = APIRouter()
    router.get("/forgotten")(lambda: "open")
    transport = httpx.ASGITransport(assemble([router], Gate(ONLY_HERE, 0, None)))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
        assert (await client.get("/api/forgotten")).status_code == 403
        assert (await client.get("/")).status_code == 200
        # Someone has put a proxy in front, and has not told dialin.
        assert "--proxy" in (await client.get("/", headers={"X-Forwarded-For": "127.0.0.2"})).json()["message"]


def test_a_code_pairs_one_device_whose_name_the_history_keeps(served, device):
    pairing = served.http.post("/api/pairings", json={"name": "Laser <b>tablet", "role": "operator"}).json()
    assert pairing["link"] == f"{served.address}/#pair={pairing['code']}"
    tablet = device()
    assert tablet.get("/api/session").json()["role"] is None
    reply = tablet.post("/api/session", json={"code": f" {pairing['code'].lower().replace('0', 'o')} "})
    assert reply.json()["role"] == "operator"
    assert {"httponly", "secure", "samesite=strict"} <= set(reply.headers["set-cookie"].lower().split("; "))
    assert device().post("/api/session", json={"code": pairing["code"]}).status_code == 422
    assert served.http.post("/api/pairings", json={"name": "laser  <b>TABLET", "role": "viewer"}).status_code == 422

    served.until(connected=True)
    tablet.post(f"{served.machine}/arm").raise_for_status()
    assert served.records("armed")[-1]["actor"] == "Laser <b>tablet"
    assert "Laser <b>tablet" in served.http.get(f"{served.campaign}/activity").text

    (token,) = tablet.cookies.values()
    stored = (served.data / devices.FILE_NAME).read_bytes()
    assert not any(secret.encode() in stored for secret in (token, pairing["code"], pairing["code"].replace("-", "")))


@pytest.mark.parametrize(("wall", "steady"), [(301, 301), (10, 301), (301, 10), (-3600, 10), (10, -3600)])
def test_a_code_is_short_lived_whatever_the_clock_does(tmp_path, monkeypatch, wall, steady):
    with closing(devices.Devices(tmp_path)) as store:
        code, now = store.invite("tablet", "viewer", "someone"), (time.time(), time.monotonic())
        clocks = SimpleNamespace(time=lambda: now[0] + wall, monotonic=lambda: now[1] + steady)
        monkeypatch.setattr(devices, "time", clocks)
        with pytest.raises(Invalid, match="too old"):
            store.pair(code)
        wall = steady = 200
        assert store.pair(code)


def test_revoking_ends_a_device_its_live_updates_and_its_codes(served, device):
    lost = device("engineer", "Lost phone")
    code = lost.post("/api/pairings", json={"name": "Friend", "role": "engineer"}).json()["code"]
    id = lost.get("/api/session").json()["device"]
    with lost.stream("GET", f"{served.machine}/events") as events:
        lines = events.iter_lines()
        next(lines)
        listed = served.http.post(f"/api/devices/{id}/revoke").json()
        revision = served.tap("stop")["revision"]
        assert str(revision) not in "".join(lines)
    assert [bool(found["revoked_at"]) for found in listed if found["id"] == id] == [True]
    assert lost.post(f"{served.machine}/stop").status_code == 401
    assert device().post("/api/session", json={"code": code}).status_code == 422


def test_commands_pair_and_revoke_beside_the_running_service(served, device, capsys):
    link = re.search(r"https://\S+#pair=(\S+)", command(capsys, served, "pair", "Mill"))
    assert link[0].startswith(served.address)
    assert device().post("/api/session", json={"code": link[1]}).json()["name"] == "Mill"

    program = device()
    program.headers["Authorization"] = "Bearer " + command(capsys, served, "pair", "Prometheus", "--token").split()[-1]
    served.until(lambda _: program.get("/api/metrics").is_success)
    figures = {
        family.name: family.samples for family in text_string_to_metric_families(program.get("/api/metrics").text)
    }
    assert [sample.labels for sample in figures["dialin_machine_armed"]] == [{"machine": "demo-lpbf"}]
    assert {"route": "metrics", "status": "200"} in [sample.labels for sample in figures["dialin_request_seconds"]]
    assert "revoked" in command(capsys, served, "devices", "--revoke", "prometheus")
    served.until(lambda _: program.get("/api/metrics").status_code == 401)


@pytest.mark.parametrize("headers", [{"Origin": "https://example.com"}, {"Host": "example.com"}])
def test_a_paired_browser_cannot_be_used_by_another_page(served, headers):
    assert served.http.post(f"{served.machine}/arm", headers=headers).status_code == 403


def test_there_is_no_plain_http_on_the_network(served):
    with pytest.raises(httpx.TransportError):
        httpx.get(served.address.replace("https", "http"), trust_env=False)


def test_stop_passes_the_rate_limit_a_crowd_and_locked_files(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "DEVICE_RATE", (0.001, 20))
    monkeypatch.setattr(guard, "STRANGER_RATE", (0.001, 5))
    monkeypatch.setattr(guard, "PAIRING_RATE", (0.001, 5))
    monkeypatch.setattr(listener, "MAX_CONNECTIONS", 10)
    with serve(tmp_path, reach=NETWORK, make_pool=Guesser) as served, ExitStack() as stack:
        viewer, stranger = (
            stack.enter_context(closing(client_for(served.address, tmp_path, role))) for role in ("viewer", None)
        )
        assert [viewer.get(served.machine).status_code for _ in range(22)] == [200] * 20 + [429] * 2
        assert [stranger.post(f"{served.machine}/stop").status_code for _ in range(6)] == [401] * 5 + [429]
        assert [stranger.post("/api/session", json={"code": "x"}).status_code for _ in range(4)] == [422] * 3 + [429]
        assert served.http.get(served.machine).is_success  # each has a rate of its own

        address = ("127.0.0.1", httpx.URL(served.address).port)
        crowd = [stack.enter_context(socket.create_connection(address, timeout=60)) for _ in range(30)]
        assert [connection.recv(1) for connection in crowd[:20]] == [b""] * 20
        for name in ("journal.sqlite", devices.FILE_NAME):
            stack.enter_context(closing(sqlite3.connect(tmp_path / name))).execute("BEGIN EXCLUSIVE")
        stops = served.simulator.stops
        assert viewer.post(f"{served.machine}/stop").status_code == 200
        assert served.simulator.stops > stops


def test_large_bodies_are_refused_by_their_length_alone(served, device):
    def status(client, size, kind):
        with socket.create_connection(("127.0.0.1", httpx.URL(served.address).port)) as plain:
            cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
            head = f"Host: 127.0.0.1\r\nCookie: {cookie}\r\nContent-Type: {kind}\r\nContent-Length: {size}\r\n\r\n"
            with trusting(served.data).wrap_socket(plain, server_hostname="127.0.0.1") as secure:
                secure.sendall(f"POST {served.campaign}/import HTTP/1.1\r\n{head}".encode())
                return int(secure.recv(12).split()[1])

    assert status(served.http, guard.MAX_BODY_BYTES + 1, "application/json") == 413
    assert status(served.http, guard.MAX_UPLOAD_BYTES + 1, "application/octet-stream") == 413
    assert status(device("operator"), guard.MAX_BODY_BYTES + 1, "application/octet-stream") == 403
    assert status(device(), guard.MAX_BODY_BYTES + 1, "application/octet-stream") == 401


def test_the_generated_certificate_lasts_until_the_address_changes_or_it_wears_out(served, tmp_path, monkeypatch):
    assert served.http.get("/api/certificate.crt").text.startswith("-----BEGIN CERTIFICATE")
    assert "PRIVATE" not in served.http.get("/api/certificate.crt").text
    first, same, moved = (
        certificates.prepare(Network(names), tmp_path)[1] for names in [("a", "127.0.0.1"), ("127.0.0.1",), ("b",)]
    )
    assert first == same != moved
    monkeypatch.setattr(certificates, "RENEWAL", timedelta(days=900))
    assert certificates.prepare(Network(("b",)), tmp_path)[1] != moved


@pytest.fixture
def site(tmp_path):
    """A site's own certificate, and a client that trusts only its authority."""
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
    return tmp_path / "site.pem", httpx.AsyncClient(verify=context, trust_env=False, timeout=60)


async def test_a_site_may_bring_its_own_certificate(tmp_path, site):
    certificate, client = site
    reach = Network(("127.0.0.1",), "127.0.0.1", certificate)
    async with standing_by([], tmp_path, 0, reach, Fault.of("locked")) as address, client:
        assert (await client.get(f"{address}/api/session")).json()["certificate"] is None
    certificate.write_text("not a certificate")
    with pytest.raises(SetupError, match="Give a PEM certificate"):
        certificates.prepare(reach, tmp_path)


async def test_the_documented_reverse_proxy_works_and_sign_in_stays_on(tmp_path, site):
    (certificate, client), nginx = site, need("nginx", "nginx-light")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        outer, inner = first.getsockname()[1], second.getsockname()[1]
    server = (Path(__file__).parents[2] / "deploy/nginx.conf").read_text()
    server = re.sub(r"/etc/ssl/\w+\.\w+", str(certificate), server)
    server = server.replace("listen 443", f"listen 127.0.0.1:{outer}").replace(":8470", f":{inner}")
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    whole = (
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{access_log off;{folders}\n{server}}}"
    )
    (tmp_path / "nginx.conf").write_text(whole)
    proxy = subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])  # noqa: ASYNC220
    try:
        async with standing_by([], tmp_path, inner, Proxy("127.0.0.1", outer), Fault.of("locked")) as address, client:
            while not (tmp_path / "pid").exists():
                assert proxy.poll() is None
            assert (await client.get(f"{address}/api/machines")).status_code == 401
            said = {"code": code_for(tmp_path, "tablet", "viewer")}
            await client.post(f"{address}/api/session", json=said, headers={"Origin": address})
            assert (await client.get(f"{address}/api/session")).json()["role"] == "viewer"
            assert (await client.get(f"http://127.0.0.1:{inner}/api/session")).status_code == 403
    finally:
        proxy.terminate()
        proxy.wait()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", ONLY_HERE),
        ("--network --host Shop-PC", Network(("shop-pc",))),
        ("--network --listen 127.0.0.1", Network(("127.0.0.1",), "127.0.0.1")),
        ("--proxy https://dialin.example:8443/", Proxy("dialin.example", 8443)),
        ("--listen 0.0.0.0", SetupError),
        ("--host 0.0.0.0", SetupError),
        ("--proxy https://dialin.example --listen 0.0.0.0", SetupError),
        ("--network --certificate site.pem", SetupError),
        ("--proxy http://dialin.example", SystemExit),
    ],
)
def test_no_options_open_it_without_https_and_sign_in(words, expected):
    def reach():
        return options.reach(cli._parser().parse_args(["run", *words.split()]))

    if isinstance(expected, type):
        with pytest.raises(expected):
            reach()
    else:
        assert reach() == expected
