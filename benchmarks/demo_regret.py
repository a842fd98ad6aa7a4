"""Regret of `dialin demo NAME --auto N`, beside random recipes judged the same way with as many parts and answers.

    python benchmarks/demo_regret.py [MACHINE ...] [--answers 20] [--seeds 5]

Each figure is the median over the seeds. "random" recommends what a person would: the five parts that did best,
or where parts pass, the passing one that is best on the computed goal. "random+model" gives the same answers to
dialin's model and takes its recommendation, so its gap to "dialin" is what choosing the parts gains. The exit status
is 1 unless, on each machine, dialin halves the starting regret and beats "random".
"""

import argparse
import json
import statistics
import subprocess
import sys

import numpy as np

from dialin.controller.campaigns import answers, records, rounds
from dialin.controller.campaigns.campaign import now
from dialin.controller.campaigns.definition import Definition, fewest_parts
from dialin.controller.campaigns.evidence import gather
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.campaigns.logbook import Logbook
from dialin.controller.commands.demo import MACHINES
from dialin.controller.inference import jobs
from dialin.controller.profiles.loading import load, shipped
from dialin.controller.simulation.judge import judge
from dialin.controller.simulation.truth import Truth
from dialin.drivers.registry import create_driver
from dialin.drivers.simulators.registry import create_simulator


def demo(machine, count, seed):
    command = [sys.executable, "-m", "dialin.controller", "demo", machine, "--auto", str(count), "--seed", str(seed)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout.splitlines()[-1])


class RandomCampaign:
    """The starting recipe and then random allowed ones, each shown beside the earlier parts that have done best."""

    def __init__(self, profile, truth, seed):
        self.job, self.truth, self.rng = profile.job, truth, np.random.default_rng([seed, 2])
        self.process = create_simulator(profile.simulator, profile.machine).process
        self.reported = create_driver(profile.machine).capabilities.measurements
        # A full ranking is the most that one answer can tell about one winner.
        self.kind = "ranking" if self.job.campaign.asking == "auto" else self.job.campaign.asking
        self.book, self.made, self.unbeaten, self.beaten = Logbook(), {}, [], []
        self.add(records.Defined(definition=Definition.of(self.job, seed)))
        self.campaign = self.book.current
        survey = self.job.space.survey
        self.untried = iter([self.job.start, *self.job.space.decode(self.rng.permutation(survey)[:2000])])

    def add(self, *new):
        for record in new:
            self.book.apply(records.Entry(now(), "machine", "campaign", records.SERVICE, 1, record))

    def make(self, recipe):
        planned = rounds.plan(self.campaign, self.kind, [], [recipe])
        id = planned.new[0].id
        self.made[id] = self.process.make({**self.process.nominal, **self.job.conditions_of({}), **recipe}, self.rng)
        numbers = {name: value for name, value in self.made[id].measurements.items() if name in self.reported}
        self.add(planned, records.Moved(part=id, move=Move.SET), records.Moved(part=id, move=Move.START))
        self.add(records.Moved(part=id, move=Move.FINISH, measurements=numbers), records.Closed(round=planned.round))
        return id

    def play(self, parts, count):
        size, keep = self.job.campaign.size, self.job.campaign.parts_keep
        for done in range(count):
            making = size if done == 0 else min(size, round((parts - len(self.made)) / (count - done)))
            # Where parts do not keep, the favourite is made again, which costs a part.
            again = [self.campaign.parts[self.unbeaten.pop(0)].planned] if self.unbeaten and not keep else []
            shown = [
                self.make(recipe) for recipe in (*again, *(next(self.untried) for _ in range(making - len(again))))
            ]
            shown += (self.unbeaten + self.beaten)[: size - len(shown)] if keep else []
            if len(shown) >= fewest_parts(self.kind):
                self.ask(shown)

    def ask(self, shown):
        said = {"parts": [], "values": {}, "failed": [], "mishap": []}
        said |= judge(self.kind, {id: self.made[id] for id in shown}, self.truth, self.rng)
        self.add(asked := rounds.ask(self.campaign, self.kind, shown, "trial"))
        self.add(*answers.answer(self.campaign, records.Answered(id=records.new_id(), question=asked.id, **said), None))
        sound = [id for id in shown if id not in said["failed"]]
        named = (
            sound
            if said["verdict"] == "skip"
            else said["parts"] or sorted(said["values"], key=said["values"].get)[::-1]
        )
        winners = named[:1] if self.kind in ("ranking", "measure") else named
        self.unbeaten = winners + [id for id in self.unbeaten if id not in shown]
        losers = [id for id in dict.fromkeys(named + sound) if id not in winners]
        self.beaten = losers + [id for id in self.beaten if id not in shown]
        if self.kind == "pass":
            self.unbeaten.sort(key=self.cost)

    def cost(self, id):
        computed = self.job.computed(self.campaign.parts[id].planned)
        return -sum(self.job.outcomes[name].outcome.direction * value for name, value in computed.items())

    def regrets(self):
        plain = [self.campaign.parts[id].planned for id in (self.unbeaten + self.beaten)[: jobs.TRADE_OFFS]] or [
            self.job.start
        ]
        modelled = [pick.recipe for pick in jobs.recommend(gather(self.campaign), None).picks]
        return {"random": self.truth.regret(plain), "random+model": self.truth.regret(modelled)}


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
        truth = Truth(create_simulator(profile.simulator, profile.machine).process, profile.job)
        runs = []
        for seed in range(args.seeds):
            run = demo(machine, args.answers, seed)
            rival = RandomCampaign(profile, truth, seed)
            rival.play(run["parts"], args.answers)
            runs.append(run | rival.regrets())
            print(json.dumps({"machine": machine, "seed": seed} | runs[-1]), file=sys.stderr)
        median = {name: statistics.median(run[name] for run in runs) for name in columns}
        print(f"{machine:8}", *(f"{median[name]:14.3g}" for name in columns), flush=True)
        met &= median["regret"] < min(median["regret_start"] / 2, median["random"])
    sys.exit(not met)


if __name__ == "__main__":
    main()
