"""Several simulated printers and many tablets on one service: reply times, lost answers, memory, threads and files.

    python benchmarks/shop_floor.py                                             a busy shop
    python benchmarks/shop_floor.py --machines 1 --tablets 1 --answers 50 --pace 0     the memory of one machine
    python benchmarks/shop_floor.py --tablets 9 --answers 20000 --pace 0 --guess --faults     months of work

The service has a process of its own, with HTTPS and sign-in on loopback. Each tablet follows live updates. One for
each machine arms, starts and answers; the others look at a view each second. --guess puts random recipes in place of
the numerics, in real worker processes. --faults drops links, restarts machines, garbles replies, kills workers and
locks the journal. Memory is resident memory, summed over the service and all its children.
"""

import argparse
import asyncio
import json
import logging
import math
import multiprocessing
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from guessing import GuessingWorker, plain_simulator, quick_printer
from pairing import NETWORK, trusting

from dialin.controller import logs
from dialin.controller.access.devices import Devices
from dialin.controller.api import guard
from dialin.controller.api.server import serving
from dialin.controller.commands.lifetime import forever, run_until_ended
from dialin.controller.profiles.loading import load, shipped
from dialin.drivers.simulators.base import Fault

ANSWERS_IN_A_CAMPAIGN = 50
LOOK_S = 10
ENGINE_VIEWS = ("recommendation", "progress", "map")


def serve(profiles, data, args, report):
    if not args.pace:  # nobody taps that fast
        guard.DEVICE_RATE = 1e6, 10**6

    async def work():
        logs.configure(logging.ERROR)
        pool = GuessingWorker if args.guess else None
        async with serving(profiles, data, 0, 0, {}, reach=NETWORK, make_pool=pool) as address:
            report(address)
            await forever()

    run_until_ended(work())


class Floor:
    def __init__(self, args, data, service, simulators):
        self.args, self.data, self.service, self.simulators = args, data, service, simulators
        self.milliseconds, self.statuses, self.faults = defaultdict(list), Counter(), Counter()
        self.acknowledged, self.peak, self.waits_s = set(), 0, defaultdict(list)
        self.chance = random.Random(0)

    async def ask(self, http, path, body=None):
        began = time.perf_counter()
        reply = await (http.get(path) if body is None else http.post(path, json=body))
        self.milliseconds[path.rpartition("/")[2]].append(1000 * (time.perf_counter() - began))
        self.statuses[reply.status_code] += 1
        return reply

    async def follow(self, http, machine, latest):
        async with http.stream("GET", f"machines/{machine}/events") as events:
            async for line in events.aiter_lines():
                if line.startswith("data:"):
                    if latest.full():
                        latest.get_nowait()
                    latest.put_nowait(line[5:])

    async def look(self, http, machine, latest):
        while True:
            await asyncio.sleep(self.chance.uniform(0.5, 1.5))
            campaign = json.loads(await latest.get())["campaign"]["id"]
            view = self.chance.choice(["", "history", "activity", "plan", *([] if self.args.guess else ENGINE_VIEWS)])
            path = f"campaigns/{campaign}/{view}" if view else "machines"
            await (self.catch_up(http, path, latest) if view in ENGINE_VIEWS else self.ask(http, path))

    async def catch_up(self, http, path, latest):
        """As the page does: ask again on each change, until the view is up to date or the tablet moves on."""
        began = time.perf_counter()
        with suppress(TimeoutError):
            while not ((await self.ask(http, f"{path}?wait=false")).json() or {}).get("up_to_date"):
                await asyncio.wait_for(latest.get(), began + LOOK_S - time.perf_counter())
        self.waits_s[f"until an engine's view is up to date, or {LOOK_S} s"].append(time.perf_counter() - began)

    async def operate(self, http, machine, latest):
        revision, answered_at = 0, None
        while True:
            state = json.loads(await latest.get())
            if state["revision"] >= revision and (tap := await self.next_tap(http, machine, state)):
                if answered_at:
                    self.waits_s["from an answer to what comes next"].append(time.perf_counter() - answered_at)
                    answered_at = None
                await asyncio.sleep(self.args.pace * self.chance.uniform(0.5, 1.5))
                while (reply := await self.ask(http, *tap)).status_code == 503:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
                if reply.is_success:
                    revision = reply.json()["revision"]
                    if tap[0].endswith("answers"):
                        self.acknowledged.add(tap[1]["question"])
                        answered_at = time.perf_counter()

    async def next_tap(self, http, machine, state):
        campaign, own = f"campaigns/{state['campaign']['id']}", f"machines/{machine}"
        if step := state["step"]:
            return f"{own}/steps", {"step": step["id"], "reply": "mishap" if step["kind"] == "outcome" else "done"}
        if state["campaign"]["answers"] >= ANSWERS_IN_A_CAMPAIGN and state["phase"] != "making":
            job = (await http.get(campaign)).json()["job"]
            job["campaign"]["name"] = f"Job {self.chance.getrandbits(32)}"
            if state["armed"] or "arm" not in state["actions"]:
                return f"{own}/campaigns", {"job": job}
            return f"{own}/arm", {}
        if question := state["question"]:
            kept = [self.chance.choice(question["parts"])["id"]]
            return f"{campaign}/answers", {"question": question["id"], "verdict": "kept", "parts": kept}
        if "start" in state["actions"]:
            return f"{own}/start", {"round": state["round"]["id"]}
        return (f"{own}/arm", {}) if state["phase"] == "ready" and "arm" in state["actions"] else None

    async def break_something(self):
        fault = self.chance.choice([Fault.DROP, Fault.RESTART, Fault.CORRUPT] * 2 + ["worker"] * 2 + ["lock"])
        self.faults[str(fault)] += 1
        if fault == "worker":
            with suppress(psutil.Error, IndexError):
                self.chance.choice([p for p in self.service.children() if "spawn_main" in str(p.cmdline())]).kill()
        elif fault == "lock":
            with closing(sqlite3.connect(self.data / "journal.sqlite", timeout=60)) as other:
                other.execute("BEGIN EXCLUSIVE")
                await asyncio.sleep(1.2)
        else:
            await self.chance.choice(self.simulators).inject(fault)

    def weigh(self):
        sizes = [self.service.memory_info().rss]
        for child in self.service.children(recursive=True):
            with suppress(psutil.Error):
                sizes.append(child.memory_info().rss)
        self.peak = max(self.peak, sum(sizes))
        return sizes[0] / 1e6, sum(sizes) / 1e6, len(sizes)

    async def oversee(self):
        print("answers  service MB  in all MB  processes  threads  open files")
        shown = 0
        while (count := len(self.acknowledged)) < self.args.answers or shown < 10:
            own, whole, processes = self.weigh()
            if count >= (shown + 1) * self.args.answers / 10:
                shown += 1
                threads, files = self.service.num_threads(), self.service.num_fds()
                print(f"{count:7} {own:11.1f} {whole:10.1f} {processes:10} {threads:8} {files:11}", flush=True)
            if self.args.faults and count > 25 * (self.faults.total() + 1):
                await self.break_something()
            await asyncio.sleep(0.5)

    def report(self):
        with closing(sqlite3.connect(self.data / "journal.sqlite")) as journal:
            rows = journal.execute("SELECT json_extract(body, '$.question') FROM records WHERE kind = 'answered'")
            lost = self.acknowledged - {question for (question,) in rows}
            (campaigns,) = journal.execute("SELECT count(DISTINCT campaign) FROM records").fetchone()
        print(f"{len(self.acknowledged)} answers in {campaigns} campaigns, {len(lost)} lost")
        print(f"peak memory in all {self.peak / 1e6:.0f} MB; replies {dict(self.statuses)}; faults {dict(self.faults)}")
        every = [time for times in self.milliseconds.values() for time in times]
        for route, times in [*sorted(self.milliseconds.items()), ("all", every)]:
            median, p99 = np.percentile(times, [50, 99])
            print(f"{route:28}{len(times):7} requests   median {median:7.1f} ms   p99 {p99:7.1f} ms")
        for what, times in self.waits_s.items():
            median, p99 = np.percentile(times, [50, 99])
            print(f"{what}: median {median:.2f} s, p99 {p99:.2f} s")


