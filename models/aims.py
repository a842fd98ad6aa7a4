"""What a campaign is trying to achieve: which functions are to be raised, and which only have to be good enough."""

import numpy as np

from dialin.models.answers import Kind
from dialin.models.beliefs import Beliefs, Gate
from dialin.models.engine.model import Model


def _limits(model: Model) -> list[Gate]:
    gates = []
    for name in model.evidence.outcomes:
        if (want := model.want(name)).limited:
            posterior, scale = model.outcomes[name]
            limits = [-np.inf if want.low is None else want.low, np.inf if want.high is None else want.high]
            gates.append(Gate(posterior, *np.sort(scale.to_model(np.array(limits))).tolist()))
    return gates


def beliefs_of(model: Model, asks_pass: bool, reporting: bool = False) -> Beliefs:
    """The operator's comparisons and the outcomes with a goal are raised together, among recipes that pass.

    Where passing is the only aim, its margin is raised. For `reporting` it is a gate all the same, and there is no
    hedging over the number of criteria.
    """
    kinds = model.judgements.blocks.kinds if model.judgements else np.zeros(0)
    compares, tests = bool((kinds < Kind.PASS).any()), asks_pass or bool((kinds == Kind.PASS).any())
    # Beside comparisons, a number that nobody gave a goal is only evidence about the operator's criteria.
    goals = [
        scaled.posterior
        for name, scaled in model.outcomes.items()
        if model.want(name).goal and (name in model.job.outcomes or not compares)
    ]
    gates, makeable = _limits(model), Gate(model.makeable) if model.makeable else None
    if not goals and not model.judgements:
        limited = [name for name in model.evidence.outcomes if model.want(name).limited]
        goals = [model.outcomes[n].posterior if model.want(n).direction else model.on_target(n) for n in limited]
    if tests and (goals or reporting or model.criteria > 1):
        gates.append(Gate(model.hidden(model.criteria)))
    if goals and not compares and (tests or model.evidence.outcomes):
        return Beliefs([(1.0, goals[0].beside(goals[1:]))], 0, gates, makeable)
    hedge = [(1.0, model.hidden(model.criteria))] if reporting else model.hedge
    return Beliefs([(weight, hidden.beside(goals)) for weight, hidden in hedge], len(goals), gates, makeable)
