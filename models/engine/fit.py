"""Several independent chains on one table of looks, warm where a cache allows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialin.models.engine import cold_start
from dialin.models.engine.chain import Chain, ChainState, Stretch
from dialin.models.engine.solver import Layout
from dialin.models.evidence import Looks
from dialin.models.posterior import Posterior
from dialin.models.prior import Prior
from dialin.models.settings import Floats
from dialin.models.tune import T

CHAINS = T("chains", 2)


@dataclass(frozen=True)
class Carried:
    """The chains' last states, and which looks they belong to."""

    fingerprint: bytes
    states: tuple[ChainState, ...]

    def fits(self, looks: Looks, priors: Sequence[Prior]) -> bool:
        """Whether these looks are the same ones with only a few added."""
        known = self.states[0].looks.shape[1]
        return (
            self.states[0].hypers.shape == (len(priors), priors[0].size)
            and known <= len(looks) <= known + max(24, min(known // 4, 200))
            and self.fingerprint == looks.fingerprint(known)
        )


@dataclass(frozen=True)
class Fit:
    stretches: list[list[Stretch]]  # by chain
    carried: Carried

    @property
    def posterior(self) -> Posterior:
        stretches = [stretch for chain in self.stretches for stretch in chain]
        return Posterior([s.functions for s in stretches], float(np.mean([s.threshold for s in stretches])))

    @property
    def left_out(self) -> Floats:
        """(draws, blocks) log likelihoods."""
        return np.log(np.concatenate([stretch.left_out for chain in self.stretches for stretch in chain]))


def _cold(layout: Layout, priors: Sequence[Prior], rng: np.random.Generator) -> list[Chain]:
    if (numbers := layout.looks.numbers) is not None:
        return [Chain(layout, priors, ChainState(priors[0].typical()[None], numbers[None]), rng) for _ in range(CHAINS)]
    chains = [Chain(layout, priors, ChainState(*peak), rng) for peak in cold_start.peaks(layout, priors, CHAINS, rng)]
    for chain in chains:
        chain.settle(0, tries=300)
    return chains


def fit(
    looks: Looks, priors: Sequence[Prior], carried: Carried | None, rng: np.random.Generator, scored: bool = False
) -> Fit:
    """Sample the posterior of as many functions as there are priors; if `scored`, with leave-one-out likelihoods."""
    layout = Layout.of(looks)
    steps, proposals, draws = T("steps", 3), T("proposals", 4), T("draws", 4)
    if len(priors) > 1:
        steps = T("msteps", 1)
    if carried and carried.fits(looks, priors):
        states = carried.states
        if looks.numbers is not None:
            states = tuple(ChainState(state.hypers, looks.numbers[None]) for state in states)
        chains, warm_up = [Chain(layout, priors, state, rng) for state in states], 1
    else:
        chains, warm_up = _cold(layout, priors, rng), 8
    stretches = []
    for chain in chains:
        chain.advance(warm_up * steps, proposals, draws)
        seen = []
        for _ in range(T("stretches", 5) if len(priors) == 1 else T("mstretches", 4)):
            chain.advance(steps, proposals, draws)
            seen.append(chain.observe(T("obs", 16), 4 * scored))
        stretches.append(seen)
    return Fit(stretches, Carried(looks.fingerprint(len(looks)), tuple(chain.state for chain in chains)))
