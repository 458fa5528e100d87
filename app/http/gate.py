"""What every request passes first. On a LangGraph server it stands before that server's own routes too."""

import asyncio
import hmac
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from typing import Literal

import prometheus_client
from anyio import CapacityLimiter, move_on_after, to_thread
from fastapi import HTTPException, Request
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from akira.http.access import Caller, bearer, identify, take_key, unauthorized
from akira.http.errors import RETRY_SOON, error_response
from akira.state.concurrency import Buckets, Pace
from akira.state.errors import StorageError
from akira.state.settings import ServiceSettings
from akira.storage.database import Database

CALLER = "akira.caller"
"""Where in the ASGI scope the gate leaves the Caller, if there is one."""
BOUND = "the API key is bound to one conversation, and this route reaches beyond it"
UPLOADS_AT_ONCE = 8
"""The bodies that one hub has under way may weigh as much as this many of the largest."""
HEALTH_WAIT = 1.5
KEY_THREADS = 8
"""For looking keys up. They are the gate's own, so that it does not wait behind the work that it has let in."""

Lane = Literal["public", "listen", "work"]

_PUBLIC = re.compile(r"/(|health|ok|info|docs|openapi\.json|inspector(/|/static/.*)?)")
_METRICS = re.compile(r"/metrics(/akira)?")
_BRIDGE = re.compile(r"(/api)?/(akira|escutar|reset)")
_LISTENING = re.compile(r"(/api)?/escutar|/v1/listen")
_UPLOADS = re.compile(r"/v1/(import|knowledge)")
_CONFINED = re.compile(r"/(v1|inspection)/.*|/mcp")
"""Where a bound key may go at all. There, `confine_bound_keys` decides for each route."""
_UNGUARDED = re.compile(r"/(internal|deploy)\b", re.ASCII)
"""Routes of `langgraph dev` that skip its auth hooks, and read or wipe every thread."""


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        database: Database,
        settings: ServiceSettings,
        origins: Collection[str],
        responses: prometheus_client.Counter,
        *,
        is_exposed: bool,
    ) -> None:
        self._app = app
        self._database = database
        self._settings = settings
        self._local = None if is_exposed else origins
        self._responses = responses
        self._threads = CapacityLimiter(KEY_THREADS)
        self._rates = {"work": Rate(settings.rate_limit), "listen": Rate(settings.listen_rate_limit)}
        self._slots = Capacity(settings.max_requests, 503, "the server is overloaded")
        self._shares = Capacity(settings.max_requests // 2, 429, "this key has too many requests under way")
        largest = max(settings.max_upload, settings.max_body)
        self._memory = Capacity(UPLOADS_AT_ONCE * largest, 429, "this hub has too many uploads under way")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A LangGraph server marks the calls that it makes to itself with this root, which no client can set.
        if scope["type"] == "lifespan" or scope.get("root_path", "").startswith("/noauth"):
            return await self._app(scope, receive, send)
        key = take_key(scope)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        started = False

        async def send_counted(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                if message["status"] == 429 and _BRIDGE.fullmatch(path):
                    message = {**message, "status": 503}  # bridges try again only after a 5xx
                self._responses.labels(message["status"]).inc()
            started = True
            await send(message)

        try:
            await self._admit(scope, receive, send_counted, path, key)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = error_response(error, path)
            if not started:
                await response(scope, receive, send_counted)

    async def _admit(self, scope: Scope, receive: Receive, send: Send, path: str, key: str | None) -> None:
        if not path.isprintable():
            raise HTTPException(404)  # the router overlooks a final newline, and the patterns here do not
        lane = _lane(scope, path)
        # Counted before the key is looked up, which on a busy server means waiting.
        with self._shares.one((lane, key)), self._slots.one(lane):
            caller = scope[CALLER] = await self._identify(scope, path, key)
            self._authorise(scope, path, lane, caller)
            if caller is None or lane == "public":  # no such route reads a body
                scope[CALLER] = None if caller and caller.conversation else caller
                return await self._app(scope, receive, send)
            with self._memory.reserving(caller.account) as weigh:
                self._rates[lane].spend(caller.account)
                if scope["type"] == "http":
                    receive = await read_body(scope, receive, self._body_limit(path), weigh)
                return await self._app(scope, receive, send)

    async def _identify(self, scope: Scope, path: str, key: str | None) -> Caller | None:
        """This reads the database, which is all that `/health` asks. That route does not wait for a frozen one."""
        with move_on_after(HEALTH_WAIT if path == "/health" else None):
            return await to_thread.run_sync(
                identify, self._database, scope, key, self._local, abandon_on_cancel=True, limiter=self._threads
            )
        raise StorageError(f"the database gave no answer within {HEALTH_WAIT:g} seconds")

    def _body_limit(self, path: str) -> int:
        bulky = _BRIDGE.fullmatch(path) or _UPLOADS.fullmatch(path)
        return self._settings.max_upload if bulky else self._settings.max_body

    def _authorise(self, scope: Scope, path: str, lane: Lane, caller: Caller | None) -> None:
        if caller and caller.hub is None:
            return
        if _METRICS.fullmatch(path):
            if not self._has_metrics_token(scope):
                raise HTTPException(403, "metrics cover every hub: send AKIRA_METRICS_TOKEN as the bearer token")
        elif caller is None and lane != "public":
            raise unauthorized()
        elif caller and caller.conversation and lane != "public" and not _CONFINED.fullmatch(path):
            raise HTTPException(403, BOUND)
        elif _UNGUARDED.match(path):
            raise HTTPException(403, "this route is closed while API keys are required")

    def _has_metrics_token(self, scope: Scope) -> bool:
        token, given = self._settings.metrics_token, bearer(Headers(scope=scope))
        return bool(token and given and hmac.compare_digest(token.get_secret_value().encode(), given.encode()))


def _lane(scope: Scope, path: str) -> Lane:
    """Lanes are counted apart, so that a flood of overheard messages holds up neither replies nor health checks."""
    method = scope.get("method")
    if method == "OPTIONS" or (method in ("GET", "HEAD") and (_PUBLIC.fullmatch(path) or _METRICS.fullmatch(path))):
        return "public"
    return "listen" if _LISTENING.fullmatch(path) else "work"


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
