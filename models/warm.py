"""Compiling the kernels, or loading them from disk, before anybody waits for them."""

from collections.abc import Callable

from dialin.models.optimiser import Optimiser
from dialin.models.settings import Real


def warm_up(progress: Callable[[int, int], object] = lambda done, total: None) -> None:
    """Run each compiled path once, calling `progress(done, total)` on the way."""
    progress(0, 3)
    for done, question in enumerate(("measure", "best", "choice"), 1):
        optimiser = Optimiser({"a": Real(0, 1), "b": Real(0, 1)}, question, size=3)  # type: ignore[arg-type]
        options = optimiser.ask()
        optimiser.tell(options, **({"values": [0, 1, 2]} if question == "measure" else {"chosen": [0]}))  # type: ignore[arg-type]
        optimiser.ask()
        progress(done, 3)