async def main(args, folder):
    data, printer = folder / "data", quick_printer(folder, 1) if args.guess else load(shipped()["lpbf"])
    async with AsyncExitStack() as stack:
        simulators, profiles = [], []
        for number in range(args.machines):
            machine = plain_simulator(printer, 3 if args.pace else math.inf)
            simulator, keys = await stack.enter_async_context(machine)
            simulators.append(simulator)
            profiles.append(replace(printer.with_machine(keys), id=f"printer-{number}"))
        spawn = multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe(duplex=False)
        service = spawn.Process(target=serve, args=(profiles, data, args, theirs.send))
        service.start()
        stack.push_async_callback(asyncio.to_thread, service.join)
        stack.callback(service.terminate)
        theirs.close()
        address = await asyncio.to_thread(ours.recv)
        floor = Floor(args, data, psutil.Process(service.pid), simulators)

        with closing(Devices(data)) as devices:
            tokens = [devices.pair(devices.invite(f"tablet {n}", "engineer", "benchmark")) for n in range(args.tablets)]
        await asyncio.sleep(2)  # until the service has noticed them
        tasks = [asyncio.create_task(floor.oversee())]
        for number, token in enumerate(tokens):
            options = {"headers": {"Authorization": f"Bearer {token}"}, "verify": trusting(data), "trust_env": False}
            client = httpx.AsyncClient(base_url=f"{address}/api", timeout=None, **options)
            http, machine, latest = (
                await stack.enter_async_context(client),
                profiles[number % args.machines].id,
                asyncio.Queue(1),
            )
            doing = floor.operate if number < args.machines else floor.look
            tasks += [asyncio.create_task(work(http, machine, latest)) for work in (floor.follow, doing)]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        done.pop().result()
    floor.report()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--machines", type=int, default=8)
    parser.add_argument("--tablets", type=int, default=30)
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--pace", type=float, default=1, help="seconds before each tap")
    parser.add_argument("--guess", action="store_true")
    parser.add_argument("--faults", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(parser.parse_args(), Path(scratch)))
