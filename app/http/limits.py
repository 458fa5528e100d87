"""How much one worker takes on. Nothing here waits: what is over a limit is refused at once."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from fastapi import HTTPException, Request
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

    @contextmanager
    def tab(self, holder: Hashable) -> Iterator[Callable[[int], None]]:
        """A function that takes so much more. All of it is given back at the end."""
        total = 0

        def take(amount: int) -> None:
            nonlocal total
            if self._taken[holder] + amount > self._limit:
                raise HTTPException(self._status, self._refusal, RETRY_SOON)
            self._taken[holder] += amount
            total += amount

        try:
            yield take
        finally:
            self._taken[holder] -= total
            if not self._taken[holder]:
                del self._taken[holder]

    @contextmanager
    def one(self, holder: Hashable) -> Iterator[None]:
        with self.tab(holder) as take:
            take(1)
            yield


async def read_body(scope: Scope, receive: Receive, limit: int, weigh: Callable[[int], object]) -> Receive:
    """Take in the whole body, and give a `receive` that hands it on.

    Read on demand, a refusal would have to pass through the app, which may take it for a parsing error.
    """
    too_large = HTTPException(413, f"the body is over the limit of {limit:,} bytes")
    request, body = Request(scope, receive), bytearray()
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > limit:
        raise too_large
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
                weigh(len(chunk))
    except TimeoutError:
        raise HTTPException(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again
