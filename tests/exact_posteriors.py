"""Small campaigns at fixed hyperparameters, and their exact posteriors by rejection sampling."""

from dataclasses import dataclass

import numpy as np

from dialin.models import Real, Space
from dialin.models.answers import read_answer
from dialin.models.evidence import Evidence
from dialin.models.kernel import Kernel
from dialin.models.prior import Hypothesis
from dialin.models.talk.model import TalkModel

SPACE = Space({"x": Real(0, 1)})
GRID = np.linspace(0, 1, 11)[:, None]
NOISE = 0.2
HYPOTHESIS = Hypothesis(Kernel(np.array([False]), rates=np.array([4.0]), shares=np.ones(1), level=0.5), NOISE, 0.0)


def evidence_of(space, told):
    """From (question, points, what was said) triples."""
    evidence = Evidence(space)
    silent = dict.fromkeys(["chosen", "order", "passed", "values", "failed"]) | {"tied": False, "trade_off": False}
    for question, points, said in told:
        evidence.add(space.decode(points), None, read_answer(len(points), question, **silent | said))
    return evidence


def unbeaten(looks):
    """For (..., criteria, parts) looks, (..., parts) whether no other part is ahead on every criterion."""
    return ~(looks[..., :, None] > looks[..., None, :]).all(axis=-3).any(axis=-2)


def says(looks, said):
    """For (draws, criteria, parts) looks, whether the operator who saw them would have said this."""
    if "order" in said:
        return (np.diff(looks[:, 0, said["order"]]) < 0).all(axis=1)
    marked = np.isin(np.arange(looks.shape[2]), said.get("chosen", said.get("passed")))
    return ((unbeaten(looks) if "chosen" in said else (looks > 0).all(axis=1)) == marked).all(axis=1)


@dataclass
class Campaign:
    told: list  # of (question, rows of GRID, what was said)
    criteria: int = 1

    @property
    def evidence(self):
        return evidence_of(SPACE, [(question, GRID[rows], said) for question, rows, said in self.told])

    def model(self, method, seed=0):
        return TalkModel(method, self.evidence, {}, self.criteria, seed, HYPOTHESIS)

    def exact(self, count, rng):
        """(count, criteria, GRID) draws from the prior under which a simulated operator gave these very answers."""
        factor, kept = np.linalg.cholesky(HYPOTHESIS.process.covariance(GRID, GRID)), []
        labelled = any("passed" in said for _, _, said in self.told)
        while sum(map(len, kept)) < count:
            f = (rng.standard_normal((50_000 * self.criteria, len(GRID))) @ factor.T).reshape(50_000, -1, len(GRID))
            for _, rows, said in self.told:
                if "values" in said:  # which are all in one answer, and standardised
                    shift = rng.normal(0, 2, (len(f), 1)) * labelled
                    misfit = (((f[:, 0, rows] + shift - said["values"]) / NOISE) ** 2).sum(axis=1) / 2
                    f = f[rng.standard_exponential(len(f)) > misfit]
                else:
                    f = f[says(rng.normal(f[:, :, rows], NOISE), said)]
            kept.append(f)
        return np.concatenate(kept)[:count]


def _chosen(question, *answers):
    return [(question, rows, {"chosen": chosen}) for rows, chosen in answers]


CAMPAIGNS = {
    "pairs": Campaign(
        _chosen("best", *((pair, [0]) for pair in [[2, 0], [5, 2], [5, 9], [6, 5], [6, 8], [9, 10], [5, 6], [3, 1]]))
    ),
    "batches": Campaign(_chosen("best", ([0, 3, 6, 9], [1]), ([3, 1, 4, 10, 7], [2]), ([2, 4, 5], [1]))),
    "labels": Campaign([("pass", [0, 3, 5, 9], {"passed": [1, 2]}), ("pass", [4, 7, 10], {"passed": [0]})]),
    "mixed": Campaign(
        [
            ("measure", [1, 5], {"values": [-1.0, 1.0]}),
            ("pass", [0, 6], {"passed": [1]}),
            ("best", [8, 3], {"chosen": [0]}),
            ("ranking", [10, 7, 9], {"order": [1, 2, 0]}),
        ]
    ),
    "choices": Campaign(_chosen("choice", ([0, 4, 8], [1, 2]), ([2, 5, 10], [1]), ([4, 7, 9], [0, 1])), criteria=2),
}


def chances(draws):
    """For each ordered pair of points, the share of draws in which the first is ahead on every criterion."""
    return (draws[..., :, None] > draws[..., None, :]).all(axis=1).mean(axis=0)[~np.eye(draws.shape[2], dtype=bool)]


def errors(draws, exact):
    """Root mean square errors over pairs of points: of the chance that one beats the other, of the mean of their
    difference in exact standard deviations, and the relative one of its standard deviation."""
    first, second = np.triu_indices(draws.shape[2], 1)
    ours, theirs = (d[:, 0, first] - d[:, 0, second] for d in (draws, exact))
    each = (
        chances(draws) - chances(exact),
        (ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0),
        ours.std(axis=0) / theirs.std(axis=0) - 1,
    )
    return [float(np.sqrt(np.mean(error**2))) for error in each]
