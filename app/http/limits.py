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
from akira.state.pacing import Buckets, Pace

MINUTE = 60
BODY_SECONDS = 60
"""For a whole body to arrive."""


class Rate:
    """A token bucket for each hub: a minute's worth at once, refilled evenly. A rate of 0 is no limit."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._buckets = Buckets(clock)

    def spend(self, hub: str | None) -> None:
        if (most := self._per_minute) and (wait := self._buckets.take([(hub, Pace(MINUTE / most, burst=most))])):
            raise HTTPException(
                429, f"over the limit of {most} requests a minute", {"Retry-After": str(math.ceil(wait))}
            )


class Capacity:
    """So much at a time for each holder, counted on the event loop."""

    def __init__(self, limit: int, status: int, refusal: str) -> None:
        self._limit, self._status, self._refusal = limit, status, refusal
        self._taken: Counter[Hashable] = Counter()

    @contextmanager
    def reserving(self, holder: Hashable) -> Iterator[Callable[[int], None]]:
        """Yield a function that reserves an amount until exit."""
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
        with self.reserving(holder) as take:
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
