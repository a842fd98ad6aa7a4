"""The real service on a simulated machine, for tests of the API and of the page.

    with serve(tmp_path, "lpbf") as served:
        page.goto(served.address)
        served.play(2)                       # two answers, over HTTP
        served.call(served.simulator.inject(Fault.DROP))
        assert served.records("answered")

It runs on a thread of the test's own process, so that the test can reach the simulator. Serving the same folder again
is a restart.
"""

import asyncio
import json
import math
import sqlite3
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from pairing import client_for

from dialin.controller.profiles.loading import load, shipped
from dialin.controller.simulation.demo import demonstrating

PATIENCE_S = 240  # the first compile, on a busy machine
_OF_THE_MACHINE = ("arm", "disarm", "stop", "frame", "start", "steps", "campaigns")


def journal(data, kind=None):
    """The journal's records, each with its columns and its body in one dict."""
    with closing(sqlite3.connect(Path(data) / "journal.sqlite")) as database:
        database.row_factory = sqlite3.Row
        rows = database.execute("SELECT * FROM records ORDER BY sequence").fetchall()
    return [dict(row) | json.loads(row["body"]) for row in rows if kind in (None, row["kind"])]


class Tablet:
    """Works one machine of the service at `address`: by default the first."""

    def __init__(self, address, machine=None, http=None):
        self.address = address
        self.http = http or httpx.Client(base_url=address, timeout=PATIENCE_S, trust_env=False)
        self.machine = f"/api/machines/{machine or self.http.get('/api/machines').json()[0]['id']}"
        self.campaign = f"/api/campaigns/{self.state()['campaign']['id']}"

    def close(self):
        self.http.close()

    def state(self):
        return self.http.get(self.machine).json()

    def get(self, what):
        return self.http.get(f"{self.campaign}/{what}").raise_for_status().json()

    def post(self, action, /, **body):
        owner = self.machine if action in _OF_THE_MACHINE else self.campaign
        return self.http.post(f"{owner}/{action}", json=body)

    def tap(self, action, /, **body):
        response = self.post(action, **body)
        assert response.status_code == 200, response.text
        return response.json()

    def until(self, condition=lambda state: True, **fields):
        """The first state that meets the condition and has these fields."""
        deadline = time.monotonic() + PATIENCE_S
        while not (condition(state := self.state()) and all(state[key] == value for key, value in fields.items())):
            assert time.monotonic() < deadline, state
            time.sleep(0.02)
        return state

    def start(self):
        state = self.until(lambda state: not state["step"], phase="ready", connected=True)
        self.tap("arm")
        return self.tap("start", round=state["round"]["id"])

    def question(self):
        """Do whatever leads to the next question."""
        while True:
            state = self.until(lambda state: state["step"] or state["phase"] in ("ready", "judging"))
            if step := state["step"]:
                self.tap("steps", step=step["id"], reply="failed" if step["kind"] == "outcome" else "done")
            elif state["question"]:
                return state["question"]
            else:
                self.start()

    def play(self, answers):
        """Give this many more answers, each in favour of whichever part is shown first."""
        for _ in range(answers):
            question = self.question()
            ids = [part["id"] for part in question["parts"]]
            said = {
                "ranking": {"verdict": "order", "parts": ids},
                "measure": {"verdict": "values", "values": {id: -place for place, id in enumerate(ids)}},
            }.get(question["kind"], {"verdict": "kept", "parts": ids[:1]})
            state = self.tap("answers", question=question["id"], **said)
        return state


class Served(Tablet):
    def __init__(self, demo, data, loop):
        super().__init__(demo.address, http=client_for(demo.address, Path(data), "engineer", timeout=PATIENCE_S))
        self.simulator, self.profile, self.data, self._loop = demo.simulator, demo.profile, data, loop

    def call(self, coroutine):
        """Run one of the simulator's coroutines on its own loop."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE_S)

    def records(self, kind=None):
        return journal(self.data, kind)


@contextmanager
def serve(data, profile="lpbf", *, port=0, seed=0, speed=math.inf, **options):
    """`profile` is the name of a shipped one, or a path. At `speed` 1, a part takes a few seconds."""
    loaded = load(shipped().get(profile, profile))
    started, ended = Future(), Future()

    async def main():
        async with demonstrating(loaded, Path(data), port, seed, speed, **options) as demo:
            ending = asyncio.Event()
            started.set_result((demo, asyncio.get_running_loop(), ending))
            await ending.wait()

    def run():
        try:
            ended.set_result(asyncio.run(main()))
        except BaseException as error:
            (ended if started.done() else started).set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    demo, loop, ending = started.result(PATIENCE_S)
    try:
        served = Served(demo, data, loop)
        with closing(served):
            yield served
    finally:
        loop.call_soon_threadsafe(ending.set)
        ended.result(PATIENCE_S)


def quickly(data, profile="lpbf", **options):
    """`serve` with the engine on a thread, which saves each service the start of a worker."""
    return serve(data, profile, make_pool=lambda: ThreadPoolExecutor(1), **options)
