"""How long a stop takes, from just before the HTTP request until the machine has its first byte.

    python benchmarks/stop_latency.py [laser] [fdm] [--stops 20] [--answers 10]

The service is `dialin run` in a process of its own, with its pool. The simulated machine is in this process, on a
pseudo-terminal, which has no baud rate: at 115200 baud, add 0.5 ms. For "during a fit", a campaign is first played to
--answers, and its last answer is then changed before each stop; a stop counts only if the fit was still under way
after it. The exit status is 1 if any stop takes more than 100 ms.
"""

import argparse
import asyncio
import json
import math
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from dialin.controller.profiles.loading import load, shipped
from dialin.drivers.simulators.registry import create_simulator

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import Tablet

TARGET_MS = 100
STOP = re.compile(rb"!|M112|M108")
SITUATIONS = {  # for each: the command that shows that it has begun, and a speed of the simulator at which it lasts
    "laser": ("GRBL", {"while cutting": (b"G1X", 1)}),
    "fdm": ("Marlin", {"in a blocking heat-up": (b"M190 R", 0.01), "while printing": (b"G1 X10 E", 0.2)}),
}


class Bench:
    """A tablet in front of the service, and a tap on the machine's side of the wire."""

    def __init__(self, simulator, tablet):
        self.simulator, self.tablet, self.phase = simulator, tablet, None
        self.wire, self._stopped_at, self._stopped = bytearray(), 0.0, threading.Event()
        receive = simulator.receive

        def tapped(data):
            if STOP.search(data) and not self._stopped.is_set():
                self._stopped_at = time.perf_counter()
                self._stopped.set()
            self.wire += data
            receive(data)

        simulator.receive = tapped

    def stop(self):
        self._stopped.clear()
        asked_at = time.perf_counter()
        self.phase = self.tablet.tap("stop")["phase"]
        assert self._stopped.wait(10), "no stop reached the machine"
        return 1000 * (self._stopped_at - asked_at)

    def stop_after(self, command):
        """Start the next part, and stop once the machine is at work on `command`."""
        self.wire.clear()
        give_up_at = time.monotonic() + 60
        while command not in self.wire:
            state = self.tablet.state()
            assert time.monotonic() < give_up_at, state
            if step := state["step"]:
                self.tablet.post("steps", step=step["id"], reply="mishap" if step["kind"] == "outcome" else "done")
            elif state["question"]:
                self.tablet.play(1)
            elif state["phase"] == "ready" and state["connected"]:
                self.tablet.post("arm")
                self.tablet.post("start", round=state["round"]["id"])
            time.sleep(0.02)
        time.sleep(random.uniform(0.02, 0.1))
        assert self.simulator.running or self.wire.splitlines()[-1].count(command), "it was over before the stop"
        return self.stop()

    def stop_in_a_fit(self, turn):
        tablet = self.tablet
        state = tablet.until(lambda state: state["phase"] not in ("preparing", "thinking"), connected=True)
        question = tablet.tap("undo", answer=state["campaign"]["last_answer"])["question"]
        tablet.tap("arm")
        ids = [part["id"] for part in question["parts"]]
        ids = ids[turn % len(ids) :] + ids[: turn % len(ids)]
        said = (
            {"verdict": "order", "parts": ids}
            if question["kind"] == "ranking"
            else {"verdict": "kept", "parts": ids[:1]}
        )
        tablet.tap("answers", question=question["id"], **said)
        time.sleep(random.uniform(0.003, 0.01))
        milliseconds = self.stop()
        if self.phase == "thinking":
            return milliseconds
        tablet.until(lambda state: state["phase"] != "thinking")
        tablet.play(1)  # that fit was over too soon, and a longer campaign takes longer
        return None


@contextmanager
def bench(name):
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    simulator = create_simulator(name, load(shipped()[name]).machine, speed=math.inf)
    port = asyncio.run_coroutine_threadsafe(simulator.start(free_port=True), loop).result()["port"]
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, f"{name}.toml")
        text = shipped()[name].read_text(encoding="utf-8").replace("layers = 60", "layers = 4")
        profile.write_text(text.replace('"/dev/ttyUSB0"', json.dumps(port)), encoding="utf-8")
        command = [sys.executable, "-m", "dialin.controller", "run", profile, "--port", "0", "--data", f"{folder}/data"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as service:
            try:
                with closing(Tablet(re.search(r"http://[\d.:]+", service.stdout.readline())[0])) as tablet:
                    yield Bench(simulator, tablet)
            finally:
                service.terminate()
    asyncio.run_coroutine_threadsafe(simulator.close(), loop).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("machines", nargs="*", default=list(SITUATIONS), metavar="MACHINE")
    parser.add_argument("--stops", type=int, default=20, help="in each situation")
    parser.add_argument("--answers", type=int, default=10)
    args, worst = parser.parse_args(), []

    def report(situation, times):
        worst.append(max(times, default=math.inf))
        print(f"{situation:32}{len(times):6}{np.median(times):11.1f}{worst[-1]:10.1f}", flush=True)

    print(f"{'':32}{'stops':>6}{'median ms':>11}{'worst ms':>10}", flush=True)
    for name in args.machines:
        firmware, moments = SITUATIONS[name]
        with bench(name) as rig:
            rig.tablet.play(args.answers)
            in_fits = (rig.stop_in_a_fit(turn) for turn in range(3 * args.stops))
            report(f"{firmware}, during a fit", list(islice(filter(None, in_fits), args.stops)))
            for moment, (command, speed) in moments.items():
                rig.simulator.speed = speed
                times = []
                for _ in range(args.stops):
                    if name == "fdm":
                        rig.simulator.temperature["B"] = 22 if command == b"M190 R" else 75
                    times.append(rig.stop_after(command))
                report(f"{firmware}, {moment}", times)
    sys.exit(max(worst) > TARGET_MS)


if __name__ == "__main__":
    main()
