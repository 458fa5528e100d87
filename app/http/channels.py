"""`/channels/NAME`: the platforms' webhooks. A platform's signature stands in place of an API key."""

import json
import logging
from collections.abc import Sequence

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import Counter
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from akira.channels.bot import Bot
from akira.channels.channel import Channel
from akira.channels.client import PlatformError
from akira.channels.configured import configured
from akira.http.errors import RETRY_SOON, error_response
from akira.http.gate import Capacity, read_body
from akira.state.errors import InputError
from akira.state.settings import ServiceSettings, Settings

STORING_THREADS = 4
"""For each channel. SQLite has one writer, so more would only queue there."""
BODIES_AT_ONCE = 32
"""The bodies under way for one channel may weigh as much as this many of the largest."""

log = logging.getLogger(__name__)


def webhook_channels(settings: Settings, channels: Sequence[Channel] | None) -> list[Channel]:
    """Those given or, for None, those that are set up. A Telegram bot without a secret may be polled."""
    if channels is None:
        found = configured(settings)
        for channel in (each for each in found if not each.takes_webhooks):
            log.warning("/channels/%s is not served: set AKIRA_TELEGRAM_SECRET, or run `akira telegram`", channel.name)
        return [channel for channel in found if channel.takes_webhooks]
    for channel in channels:
        if isinstance(channel, Channel) and not channel.takes_webhooks:
            raise InputError(f"{channel.name}: a webhook needs a `secret`")
    return list(channels)


class Webhooks:
    def __init__(self, app: ASGIApp, bots: Sequence[Bot], settings: ServiceSettings, responses: Counter) -> None:
        self._app = app
        self._routes = {
            f"/channels/{each.channel.name}": [bot for bot in bots if bot.channel.name == each.channel.name]
            for each in bots
        }
        self._threads = {route: CapacityLimiter(STORING_THREADS) for route in self._routes}
        self._max_body = settings.max_body
        self._responses = responses
        self._slots = Capacity(settings.max_requests, 503, "the server is overloaded")
        self._memory = Capacity(BODIES_AT_ONCE * settings.max_body, 503, "the server is overloaded")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if scope["type"] != "http" or path not in self._routes:
            return await self._app(scope, receive, send)
        try:
            response = await self._respond(path, Request(scope, receive))
        except ClientDisconnect:
            return None
        except Exception as error:
            response = error_response(error)
        scope["query_string"] = b""  # a handshake's token is there, and the access log is written from this
        self._responses.labels(response.status_code).inc()
        return await response(scope, receive, send)

    async def _respond(self, route: str, request: Request) -> Response:
        """Several hubs may share a route, each with its own secret. An event reaches only one whose secret it has."""
        bots = self._routes[route]
        if request.method == "GET":
            challenges = (bot.channel.handshake(request.query_params) for bot in bots)
            if (challenge := next((each for each in challenges if each is not None), None)) is None:
                raise HTTPException(403, "the handshake is not this channel's")
            return PlainTextResponse(challenge, headers={"X-Content-Type-Options": "nosniff"})
        if request.method != "POST":
            raise HTTPException(405, "a webhook is a POST", {"Allow": "GET, POST"})
        unsigned = HTTPException(401, "the webhook's secret or signature is missing or wrong")
        if not any(bot.channel.signs_body or bot.channel.verify(request.headers, b"") for bot in bots):
            raise unsigned
        with self._memory.reserving(route) as weigh:
            receive = await read_body(request.scope, request.receive, self._max_body, weigh)
            body = (await receive())["body"]
            if not (meant := [bot for bot in bots if bot.channel.verify(request.headers, body)]):
                raise unsigned
            with self._slots.one(route):
                await to_thread.run_sync(_store, meant, body, limiter=self._threads[route])
        return JSONResponse({"status": "ok"})


def _store(bots: Sequence[Bot], body: bytes) -> None:
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        raise HTTPException(400, "the body is not valid JSON") from None
    try:
        for bot in bots:
            bot.take(payload, [account for each in bots for account in each.channel.accounts])
    except InputError as error:
        raise HTTPException(400, str(error)) from None
    except PlatformError as error:
        raise HTTPException(503, str(error), RETRY_SOON) from None
