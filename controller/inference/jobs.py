"""What runs in a pool worker. Only plain data goes in and comes out, so the service never loads the numerics."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.evidence import Evidence
from dialin.controller.campaigns.wants import Proposed, Want
from dialin.models import Categorical, Outcome, Recipe, Setting, Space, Value
from dialin.models.settings import Floats

if TYPE_CHECKING:
    from dialin.models import Optimiser

TRADE_OFFS = 5  # recipes recommended when several things are traded off
_FITS_KEPT = 2

Grid = list[list[float]]


@dataclass(frozen=True)
class Outlook:
    chance_of_gain: float
    stop: bool


@dataclass(frozen=True)
class Pick:
    recipe: Recipe
    nearest: str | None  # the id of a part
    chance_better: float | None  # than the starting recipe
    chance_acceptable: float
    window: dict[str, tuple[float, float]]
    outcomes: dict[str, tuple[float, float, float]]  # value, least, most
    strengths: list[float]


@dataclass(frozen=True)
class Recommended:
    criteria: int
    objectives: int = 1  # the criteria, and the outcomes that have a goal
    picks: list[Pick] = field(default_factory=list)
    importance: dict[str, float] = field(default_factory=dict)
    outlook: Outlook | None = None


@dataclass(frozen=True)
class Merits:
    parts: dict[str, float]
    start: float | None


@dataclass(frozen=True)
class Mapped:
    x: str
    y: str
    xs: list[Value]
    ys: list[Value]
    worth: Grid
    spread: Grid
    acceptable: Grid
    around: Recipe


class _Fit:
    def __init__(self, evidence: Evidence, chains: bytes | None) -> None:
        self.optimiser = _rebuild(evidence, chains)

    @cached_property
    def favourites(self) -> list[Recipe]:
        return self.optimiser.recommend(TRADE_OFFS if self.optimiser.objectives > 1 else 1)

    @cached_property
    def importance(self) -> dict[str, float]:
        return {name: float(share) for name, share in self.optimiser.importance().items()}

    @cached_property
    def outlook(self) -> Outlook:
        outlook = self.optimiser.outlook()
        return Outlook(float(outlook.chance_of_gain), bool(outlook.stop))


_fits: dict[str, _Fit] = {}


def _fit(evidence: Evidence, chains: bytes | None) -> _Fit:
    """The engineer's views and the next proposal share one fit."""
    fit = _fits.pop(evidence.stamp) if evidence.stamp in _fits else _Fit(evidence, chains)
    _fits[evidence.stamp] = fit
    if len(_fits) > _FITS_KEPT:
        del _fits[next(iter(_fits))]
    return fit


def _rebuild(evidence: Evidence, chains: bytes | None) -> "Optimiser":
    from dialin.models import Optimiser

    job, rules = evidence.definition, evidence.definition.campaign
    optimiser = Optimiser(
        job.space,
        question=rules.asking,
        size=rules.size,
        new=rules.new,
        criteria=rules.criteria,
        seed=job.seed,
        start=_allowed_start(job),
        outcomes=_outcomes(evidence),
        max_move=rules.max_move,
        conditions=_conditions(evidence),
        today=evidence.today,
        earlier=[_rebuild(other, None) for other in evidence.earlier if not other.is_empty],
        state=chains,
    )
    for tell in evidence.tells:
        optimiser.tell(**tell)
    return optimiser


def _allowed_start(job: Definition) -> Recipe | None:
    """If narrowed bounds have left the starting recipe out, a move limit counts from the nearest one that is in."""
    if job.start is None or job.allows(job.start):
        return job.start
    if job.campaign.max_move is None:
        return None
    space, start = job.space, job.space.encode([job.start])
    points = np.vstack([space.snap(start), space.survey])
    points = points[space.satisfied(points)]
    return space.decode(points[[_distances(space, start, points).argmin()]])[0]


def _distances(space: Space, some: Floats, others: Floats) -> Floats:
    gaps = some[:, None] - others
    squares: Floats = (np.where(space.categorical, gaps != 0, gaps) ** 2).sum(axis=2)
    return squares


def _outcomes(evidence: Evidence) -> dict[str, Outcome]:
    """Where the profile says nothing of a number, the model learns which way it points."""
    declared = {name: table.outcome for name, table in evidence.definition.outcomes.items()}
    return dict.fromkeys(evidence.numbers, Outcome()) | declared


