"""How often something may be done: the one backoff after failures, and the one token bucket."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

BUCKETS_KEPT = 10_000


def backoff(failures: int, first: float, longest: float) -> float:
    """The seconds to wait, where `failures` came before the latest one."""
    return min(first * 2.0 ** min(failures, 32), longest)


class Pace(NamedTuple):
    """A rate limit: `burst` at once, and then one every so many `seconds`."""

    seconds: float
    burst: int = 1


class Buckets:
    """Token buckets by name, for one process. Several processes may together exceed a limit."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._full_at: dict[object, float] = {}
        self._guard = threading.Lock()

    def take(self, paces: Sequence[tuple[object, Pace]]) -> float:
        """Take a token from each bucket and return 0, or take none and return the seconds until all have one."""
        with self._guard:
            now = self._clock()
            if len(self._full_at) > BUCKETS_KEPT:
                self._full_at = {name: at for name, at in self._full_at.items() if at > now}
            full = [(name, pace, max(self._full_at.get(name, now), now)) for name, pace in paces]
            wait = max((at - now - (pace.burst - 1) * pace.seconds for _, pace, at in full), default=0)
            if wait <= 1e-9:
                self._full_at.update({name: at + pace.seconds for name, pace, at in full})
                return 0
            return wait

    def hold(self, name: object, seconds: float) -> None:
        with self._guard:
            self._full_at[name] = max(self._full_at.get(name, 0), self._clock() + seconds)
