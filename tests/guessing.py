"""Stand-ins for the engine's workers and for drawn parts, for tests and long runs about everything else."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import numpy as np

from dialin.controller.campaigns.wants import Proposed
from dialin.controller.inference import jobs, pool
from dialin.controller.profiles.loading import load, shipped
from dialin.controller.simulation.machine import simulating
from dialin.drivers.simulators.base import SimulatedPart


def recipe_key(recipe):
    return tuple(round(value, 4) if isinstance(value, float) else value for _, value in sorted(recipe.items()))


def _propose(taken, evidence, chains, want):
    job, rng = evidence.definition, np.random.default_rng([len(evidence.tells), len(taken)])
    rules = job.campaign
    earlier = want.at_hand[::-1][: rules.size - (rules.new or 1)]
    new = []
    while len(new) < (rules.plate or rules.size - len(earlier)):
        (recipe,) = job.space.decode(job.space.snap(rng.random((1, len(job.space)))))
        if job.allows(recipe) and recipe_key(recipe) not in taken:
            new.append(recipe)
            taken.add(recipe_key(recipe))
    question = "choice" if rules.question == "auto" else rules.question
    return Proposed(question, [] if rules.plate else earlier, new, False), b""


def _guess(taken, job, *arguments):
    if job is jobs.propose:
        return _propose(taken, *arguments)
    if job is jobs.outlook:
        return jobs.Outlook(1.0, False), b""
    return None if job is pool.warm_up else job(*arguments)


class Guesser(ThreadPoolExecutor):
    """Proposes random recipes at once. Any other job is the real one, on a thread.

    Given a set of the recipes `taken`, it never repeats one, so that a recipe on the wire tells which part it is.
    """

    def __init__(self, taken=None):
        super().__init__(1)
        self._taken = taken

    def submit(self, job, /, *arguments):
        return super().submit(_guess, set() if self._taken is None else self._taken, job, *arguments)


class GuessingWorker(pool.Worker):
    """The same in a real worker process, which can be killed."""

    def submit(self, job, /, *arguments):
        return super().submit(_guess, set(), job, *arguments)


def quick_printer(folder, timeout_s=3):
    """The metal printer's profile, with pauses on the wire that are as short as a simulator allows."""
    quick = f"timeout_s = {timeout_s}\npoll_s = 0.005\npulse_s = 0\n"
    path = folder / "printer.toml"
    path.write_text(re.sub(r"(?m)^timeout_s = .*\n", quick, shipped()["lpbf"].read_text("utf-8")), "utf-8")
    return load(path)


@asynccontextmanager
async def plain_simulator(profile, speed):
    """Gives the simulated machine and its keys. Its parts are all alike, as drawing them costs the most."""
    async with simulating(profile, 0, speed, free_port=True) as (simulator, keys):
        simulator.process.make = lambda recipe, rng: SimulatedPart((0.0,), measurements={"build_time": 60.0})
        yield simulator, keys
