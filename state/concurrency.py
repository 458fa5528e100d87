"""Sharing time: blocking code in async code, the one backoff after failures, and the one token bucket."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


async def run_shielded_in_thread(work: Callable[[], T]) -> T:
    """Run `work` in a thread. If the task is cancelled, wait for the thread first, so that clean-up sees its effect."""
    running = asyncio.get_running_loop().run_in_executor(None, copy_context().run, work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        raise


def async_version(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """The async version of a method that waits on the database: the same code, in a thread."""

    @wraps(method)
    async def in_thread(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, self, *args, **kwargs)

    in_thread.__name__ = f"a{method.__name__}"
    return in_thread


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
