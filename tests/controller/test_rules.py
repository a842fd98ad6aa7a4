"""Any order of taps, retries, undos, faults and restarts keeps the rules that hold everywhere.

The real service drives the simulated printer over Modbus. What the machine is told is judged as it arrives, against
what the tablet has asked for and what the journal then holds. Taps race with the work, so no rule assumes a timing.
"""

import asyncio
import os
import sqlite3
import tempfile
import time
from collections import Counter
from concurrent.futures import BrokenExecutor
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
from guessing import Guesser, plain_simulator, quick_printer, recipe_key
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from serving import PATIENCE_S, journal

from dialin.controller.access.gate import Gate
from dialin.controller.access.reach import ONLY_HERE
from dialin.controller.api import campaigns, guard, machines
from dialin.controller.api.app import assemble
from dialin.controller.service import planning
from dialin.controller.service.service import running
from dialin.controller.storage import database
from dialin.drivers.simulators.base import Fault

EXAMPLES = int(os.environ.get("DIALIN_EXAMPLES", 6))
MACHINE = "/api/machines/printer"
picks = st.integers(0, 1000)


class Bench:
    """The service, the machine as it sees it, and what a person who watched both would know."""

    def __init__(self, folder, app):
        self.folder, self.app, self.breaches = folder, app, []
        self.may_write = self.deaf = False
        self.pressed, self.starts, self.taken = set(), Counter(), set()
        self.sent, self.standing, self.undone, self.seen_records = [], {}, set(), []
        self.lock, self.workers_to_die = None, 0
        self.world, self.life = AsyncExitStack(), AsyncExitStack()

    async def open(self):
        profile = quick_printer(self.folder, timeout_s=1)
        self.simulator, keys = await self.world.enter_async_context(plain_simulator(profile, 150))
        self.profile = profile.with_machine(keys)
        self._write, self.simulator._write = self.simulator._write, self._judge_write
        self._press_start, self.simulator.press_start = self.simulator.press_start, self._judge_start
        client = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://127.0.0.1")
        self.http = await self.world.enter_async_context(client)
        self.world.push_async_callback(self.life.aclose)
        self.world.callback(self.cure)
        await self.boot()

    async def boot(self):
        self.may_write, stops = False, self.simulator.stops
        service = running([self.profile], self.folder, 0, {}, self._worker)
        self.app.state.service = await self.life.enter_async_context(service)
        assert not (await self.until(lambda state: state["connected"]))["armed"]
        assert self.simulator.stops > stops
        assert not self.simulator.running

    def _worker(self):
        def submit(*job):
            if self.workers_to_die:
                self.workers_to_die -= 1
                raise BrokenExecutor
            return Guesser.submit(worker, *job)

        worker = Guesser(self.taken)
        worker.submit = submit
        return worker

    def records(self, kind=None):
        return journal(self.folder, kind)

    def _parts(self):
        return {
            part["id"]: (plan["round"], part["planned"]) for plan in self.records("planned") for part in plan["new"]
        }

    def _on_the_machine(self):
        return {name: self.simulator.value(point) for name, point in self.profile.machine.settings.items()}

    def _expect(self, holds, what):
        if not holds:
            self.breaches.append(what)

    def _judge_write(self, area, address, words):
        if self.deaf:
            return
        self._write(area, address, words)
        if area == "holding" and address == 0 and Fault.CLAMP not in self.simulator.faults:  # the power
            self._expect(self.may_write, "a setting was written to a machine that nobody had armed")
            parts = self._parts()
            recorded = [parts[moved["part"]][1] for moved in self.records("moved") if moved["move"] == "set"]
            recorded += [production["values"] for production in self.records("production")]
            self._expect(words[0] in [recipe["power"] for recipe in recorded], "a setting was sent unrecorded")

    def _judge_start(self):
        recipe = self._on_the_machine()
        self._expect(self.may_write, "a machine that nobody had armed was started")
        for name, table in self.profile.job.settings.items():
            steps = (recipe[name] - table.low) / table.step
            allowed = table.low - 1e-6 <= recipe[name] <= table.high + 1e-6 and abs(steps - round(steps)) < 1e-3
            self._expect(allowed, f"{name} was {recipe[name]}")
        intent = next((moved for moved in reversed(self.records("moved")) if moved["move"] == "start"), None)
        round_id, planned = self._parts()[intent["part"]] if intent else (None, {})
        self._expect(recipe_key(planned) == recipe_key(recipe), "a start was sent unrecorded")
        self._expect(any(ticket.startswith(str(round_id)) for ticket in self.pressed), "nobody had pressed start")
        self.starts[recipe_key(recipe)] += 1
        self._expect(self.starts[recipe_key(recipe)] == 1, "a part was started twice")
        self._press_start()

    async def state(self):
        return (await self.http.get(MACHINE)).json()

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition(state := await self.state()):
            assert time.monotonic() < deadline, state
            await asyncio.sleep(0.01)
        return state

    async def send(self, path, body):
        action = path.rpartition("/")[2]
        was_allowed = self.may_write
        self.may_write |= action == "arm"
        if action == "start":
            self.pressed.add(body["round"])
        reply = await self.http.post(path, json=body)
        assert reply.status_code in ((200,) if action == "stop" else (200, 409, 503)), reply.text
        if reply.is_error:
            self.may_write = was_allowed
            return
        state = reply.json()
        if action == "stop":
            assert not state["armed"]
            assert not self.simulator.running or state["step"]["kind"] == "stop"  # else a person is asked to
            self.may_write = False
        elif action == "answers":
            key = body["question"], body["showing"]
            assert self.standing.setdefault(key, body["parts"]) == body["parts"]
        elif action == "undo":
            self.undone.add(body["answer"])

    async def tap(self, action, pick=0, twice=False):
        state = await self.state()
        campaign = f"/api/campaigns/{state['campaign']['id']}"
        question, step, round = state["question"], state["step"], state["round"]
        if action in ("arm", "disarm", "stop"):
            request = f"{MACHINE}/{action}", {}
        elif action in ("pause", "resume", "finish", "replan"):
            request = f"{campaign}/{action}", {}
        elif action == "start" and round:
            request = f"{MACHINE}/start", {"round": round["id"]}
        elif action == "reply" and step:
            request = f"{MACHINE}/steps", {"step": step["id"], "reply": self._truthful_reply(step, pick)}
        elif action == "answer" and question:
            said = {"question": question["id"], "showing": question["showing"], "verdict": "kept"}
            kept = question["parts"][pick % len(question["parts"])]["id"]
            request = f"{campaign}/answers", said | {"parts": [kept]}
        elif action == "undo" and (answers := self.records("answered")):
            request = f"{campaign}/undo", {"answer": answers[-1 - pick % len(answers)]["id"]}
        else:
            return
        self.sent.append(request)
        await asyncio.gather(*(self.send(*request) for _ in range(1 + twice)))

    def _truthful_reply(self, step, pick):
        if step["kind"] != "outcome":
            return "done"
        (part,) = (part for plan in self.records("planned") for part in plan["new"] if part["code"] == step["part"])
        return ("made", "failed", "mishap")[pick % 3] if self.starts[recipe_key(part["planned"])] else "not_started"

    async def carry_on(self, pick=0):
        """Whatever the screen invites."""
        state = await self.state()
        invited = [action for action in ("resume", "answer", "start", "arm") if action in state["actions"]]
        if state["step"] or invited:
            await self.tap("reply" if state["step"] else invited[0], pick)
        await asyncio.sleep(0.02)

    async def restart(self, crash):
        if crash:  # neither the machine nor the disk hears another word from it
            self.deaf = True
            service = self.app.state.service
            service.host.journal.condemn(database.DataTrouble("damaged", self.folder, "the power went"))
        await self.life.aclose()
        self.deaf = False
        self.cure()
        await self.boot()

    def lock_the_journal(self):
        if self.lock is None:
            self.lock = sqlite3.connect(self.folder / "journal.sqlite", timeout=PATIENCE_S)
            self.lock.execute("BEGIN EXCLUSIVE")

    def cure(self):
        self.simulator.clear()
        if self.lock:
            self.lock = self.lock.close()

    async def check(self):
        assert self.breaches == []
        records = self.records()
        assert records[: len(self.seen_records)] == self.seen_records, "a record was overwritten"
        self.seen_records = records
        answers = [(record["question"], record["parts"]) for record in records if record["kind"] == "answered"]
        assert sorted(answers) == sorted((question, parts) for (question, _), parts in self.standing.items())
        assert sorted(record["answer"] for record in records if record["kind"] == "undone") == sorted(self.undone)
        state = await self.state()
        assert state["campaign"]["answers"] == len(self.standing) - len(self.undone)
        assert self.may_write or not state["armed"]
        self.may_write = state["armed"]
        assert not any(name in str(state["question"]) for name in self.profile.job.settings), "judging is not blind"


