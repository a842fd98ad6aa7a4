"""Kills the service at a chosen step or a random moment, again and again on the same data, and checks what is left.

The simulated printer outlives each service, and counts starts by the recipe that came over the wire. Services are
forked from a process that has done the imports, and their engine guesses, so that each life costs little.
"""

import asyncio
import logging
import multiprocessing
import os
import signal
import sqlite3
import sys
from collections import Counter
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import httpx
from guessing import Guesser, plain_simulator, quick_printer, recipe_key
from serving import PATIENCE_S, journal

from dialin.controller import logs
from dialin.controller.api.server import serving
from dialin.controller.storage.journal import Journal
from dialin.drivers.modbus.driver import ModbusDriver

MACHINE = "/api/machines/printer"
AT_THE_MACHINE = "as the start arrives"
RECORDS = ["planned", "armed", "started", "set", "start", "finish", "closed", "answered", "undone", "stopped"]
RECOVERY = ["interrupt", "spoil", "restored"]
WIRE = ["write", "read", "start", "wait", "stop"]
STEPS = [
    *(f"{when} recording {what}" for what in RECORDS + RECOVERY for when in ("before", "after")),
    *(f"{when} the driver's {what}" for what in WIRE for when in ("before", "after")),
    AT_THE_MACHINE,
]


def planned_parts(folder):
    return [part for round in journal(folder / "data", "planned") for part in round["new"]]


def live(folder, machine_port, last_step, report):
    """One life of the service, in a process of its own."""
    logs.configure(logging.ERROR)

    def watch(owner, method, name):
        real = getattr(owner, method)

        async def watched(*arguments):
            if last_step == f"before {name(*arguments)}":
                os.kill(os.getpid(), signal.SIGKILL)
            result = await real(*arguments)
            if last_step == f"after {name(*arguments)}":
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        setattr(owner, method, watched)

    watch(Journal, "append", lambda _, new: f"recording {getattr(new[0].record, 'move', new[0].record.kind)}")
    for method in WIRE:
        watch(ModbusDriver, method, lambda *_, method=method: f"the driver's {method}")

    async def serve():
        taken = set()
        profile = quick_printer(folder).with_machine({"port": machine_port})
        async with serving([profile], folder / "data", 0, 0, {}, make_pool=lambda: Guesser(taken)) as address:
            taken.update(recipe_key(part["planned"]) for part in planned_parts(folder))
            report(address)
            await asyncio.Event().wait()

    asyncio.run(serve())


