"""What runs in a pool worker. Only plain data goes in and comes out, so the service never loads the numerics."""

import pickle
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dialin.controller.campaigns.definition import QuestionKind
from dialin.controller.campaigns.evidence import Evidence
from dialin.models import Recipe

if TYPE_CHECKING:
    from dialin.models import Optimiser

TRADE_OFFS = 5  # recipes recommended when there are several criteria


@dataclass(frozen=True)
class Proposed:
    question: QuestionKind
    earlier: list[str]
    new: list[Recipe]
    chains: bytes  # left pickled, since reading it would import the numerics


@dataclass(frozen=True)
class Recommended:
    criteria: int
    recipes: list[Recipe]


def _rebuild(evidence: Evidence, chains: bytes | None) -> "Optimiser":
    from dialin.models import Optimiser

    definition = evidence.definition
    # Where the profile gives no goal, the model learns which way a number points.
    reported = {name for tell in evidence.tells if isinstance(tell.get("values"), dict) for name in tell["values"]}
    goals = {name: outcome.goal for name, outcome in definition.outcomes.items()}
    optimiser = Optimiser(
        definition.space,
        question=definition.campaign.question,
        size=definition.campaign.size,
        new=definition.campaign.new,
        criteria=definition.campaign.criteria,
        seed=definition.seed,
        start=definition.start,
        outcomes={name: goals.get(name) for name in sorted(reported | goals.keys())},
        state=pickle.loads(chains) if chains else None,
    )
    for tell in evidence.tells:
        optimiser.tell(**tell)
    return optimiser


def propose(evidence: Evidence, chains: bytes | None) -> Proposed:
    optimiser = _rebuild(evidence, chains)
    proposal = optimiser.propose(at_hand=evidence.at_hand)
    earlier = [str(part) for part in proposal.earlier]
    return Proposed(proposal.question, earlier, proposal.new, pickle.dumps(optimiser.state))


def recommend(evidence: Evidence, chains: bytes | None) -> Recommended:
    optimiser = _rebuild(evidence, chains)
    criteria = optimiser.criteria
    return Recommended(criteria, optimiser.recommend(TRADE_OFFS if criteria > 1 else 1))
