"""A turn as server-sent events."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict
from typing import Any

from fastapi import Response
from starlette.types import Receive, Scope, Send

from akira.graph.runs import Pieces, run_of
from akira.http.errors import explained, problem
from akira.manager import ChatManager
from akira.state.inputs import Conversation, Message

Events = AsyncGenerator[tuple[str, dict[str, Any]], None]


async def turn_events(chat: ChatManager, who: Conversation, message: Message, instructions: str | None) -> Events:
    pieces = Pieces()
    run: Any = chat.graph.astream(*run_of(who, message, instructions), stream_mode=Pieces.MODES)
    async with aclosing(run):
        async for event in run:
            if piece := pieces.of(event):
                yield "piece", {"text": piece}
    assert pieces.reply is not None, "every run ends in `record` or `settle`"
    yield "reply", asdict(pieces.reply)


class EventStream(Response):
    """Unlike Starlette's StreamingResponse, this holds the status back until the first event.

    And when the client leaves it cancels the turn once, not at every await, so that the turn can clean up.
    """

    media_type = "text/event-stream"

    def __init__(self, events: Events) -> None:
        self._events = events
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
                await _send_event(send, *first)
                async for event in events:
                    await _send_event(send, *event)
            except Exception as error:
                await _send_event(send, "error", problem(explained(error)))
        await send({"type": "http.response.body"})


async def _send_event(send: Send, name: str, data: dict[str, Any]) -> None:
    body = f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()
    await send({"type": "http.response.body", "body": body, "more_body": True})


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
