"""A spawned worker process that never outlives the service, as a standard executor."""

import multiprocessing
import os
import signal
import threading
from collections.abc import MutableSequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any, cast

_progress: MutableSequence[int] = [0, 0]  # in a worker, this is memory shared with the service


class _Spawner(SpawnContext):
    """Remembers the worker, since before Python 3.14 an executor has no way to end a busy one."""

    process: SpawnProcess | None = None

    def Process(self, *args: Any, **kwargs: Any) -> SpawnProcess:  # type: ignore[override]
        self.process = SpawnProcess(*args, **kwargs)
        return self.process


class Worker(ProcessPoolExecutor):
    def __init__(self) -> None:
        self._spawner = _Spawner()
        self.progress = cast(MutableSequence[int], self._spawner.RawArray("i", 2))  # of the warm-up: done, total
        super().__init__(1, self._spawner, _start_worker, (self.progress,))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """With `cancel_futures`, work under way is ended too: it is only ever a cache."""
        if cancel_futures and (process := self._spawner.process) and process.is_alive():
            process.kill()
        super().shutdown(wait, cancel_futures=cancel_futures)


def _start_worker(progress: MutableSequence[int]) -> None:
    global _progress
    _progress = progress
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the service decides what ends when
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def warm_up() -> None:
    """Compile or load the kernels in this worker."""
    from dialin import models

    def report(done: int, total: int) -> None:
        _progress[0], _progress[1] = done, total

    models.warm_up(report)
