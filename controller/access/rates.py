"""How often each caller may ask: a token bucket for each."""

import time
from collections import OrderedDict

CALLERS_REMEMBERED = 4096


class Rate:
    def __init__(self, per_second: float, burst: int) -> None:
        self._per_second, self._burst = per_second, burst
        self._buckets = OrderedDict[str, tuple[float, float]]()  # requests left, and when

    def allows(self, caller: str) -> bool:
        now = time.monotonic()
        left, then = self._buckets.pop(caller, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_second)
        self._buckets[caller] = (left - 1 if left >= 1 else left), now
        if len(self._buckets) > CALLERS_REMEMBERED:
            self._buckets.popitem(last=False)
        return left >= 1
