"""How much one worker takes on. Nothing here waits: what is over a limit is refused at once."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope

from akira.http.errors import RETRY_SOON

MINUTE = 60
BODY_SECONDS = 60
"""For a whole body to arrive."""


class Rate:
    """A token bucket for each hub: a minute's worth at once, refilled evenly. A rate of 0 is no limit."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._buckets: dict[str | None, tuple[float, float]] = {}

    def spend(self, hub: str | None) -> None:
        if not self._per_minute:
            return
        now, per_second = self._clock(), self._per_minute / MINUTE
        tokens, then = self._buckets.get(hub, (self._per_minute, now))
        tokens = min(tokens + (now - then) * per_second, self._per_minute)
        if tokens < 1:
            wait = {"Retry-After": str(math.ceil((1 - tokens) / per_second))}
            raise HTTPException(429, f"over the limit of {self._per_minute} requests a minute", wait)
        self._buckets[hub] = (tokens - 1, now)


class Capacity:
    """So much at a time for each holder, counted on the event loop."""

    def __init__(self, limit: int, status: int, refusal: str) -> None:
        self._limit, self._status, self._refusal = limit, status, refusal
        self._taken: Counter[Hashable] = Counter()

    def take(self, holder: Hashable, amount: int) -> None:
        if self._taken[holder] + amount > self._limit:
            raise HTTPException(self._status, self._refusal, RETRY_SOON)
        self._taken[holder] += amount

    def give_back(self, holder: Hashable, amount: int) -> None:
        self._taken[holder] -= amount

    @contextmanager
    def one(self, holder: Hashable) -> Iterator[None]:
        self.take(holder, 1)
        try:
            yield
        finally:
            self.give_back(holder, 1)


@contextmanager
def metered(scope: Scope, receive: Receive, limit: int, memory: Capacity, holder: Hashable) -> Iterator[Receive]:
    """`receive`, refusing a body that is too large or too slow, whatever its Content-Length says."""
    too_large = HTTPException(413, f"the body is over the limit of {limit:,} bytes")
    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal() and float(declared) > limit:
        raise too_large
    size = 0
    deadline = asyncio.get_running_loop().time() + BODY_SECONDS if scope["type"] == "http" else None

    async def receive_within_limits() -> Message:
        nonlocal size, deadline
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
        if not message.get("more_body"):
            deadline = None  # from here on, `receive` only waits for the client to leave
        arrived = len(message.get("body", b""))
        if size + arrived > limit:
            raise too_large
        memory.take(holder, arrived)
        size += arrived
        return message

    try:
        yield receive_within_limits
    finally:
        memory.give_back(holder, size)
