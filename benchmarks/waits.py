"""What people wait for: a restart, each route and each command, on a small campaign and on large ones.

    python benchmarks/waits.py [--answers 10 100 500] [--only restart commands routes]

A campaign has two parts for each answer. Run `dialin demo --auto 1` first, so that the engine is compiled.
The restart is timed from launch in three cases: on a history that was never fitted, as after an import; with a round
or question waiting in the journal; and just after an answer, when the engine must load, fit and plan.
"""

import argparse
import statistics
import subprocess
import tempfile
import time

from long_campaign import DIALIN, launched, until, write

from dialin.controller.profiles.loading import shipped


def timed(action):
    before = time.perf_counter()
    action()
    return time.perf_counter() - before


def next_answer(http, machine):
    """Makes any parts that are planned, and gives an answer to the question that follows."""
    if (state := until(http, machine, "ready", "judging"))["phase"] == "ready":
        while "arm" not in http.get(machine).json()["actions"]:  # until it has connected
            time.sleep(0.02)
        http.post(f"{machine}/arm").raise_for_status()
        http.post(f"{machine}/start", json={"round": state["round"]["id"]}).raise_for_status()
    question = until(http, machine, "judging")["question"]
    return {"question": question["id"], "verdict": "kept", "parts": [question["parts"][0]["id"]]}


def restart(data):
    for case in ("never fitted", "plan on disk", "just after an answer"):
        before = time.perf_counter()
        with launched(data) as (http, machine, campaign):
            had_plan = http.get(machine).json()["phase"] in ("ready", "judging")
            until(http, machine, "ready", "judging")
            yield f"restart, {case}", time.perf_counter() - before
            assert had_plan == (case == "plan on disk")
            if had_plan:
                http.post(f"{campaign}/answers", json=next_answer(http, machine)).raise_for_status()


def routes(data):
    with launched(data) as (http, machine, campaign):

        def get(path):
            return http.get(path).raise_for_status().json()

        def post(path, **body):
            return http.post(path, json=body).raise_for_status().json()

        until(http, machine, "ready")
        get(f"{campaign}/progress")  # waits for the engine to load
        (part,) = (said := next_answer(http, machine))["parts"]
        yield "POST answers", (saving := timed(lambda: post(f"{campaign}/answers", **said)))
        yield "answer to next round", saving + timed(lambda: until(http, machine, "ready"))
        for view in ("recommendation", "progress", "map"):
            yield f"GET {view}, first", timed(lambda view=view: get(f"{campaign}/{view}"))
        views = {"state": machine, "campaign": campaign, "campaigns": f"{machine}/campaigns", "presets": "/api/presets"}
        views |= {
            view: f"{campaign}/{view}" for view in ("plan", "history", "activity", "recommendation", "progress", "map")
        }
        for name, path in views.items():
            yield f"GET {name}", statistics.median(timed(lambda path=path: get(path)) for _ in range(5))
        last = get(machine)["campaign"]["last_answer"]
        yield "POST undo", timed(lambda: post(f"{campaign}/undo", answer=last))
        question = until(http, machine, "judging")["question"]
        post(f"{campaign}/answers", question=question["id"], verdict="kept", parts=[question["parts"][1]["id"]])
        yield "corrected answer to next round", timed(lambda: until(http, machine, "ready"))
        yield "POST part", timed(lambda: post(f"/api/parts/{part}", numbers={"build_time": 300}))
        revision = {"job": (detail := get(campaign))["job"], "version": detail["version"]}
        revision["job"]["settings"]["power"]["high"] -= 50
        yield "POST job", timed(lambda: post(f"{campaign}/job", **revision))
        yield "POST pause", timed(lambda: post(f"{campaign}/pause"))


def commands(data):
    with tempfile.TemporaryDirectory() as out:
        for name, *rest in (
            ["--help"],
            ["init", "lpbf"],
            ["check", shipped()["lpbf"]],
            ["export", "--data", data, "-o", f"{out}/runs.csv"],
            ["report", "--data", data, "-o", f"{out}/report.html"],
        ):
            command = [*DIALIN, name, *rest]
            yield (
                f"dialin {name}",
                timed(lambda command=command: subprocess.run(command, check=True, capture_output=True)),
            )


def main():
    parts = {"restart": restart, "commands": commands, "routes": routes}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--answers", type=int, nargs="+", default=[10, 100, 500])
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    seconds = {}
    for answers in args.answers:
        with tempfile.TemporaryDirectory() as data:
            write(data, answers, 2 * answers)
            for part in args.only:
                for name, taken in parts[part](data):
                    seconds.setdefault(name, []).append(taken)
    print(f"{'seconds, at answers:':30}", *(f"{answers:8}" for answers in args.answers))
    for name, row in seconds.items():
        print(f"{name:30}", *(f"{taken:8.3f}" for taken in row))


if __name__ == "__main__":
    main()
