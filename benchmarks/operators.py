"""Simulated operators, and a campaign with one of them."""

import time
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Operator:
    """Noise and thresholds are in standard deviations of the utility."""

    noise: float = 0.1
    slips: float = 0.03
    blind_below: float = 0.0  # parts closer than this to the best are called tied
    crowding: float = 0.0  # among n parts, noise is (n / 2) ** crowding times larger
    part_noise: float = 0.0

    def answer(self, question, utilities, rng):
        """The arguments of `tell`, for (parts, criteria) utilities."""
        count = len(utilities)
        looks = rng.normal(utilities, self.noise * max(count / 2, 1) ** self.crowding)
        overall = looks.sum(axis=1)
        if question == "measure":
            return {"values": overall}
        if rng.random() < self.slips:
            return {"order": rng.permutation(count)} if question == "ranking" else {"chosen": [rng.integers(count)]}
        if question == "ranking":
            return {"order": np.argsort(-overall)}
        if question == "best" or looks.shape[1] == 1:
            chosen = np.flatnonzero(overall >= overall.max() - self.blind_below)
            return {"chosen": chosen, "tied": len(chosen) > 1}
        leads = looks[None] - looks[:, None]
        return {
            "chosen": np.flatnonzero(~((leads > 0).all(axis=2) & (leads > self.blind_below).any(axis=2)).any(axis=1))
        }


OPERATORS = {
    "usual": Operator(),
    "sharp": Operator(noise=0.03, slips=0),
    "sloppy": Operator(noise=0.25, slips=0.1),
    "ties": Operator(blind_below=0.2),
    "crowded": Operator(crowding=1.5),
    "varying-parts": Operator(part_noise=0.15),
}


@dataclass
class Session:
    """An optimiser, asking an operator about a problem."""

    optimiser: object
    problem: object
    rng: np.random.Generator
    operator: Operator = OPERATORS["usual"]
    made: dict = field(default_factory=dict)  # each part's utilities, by recipe
    waits: list = field(default_factory=list)

    def play(self, parts, questions=np.inf):
        """Until the campaign would have more than so many parts or questions in all."""
        options = self.optimiser.ask()
        while len(self.waits) < questions:
            keys = [tuple(option.values()) for option in options]
            if len(self.made.keys() | set(keys)) > parts:
                break
            for key, utilities in zip(keys, self.problem(options), strict=True):
                self.made.setdefault(key, self.rng.normal(utilities, self.operator.part_noise))
            answer = self.operator.answer(self.optimiser.asking, np.array([self.made[key] for key in keys]), self.rng)
            began = time.perf_counter()
            self.optimiser.tell(options, **answer)
            options = self.optimiser.ask()
            self.waits.append(time.perf_counter() - began)
        return self


def geometric_mean(regrets):
    """With its standard error as a factor. Regret under 0.01 is nothing that an operator could notice."""
    logs = np.log(np.maximum(regrets, 0.01))
    return float(np.exp(logs.mean())), float(np.exp(logs.std() / np.sqrt(len(logs))))