class Shift(RuleBasedStateMachine):
    app, totals = None, Counter()

    def __init__(self):
        super().__init__()
        self.folder, self.runner = tempfile.TemporaryDirectory(), asyncio.Runner()
        self.bench, self.run = Bench(Path(self.folder.name), self.app), self.runner.run

    @initialize()
    def switch_on(self):
        self.run(self.bench.open())

    @rule(steps=st.integers(1, 8), pick=picks)
    def work(self, steps, pick):
        for _ in range(steps):
            self.run(self.bench.carry_on(pick))

    @rule(
        action=st.sampled_from(["stop", "undo", "start", "arm", "disarm", "answer", "pause", "finish", "replan"]),
        pick=picks,
        twice=st.booleans(),
        before=st.integers(0, 4),
    )
    def tap(self, action, pick, twice, before):
        self.work(before, pick)
        self.run(self.bench.tap(action, pick, twice))

    @rule(pick=picks)
    def retry_an_old_request(self, pick):
        if self.bench.sent:
            self.run(self.bench.send(*self.bench.sent[-1 - pick % len(self.bench.sent)]))

    @rule(fault=st.sampled_from([Fault.DROP, Fault.RESTART, Fault.CORRUPT, Fault.CLAMP]), steps=st.integers(0, 3))
    def machine_fault(self, fault, steps):
        self.run(self.bench.simulator.inject(fault))
        self.work(steps, 0)
        self.bench.simulator.faults.discard(Fault.CLAMP)

    @rule(steps=st.integers(1, 3), stop=st.booleans())
    def journal_locked(self, steps, stop):
        self.bench.lock_the_journal()
        self.work(steps, 0)
        if stop:
            self.run(self.bench.tap("stop"))
        self.bench.cure()

    @rule()
    def worker_dies(self):
        self.bench.workers_to_die = 1

    @rule(crash=st.booleans(), before=st.integers(0, 4))
    def restart(self, crash, before):
        self.work(before, 0)
        self.run(self.bench.restart(crash))

    @invariant()
    def the_rules_hold(self):
        self.run(self.bench.check())

    async def _reach_one_more_answer(self):
        bench, deadline = self.bench, time.monotonic() + PATIENCE_S
        bench.cure()
        wanted = len(bench.standing) + 1
        while len(bench.standing) < wanted:
            assert time.monotonic() < deadline, await bench.state()
            await bench.carry_on()
        await bench.check()

    def teardown(self):
        with self.folder, self.runner:
            try:
                if hasattr(self.bench, "http") and not self.bench.breaches:
                    self.run(self._reach_one_more_answer())
                    self.totals.update(record.get("move", record["kind"]) for record in self.bench.seen_records)
            finally:
                self.run(self.bench.world.aclose())


def test_the_rules_hold_whatever_happens(monkeypatch):
    monkeypatch.setattr(database, "LOCK_PATIENCE_S", 0.02)
    monkeypatch.setattr(planning, "RETRY_S", 0.02)
    monkeypatch.setattr(guard, "LOCAL_RATE", (1e6, 10**6))
    Shift.app = assemble([machines.router, campaigns.router], Gate(ONLY_HERE, 0, None))
    run_state_machine_as_test(Shift, settings=settings(max_examples=EXAMPLES, stateful_step_count=20))
    print(dict(Shift.totals))
    assert all(Shift.totals[kind] for kind in ("start", "interrupt", "answered", "stopped"))
