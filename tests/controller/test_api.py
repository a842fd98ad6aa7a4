"""What the API shows and refuses, on one service that waits at its first question."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import quickly as serve


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("data")) as served:
        served.question()
        yield served


def test_judging_is_blind(served):
    state = served.state()
    assert not any(name in json.dumps(state) for name in ("power", "hatch", "layer"))
    picture = served.http.get(state["question"]["parts"][0]["picture"])
    assert picture.headers["content-type"] == "image/svg+xml"
    assert "<svg" in picture.text


def test_the_page_is_served_under_a_content_security_policy(served):
    page = served.http.get("/")
    assert "<html" in page.text
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "example.com", "Origin": "http://example.com"},
        {"Host": "localhost.example.com"},
    ],
)
def test_other_web_pages_cannot_drive_it(served, headers):
    refusal = served.http.post(f"{served.machine}/disarm", headers=headers)
    assert (refusal.status_code, refusal.json()["code"]) == (403, "forbidden")
    assert served.http.get(served.machine, headers=headers).status_code == 403
    assert served.state()["armed"]


@pytest.mark.parametrize(
    ("content", "status", "code"),
    [
        (b"{", 422, "invalid"),
        (b"[" * 30_000, 400, "invalid"),
        (b'{"question": "x", "verdict": "values", "values": {"a": NaN}}', 422, "invalid"),
        (b'{"question": "x", "verdict": "skip", "\\ud800": 1}', 422, "invalid"),
        (b'{"question": "x", "verdict": "skip"}', 409, "stale"),
        (b" " * 300_000, 413, "invalid"),
    ],
    ids=["cut short", "deep", "nan", "surrogate", "unknown question", "large"],
)
def test_bad_requests_get_a_problem(served, content, status, code):
    headers = {"Content-Type": "application/json"}
    refusal = served.http.post(f"{served.campaign}/answers", content=content, headers=headers)
    assert (refusal.status_code, refusal.json()["code"]) == (status, code)


@pytest.mark.parametrize("path", ["machines/x", "machines/x/events", "campaigns/x/history", "parts/x/picture", "x"])
def test_what_does_not_exist_is_not_found(served, path):
    assert served.http.get(f"/api/{path}").json()["code"] == "not_found"


def test_the_openapi_description_has_the_routes(served):
    paths = served.http.get("/api/openapi.json").json()["paths"]
    assert {"/api/machines/{machine}/stop", "/api/campaigns/{campaign}/answers"} <= paths.keys()


def test_taps_at_once_count_once_and_every_tablet_hears_of_it(served):
    question = served.state()["question"]
    said = {"question": question["id"], "verdict": "kept", "parts": [question["parts"][0]["id"]]}
    with served.http.stream("GET", f"{served.machine}/events") as events, ThreadPoolExecutor(6) as tablets:
        states = (json.loads(line[5:]) for line in events.iter_lines() if line.startswith("data:"))
        assert next(states)["question"] == question
        list(tablets.map(lambda _: served.tap("answers", **said), range(6)))
        answer = next(state for state in states if state["phase"] == "ready")["campaign"]["last_answer"]
    assert [record["id"] for record in served.records("answered")] == [answer]
    assert served.post("answers", question=question["id"], verdict="skip").json()["code"] == "stale"

    state = served.tap("undo", answer=answer)
    assert state["question"] == question | {"showing": 2}
    assert served.until(round=None)["campaign"]["answers"] == 0
    assert served.get("recommendation")["answers"] == 0
    assert [answer["undone"] for answer in served.get("history")["answers"]] == [True]
