"""How fast the API answers while the engine fits a long campaign.

    python benchmarks/api_during_fit.py [--answers 100]

The last answer is undone and changed again and again, so that each fit starts from chains that no longer fit. Only
requests made wholly during a fit are counted.
"""

import argparse
import itertools
import sys
import tempfile
import time
from collections import defaultdict

import numpy as np
from long_campaign import launched, until, write

from dialin.controller.profiles.loading import load, shipped


def measure(http, machine, campaign, requests):
    def thinking():
        return http.get(machine).json()["phase"] == "thinking"

    state = until(http, machine, "ready")
    milliseconds, fits = defaultdict(list), []
    while len(milliseconds["state"]) < requests:
        question = http.post(f"{campaign}/undo", json={"answer": state["campaign"]["last_answer"]}).json()["question"]
        part = question["parts"][len(fits) % len(question["parts"])]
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
    return milliseconds, fits


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--requests", type=int, default=300, help="for each route")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        write(data, args.answers, 2 * args.answers)
        with launched(data) as service:
            milliseconds, fits = measure(*service, args.requests)
    print(f"{len(fits)} fits at {args.answers} answers, of median {np.median(fits):.2f} s")
    # The reply to a stop waits for the pulse that a PLC needs, which is the machine's time and not the service's.
    pulse = 1000 * load(shipped()["lpbf"]).machine.pulse_s
    milliseconds["stop-pulse"] = [taken - pulse for taken in milliseconds["stop"]]
    milliseconds["all"] = [taken for name, times in milliseconds.items() if name != "stop" for taken in times]
    for name, times in milliseconds.items():
        median, p99 = np.percentile(times, [50, 99])
        print(f"{name:10} {len(times):5} requests   median {median:5.1f} ms   p99 {p99:5.1f} ms")
    sys.exit(int(p99 >= 50))


if __name__ == "__main__":
    main()
