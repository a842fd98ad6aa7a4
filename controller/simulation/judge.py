"""How the simulated operator judges: a little noise on each look, and now and then a slip."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dialin.controller.campaigns.definition import QuestionKind, fewest_parts
from dialin.controller.simulation.truth import Truth
from dialin.drivers.simulators.base import SimulatedPart

NOISE = 0.1  # in standard deviations of the utility
SLIPS = 0.03  # the share of answers that are random


def judge(
    kind: QuestionKind, parts: Mapping[str, SimulatedPart], truth: Truth, rng: np.random.Generator
) -> dict[str, Any]:
    """The fields of an answer about these parts, which are given by id."""
    failed = [id for id, part in parts.items() if part.failed]
    ids = np.array([id for id in parts if id not in failed])
    if len(ids) < fewest_parts(kind):
        return {"verdict": "all_bad"} if kind == "pass" else {"verdict": "skip", "failed": failed}
    utilities = truth.utilities(np.array([parts[id].criteria for id in ids]))
    looks = utilities + NOISE * rng.standard_normal(utilities.shape)
    overall = looks.sum(axis=1)
    if kind == "measure":
        return {"verdict": "values", "values": dict(zip(ids.tolist(), overall.tolist(), strict=True)), "failed": failed}
    if rng.random() < SLIPS:
        named = rng.permutation(ids)[: None if kind == "ranking" else 1]
    elif kind == "choice":
        beaten = [(looks > look).all(axis=1).any() for look in looks]
        named = ids[~np.array(beaten)]
    elif kind == "pass":
        named = ids[overall >= truth.pass_level]
    else:
        named = ids[np.argsort(-overall)][: None if kind == "ranking" else 1]
    verdict = "order" if kind == "ranking" else "kept" if len(named) else "all_bad"
    return {"verdict": verdict, "parts": named.tolist(), "failed": [] if kind == "pass" else failed}
