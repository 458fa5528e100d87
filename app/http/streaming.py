"""A turn as server-sent events."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import asdict
from typing import Any

from fastapi import Response
from langchain_core.runnables import RunnableConfig
from starlette.types import Receive, Scope, Send

from akira.graph.runs import Pieces, run_of
from akira.http.errors import explained, problem
from akira.manager import ChatManager
from akira.state.inputs import Conversation, Message
from akira.state.results import Reply

Turn = AsyncGenerator[str | Reply, None]
"""The pieces of a reply's text, and then the reply."""
Events = AsyncGenerator[str, None]


async def streamed_turn(chat: ChatManager, given: Any, config: RunnableConfig, context: Any = None) -> Turn:
    pieces = Pieces()
    run: Any = chat.graph.astream(given, config, stream_mode=Pieces.MODES, context=context)
    async with aclosing(run):
        async for event in run:
            if piece := pieces.of(event):
                yield piece
    assert pieces.reply is not None, "every run that answers ends in `record` or `settle`"
    yield pieces.reply


async def turn_events(chat: ChatManager, who: Conversation, message: Message, instructions: str | None) -> Events:
    async with aclosing(streamed_turn(chat, *run_of(who, message, instructions))) as turn:
        async for step in turn:
            yield _event("piece", {"text": step}) if isinstance(step, str) else _event("reply", asdict(step))


def _error_event(error: Exception) -> str:
    return _event("error", problem(explained(error)))


def _event(name: str, data: dict[str, Any]) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


class EventStream(Response):
    """Unlike Starlette's StreamingResponse, this holds the status back until the first event.

    And when the client leaves it cancels the turn once, not at every await, so that the turn can clean up.
    """

    media_type = "text/event-stream"

    def __init__(self, events: Events, error_event: Callable[[Exception], str] = _error_event) -> None:
        self._events, self._error_event = events, error_event
        self.status_code, self.background = 200, None
        self.init_headers({"Cache-Control": "no-store", "X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        relay, departure = asyncio.create_task(self._relay(send)), asyncio.create_task(_departure(receive))
        try:
            await asyncio.wait([relay, departure], return_when=asyncio.FIRST_COMPLETED)
        finally:
            relay.cancel()
            departure.cancel()
            await asyncio.wait([relay, departure])
        if not relay.cancelled():
            relay.result()

    async def _relay(self, send: Send) -> None:
        async with aclosing(self._events) as events:
            first = await anext(events)
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            try:
                await _send_event(send, first)
                async for event in events:
                    await _send_event(send, event)
            except Exception as error:
                await _send_event(send, self._error_event(error))
        await send({"type": "http.response.body"})


async def _send_event(send: Send, event: str) -> None:
    await send({"type": "http.response.body", "body": event.encode(), "more_body": True})


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
