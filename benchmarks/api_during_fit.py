"""How fast the API answers while the engine fits a long campaign.

    python benchmarks/api_during_fit.py [--answers 100] [--data DIR]

The simulated operator first plays the campaign, which --data keeps for next time. Then the last answer is undone and
changed again and again, so that each fit starts cold. Only requests made wholly during a fit are counted.
"""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict

import httpx
import numpy as np

DEMO = [sys.executable, "-m", "dialin.controller", "demo", "lpbf"]


def measure(http, requests):
    (state,) = http.get("/api/machines").json()
    machine, campaign = f"/api/machines/{state['id']}", f"/api/campaigns/{state['campaign']['id']}"

    def thinking():
        return http.get(machine).json()["phase"] in ("preparing", "thinking")

    while thinking():
        time.sleep(0.2)
    milliseconds, fits = defaultdict(list), []
    for turn in itertools.count():
        if len(milliseconds["state"]) >= requests:
            return milliseconds, fits
        question = http.post(f"{campaign}/undo", json={"answer": state["campaign"]["last_answer"]}).json()["question"]
        part = question["parts"][turn % len(question["parts"])]
        routes = {
            "state": ("GET", machine),
            "picture": ("GET", part["picture"]),
            "history": ("GET", f"{campaign}/history"),
            "stop": ("POST", f"{machine}/stop"),
        }
        said = {"question": question["id"], "verdict": "kept", "parts": [part["id"]]}
        state = http.post(f"{campaign}/answers", json=said).raise_for_status().json()
        answered = time.perf_counter()
        for name, route in itertools.cycle(routes.items()):
            before = time.perf_counter()
            http.request(*route).raise_for_status()
            taken = time.perf_counter() - before
            if not thinking():
                break
            milliseconds[name].append(1000 * taken)
            time.sleep(0.005)
        fits.append(time.perf_counter() - answered)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--requests", type=int, default=300, help="for each route")
    parser.add_argument("--data")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        demo = [*DEMO, "--data", args.data or scratch, "--port", "0"]
        subprocess.run([*demo, "--auto", str(args.answers)], check=True, stdout=subprocess.DEVNULL)
        with subprocess.Popen(demo, stdout=subprocess.PIPE, text=True) as service:
            try:
                address = re.search(r"http://\S+", service.stdout.readline())[0]
                with httpx.Client(base_url=address, trust_env=False) as http:
                    milliseconds, fits = measure(http, args.requests)
            finally:
                service.terminate()
    print(f"{len(fits)} fits at {args.answers} answers, of median {np.median(fits):.2f} s")
    milliseconds["all"] = sum(milliseconds.values(), [])  # noqa: RUF017
    for name, times in milliseconds.items():
        median, p99 = np.percentile(times, [50, 99])
        print(f"{name:8} {len(times):5} requests   median {median:5.1f} ms   p99 {p99:5.1f} ms")
    sys.exit(int(p99 >= 50))


if __name__ == "__main__":
    main()
