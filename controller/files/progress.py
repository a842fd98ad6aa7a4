"""A progress bar on standard error, for a command that turns out to take a while."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

DELAY_S = 1.0
_LOGGED_EVERY_S = 1.2  # where it goes to a file
_FORMAT = "{desc} |{bar:24}| {n}/{total} {elapsed}"


@contextmanager
def progress_bar(stages: Sequence[str]) -> Iterator[Callable[[str], None]]:
    """Gives a function to call as each stage begins. A thread keeps the bar alive through a long one."""
    done = threading.Event()
    with tqdm(desc=stages[0], total=len(stages), delay=DELAY_S, miniters=0, leave=False, bar_format=_FORMAT) as bar:

        def begin(stage: str) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.n = stages.index(stage)

        def tick() -> None:
            while not done.wait(0.25 if sys.stderr.isatty() else _LOGGED_EVERY_S):
                bar.update(0)

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield begin
        finally:
            done.set()
            ticker.join()