def _conditions(evidence: Evidence) -> dict[str, Setting]:
    seen = [*(values for tell in evidence.tells for values in tell.get("conditions", ())), evidence.today]
    return {
        name: table.span or Categorical(list(dict.fromkeys(values[name] for values in seen)))
        for name, table in evidence.definition.conditions.items()
    }


def _made(evidence: Evidence) -> dict[str, Recipe]:
    """The recipes of the parts that did not fail."""
    recipes = {id: recipe for tell in evidence.tells for id, recipe in zip(tell["parts"], tell["options"], strict=True)}
    failed = {id for tell in evidence.tells if "failed" in tell for id in tell["parts"]}
    return {id: recipe for id, recipe in recipes.items() if id not in failed}


def propose(evidence: Evidence, chains: bytes | None, want: Want) -> tuple[Proposed, bytes]:
    optimiser, rules = _fit(evidence, chains).optimiser, evidence.definition.campaign
    proposal = optimiser.review(want.review) if want.review else None
    reviewing = proposal is not None
    if proposal is None:
        at_hand = [] if rules.plate else want.at_hand
        proposal = optimiser.propose(at_hand=at_hand, pending=evidence.pending, count=rules.plate)
        if want.must_make and not proposal.new:
            proposal = optimiser.propose(at_hand=at_hand, pending=evidence.pending, count=rules.new or 1)
    proposed = Proposed(proposal.question, [str(part) for part in proposal.earlier], proposal.new, reviewing)
    return proposed, optimiser.state


def outlook(evidence: Evidence, chains: bytes | None) -> tuple[Outlook, bytes]:
    fit = _fit(evidence, chains)
    return fit.outlook, fit.optimiser.state


def recommend(evidence: Evidence, chains: bytes | None) -> Recommended:
    job = evidence.definition
    if evidence.is_empty:
        return Recommended(job.campaign.criteria or 1)
    fit, made = _fit(evidence, chains), _made(evidence)
    optimiser, recipes = fit.optimiser, fit.favourites
    distances = _distances(job.space, job.space.encode(recipes), job.space.encode(list(made.values())))
    bands = {name: optimiser.predict(recipes, outcome=name) for name in evidence.numbers if name in job.outcomes}
    acceptable, strengths = optimiser.chance_acceptable(recipes), optimiser.predict(recipes).mean
    picks = [
        Pick(
            recipe=recipe,
            nearest=list(made)[distances[row].argmin()] if made else None,
            chance_better=float(optimiser.chance_beats(recipe, job.start)) if job.start else None,
            chance_acceptable=float(acceptable[row]),
            window={name: (float(low), float(high)) for name, (low, high) in optimiser.window(recipe).items()},
            outcomes={name: (value, value, value) for name, value in job.computed(recipe).items()}
            | {name: (float(b.mean[0, row]), float(b.low[0, row]), float(b.high[0, row])) for name, b in bands.items()},
            strengths=strengths[:, row].tolist(),
        )
        for row, recipe in enumerate(recipes)
    ]
    return Recommended(optimiser.criteria, optimiser.objectives, picks, fit.importance, fit.outlook)


def progress(evidence: Evidence, chains: bytes | None) -> Merits:
    made, start = _made(evidence), evidence.definition.start
    if evidence.is_empty or not (made or start):
        return Merits({}, None)
    merits = [
        float(merit) for merit in _fit(evidence, chains).optimiser.merit([*made.values(), *filter(None, [start])])
    ]
    return Merits(dict(zip(made, merits, strict=False)), merits[-1] if start else None)


def landscape(
    evidence: Evidence, chains: bytes | None, x: str | None = None, y: str | None = None, recipe: int = 0
) -> Mapped:
    """Around the recommended recipe of that number. An axis that is not given is the setting that matters most."""
    fit = _fit(evidence, chains)
    spare = [name for name in evidence.definition.settings if name not in (x, y)]
    if not (x and y):
        spare.sort(key=lambda name: -fit.importance[name])
    x = x or spare.pop(0)
    y = y or spare.pop(0)
    around = fit.favourites[min(recipe, len(fit.favourites) - 1)]
    found = fit.optimiser.landscape(x, y, around=around)
    xs, ys = ([np.asarray(value).item() for value in axis] for axis in (found.x, found.y))
    space = evidence.definition.space
    cells = space.encode([around | {x: across, y: down} for down in ys for across in xs])
    allowed = space.satisfied(cells).reshape(len(ys), len(xs))
    grids = (np.where(allowed, grid, np.nan).tolist() for grid in (found.worth, found.spread, found.acceptable))
    return Mapped(x, y, xs, ys, next(grids), next(grids), next(grids), around)
