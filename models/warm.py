"""Compiling the kernels, or loading them from disk, before anybody waits for them."""

from collections.abc import Callable

from dialin.models.engine.solver import Layout
from dialin.models.optimiser import Optimiser
from dialin.models.settings import Real


def warm_up(progress: Callable[[int, int], object] = lambda done, total: None) -> None:
    """Run each compiled path once, calling `progress(done, total)` on the way."""
    optimiser = Optimiser({"a": Real(0, 1), "b": Real(0, 1)}, "choice", size=3, criteria=1)
    options = optimiser.ask()
    steps: list[Callable[[], object]] = [
        lambda: optimiser.choice_probabilities(options),
        lambda: optimiser.tell(options, values=[0, 1, 2]),
        lambda: optimiser.criteria,
        optimiser.ask,
        lambda: optimiser.tell(options, chosen=[2]),
        optimiser.ask,
        lambda: Layout.of(optimiser._now.evidence.measurements("value"), rank=2),
    ]
    for done, step in enumerate(steps):
        progress(done, len(steps))
        step()
    progress(len(steps), len(steps))