class Shop:
    """The printer and its simulated operator, who remembers every answer that was acknowledged."""

    def __init__(self, folder, simulator, port):
        self.folder, self.simulator, self.port = folder, simulator, port
        self.starts, self.unrecorded_starts = Counter(), 0
        self.acknowledged, self.undone, self.unsure = {}, set(), None
        self.lives = self.asked_about = 0
        self.process = self._last_step = None
        self._press_start, simulator.press_start = simulator.press_start, self._count_start
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([name for name in sys.modules if name.startswith("dialin.")] + ["httpx"])

    def _count_start(self):
        settings = self.simulator.config.settings
        key = recipe_key({name: self.simulator.value(point) for name, point in settings.items()})
        self.starts[key] += 1
        intent = next(record for record in reversed(self.records("moved")) if record["move"] in ("set", "start"))
        self.unrecorded_starts += intent["move"] != "start" or recipe_key(intent["actual"]) != key
        self._press_start()
        if self._last_step == AT_THE_MACHINE:
            self.process.kill()

    def records(self, kind):
        return journal(self.folder / "data", kind)

    async def life(self, step=None, seconds=None, from_birth=False):
        """Until it dies at `step`, or `seconds` after it began to serve or was born."""
        ours, theirs = self._context.Pipe(duplex=False)
        self.process = self._context.Process(target=live, args=(self.folder, self.port, step, theirs.send))
        self._last_step, stops = step, self.simulator.stops
        with ours, theirs:
            await asyncio.to_thread(self.process.start)
            theirs.close()
            loop = asyncio.get_running_loop()
            try:
                if from_birth:
                    loop.call_later(seconds, self.process.kill)
                with suppress(EOFError, httpx.TransportError):
                    address = await asyncio.to_thread(ours.recv)
                    async with client(address) as http, asyncio.timeout(PATIENCE_S):
                        await self.check_restart(http, stops)
                        if seconds is not None and not from_birth:
                            loop.call_later(seconds, self.process.kill)
                        while step or seconds is not None:
                            await self.work(http)
                        await self.work(http)
                        self.process.kill()
                await asyncio.to_thread(self.process.join, PATIENCE_S)
                assert self.process.exitcode == -signal.SIGKILL
            finally:
                self.process.kill()
        self.lives += 1
        self.check_data()

    async def check_restart(self, http, stops):
        assert not (await self.until(http, lambda state: state["connected"]))["armed"]
        assert self.simulator.stops > stops
        assert not self.simulator.running
        if self.unsure:  # a tablet sends again what it has no reply to
            await self.answer(http, *self.unsure)

    def check_data(self):
        if (path := self.folder / "data" / "journal.sqlite").exists():
            with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            stored = {record["id"]: record["parts"] for record in self.records("answered")}
            assert self.acknowledged.items() <= stored.items()
            assert len(stored) <= len(self.acknowledged) + bool(self.unsure)
            assert self.undone <= {record["answer"] for record in self.records("undone")}
        assert max(self.starts.values(), default=1) == 1
        assert self.unrecorded_starts == 0

    async def work(self, http):
        """Everything that an operator does, once."""
        await self.next_question(http, stop_once=True)
        for undo in (True, False):
            state = await self.next_question(http)
            question = state["question"]
            said = {"question": question["id"], "showing": question["showing"], "verdict": "kept"}
            campaign = f"/api/campaigns/{state['campaign']['id']}"
            answer = await self.answer(http, campaign, said | {"parts": [question["parts"][0]["id"]]})
            if undo:
                (await http.post(f"{campaign}/undo", json={"answer": answer})).raise_for_status()
                self.undone.add(answer)
        await http.post(f"{MACHINE}/disarm")

    async def answer(self, http, campaign, said):
        self.unsure = campaign, said
        state = (await http.post(f"{campaign}/answers", json=said)).raise_for_status().json()
        self.acknowledged[state["campaign"]["last_answer"]], self.unsure = said["parts"], None
        return state["campaign"]["last_answer"]

    async def next_question(self, http, stop_once=False):
        while True:
            state = await self.until(http, lambda state: state["step"] or state["phase"] in ("ready", "judging"))
            if step := state["step"]:
                await http.post(f"{MACHINE}/steps", json={"step": step["id"], "reply": self.reply_to(step)})
            elif state["question"]:
                return state
            else:
                await http.post(f"{MACHINE}/arm")
                await http.post(f"{MACHINE}/start", json={"round": state["round"]["id"]})
                if stop_once:
                    await self.until(http, lambda state: self.simulator.running or state["phase"] != "making")
                    await http.post(f"{MACHINE}/stop")
                    stop_once = False

    def reply_to(self, step):
        """Truthfully, from what the machine did."""
        if step["kind"] != "outcome":
            return "done"
        self.asked_about += 1
        (part,) = (part for part in planned_parts(self.folder) if part["code"] == step["part"])
        return "mishap" if self.starts[recipe_key(part["planned"])] else "not_started"

    async def until(self, http, condition):
        while not condition(state := (await http.get(MACHINE)).json()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return state


def client(address):
    return httpx.AsyncClient(base_url=address, timeout=PATIENCE_S, trust_env=False, verify=False)


@asynccontextmanager
async def shop_in(folder):
    async with plain_simulator(quick_printer(folder), speed=100) as (simulator, keys):
        yield Shop(folder, simulator, keys["port"])


async def torment(shop, steps, moments, chance):
    for step in steps:
        await shop.life(step)
    for _ in range(moments):
        await shop.life(seconds=chance.uniform(0, 0.6), from_birth=chance.random() < 0.2)
    await shop.life()  # and the work still goes on


if __name__ == "__main__":  # for a tracer to run
    live(Path(sys.argv[1]), int(sys.argv[2]), "before recording restored", lambda address: print(address, flush=True))
