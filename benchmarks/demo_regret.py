"""Regret of `dialin demo NAME --auto N`, beside random recipes judged the same way with as many parts and answers.

    python benchmarks/demo_regret.py [MACHINE ...] [--answers 20] [--seeds 5]

Each figure is the median over the seeds. "random" recommends the parts that were never beaten. "random+model" gives
the same answers to dialin's model and takes its recommendation, so its gap to "dialin" is what choosing the parts
gains. The exit status is 1 unless, on each machine, dialin halves the starting regret and beats "random".
"""

import argparse
import json
import statistics
import subprocess
import sys

import numpy as np

from dialin.controller.commands.demo import MACHINES
from dialin.controller.inference.jobs import TRADE_OFFS
from dialin.controller.profiles.loading import load, shipped
from dialin.controller.simulation.judge import judge
from dialin.controller.simulation.truth import Truth
from dialin.drivers.simulators.registry import create_simulator
from dialin.models import Optimiser


def demo(machine, answers, seed):
    command = [sys.executable, "-m", "dialin.controller", "demo", machine, "--auto", str(answers), "--seed", str(seed)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout.splitlines()[-1])


def random_recipes(job, process, truth, parts, answers, seed):
    """The starting recipe and then random ones, each shown beside the earlier parts that have done best."""
    rng = np.random.default_rng([seed, 2])
    kind, size, space = job.campaign.question, job.campaign.size, job.space
    recipes = [job.start, *space.decode(space.snap(rng.random((parts, len(space)))))]
    optimiser = Optimiser(space, kind, size, seed, criteria=job.campaign.criteria, start=job.start)
    made, unbeaten, beaten, untried = {}, [], [], iter(recipes)
    for done in range(answers):
        count = size if done == 0 else min(size, round((parts - len(made)) / (answers - done)))
        # Where parts do not keep, the favourite is made again, which costs a part.
        again = [] if job.campaign.parts_keep else unbeaten[:1]
        unbeaten = unbeaten if job.campaign.parts_keep else unbeaten[1:]
        new = []
        for recipe in [*(made[part][0] for part in again), *(next(untried) for _ in range(count - len(again)))]:
            new.append(str(len(made)))
            made[new[-1]] = recipe, process.make({**process.nominal, **recipe}, rng)
        earlier = (unbeaten + beaten)[: size - len(new)] if job.campaign.parts_keep else []
        if not (shown := earlier + new):
            continue
        said = judge(kind, {part: made[part][1] for part in shown}, truth, rng)
        tell(optimiser, kind, shown, [made[part][0] for part in shown], said)
        named = said.get("parts", [part for part in shown if part not in said["failed"]])
        winners = [max(said["values"], key=said["values"].get)] if "values" in said else named
        winners = winners[:1] if kind == "ranking" else winners
        unbeaten = winners + [part for part in unbeaten if part not in shown]
        beaten = [part for part in shown if part not in winners + said["failed"]] + [
            part for part in beaten if part not in shown
        ]
    count = TRADE_OFFS if kind == "choice" else 1
    plain = [made[part][0] for part in unbeaten[:count]] or [job.start]
    return {"random": truth.regret(plain), "random+model": truth.regret(optimiser.recommend(count))}


def tell(optimiser, kind, shown, recipes, said):
    answer = {"failed": [shown.index(part) for part in said["failed"]]}
    if "values" in said:
        answer["values"] = [said["values"].get(part) for part in shown]
    elif "parts" in said:
        answer[{"ranking": "order", "pass": "passed"}.get(kind, "chosen")] = [shown.index(p) for p in said["parts"]]
    optimiser.tell(recipes, parts=shown, **answer)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("machines", nargs="*", default=MACHINES, metavar="MACHINE")
    parser.add_argument("--answers", type=int, default=20)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    columns = ["parts", "regret_start", "regret", "random", "random+model", "wait_median_s"]
    print(f"{'machine':8}", *(f"{name.replace('regret_', '').replace('regret', 'dialin'):>14}" for name in columns))
    met = True
    for machine in args.machines:
        profile = load(shipped()[machine])
        process = create_simulator(profile.simulator, profile.machine).process
        truth = Truth(process, profile.job)
        runs = []
        for seed in range(args.seeds):
            run = demo(machine, args.answers, seed)
            runs.append(run | random_recipes(profile.job, process, truth, run["parts"], args.answers, seed))
            print(json.dumps({"machine": machine, "seed": seed} | runs[-1]), file=sys.stderr)
        median = {name: statistics.median(run[name] for run in runs) for name in columns}
        print(f"{machine:8}", *(f"{median[name]:14.3g}" for name in columns), flush=True)
        met &= median["regret"] < min(median["regret_start"] / 2, median["random"])
    sys.exit(not met)


if __name__ == "__main__":
    main()
