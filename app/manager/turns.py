"""Talking: whole turns, half turns and listening."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableConfig

from akira.graph.door import Graph
from akira.manager.front import Front, twin
from akira.memory.turn import halves, receiving
from akira.state.checks import check_conversation, check_id, check_message, check_text, checked
from akira.state.inputs import Conversation, Id, Message, Text
from akira.state.messages import from_ai, to_human
from akira.state.results import Prepared, Reply


class Turns(Front):
    graph: Graph

    def process_message(
        self, conversation: Conversation, message: Message | str, *, instructions: str | None = None
    ) -> Reply:
        """Remember the message and answer it. `instructions` go to the model for this turn only."""
        return from_ai(self.graph.invoke(*run_of(conversation, message, instructions))["messages"][-1])

    async def aprocess_message(
        self, conversation: Conversation, message: Message | str, *, instructions: str | None = None
    ) -> Reply:
        """The async twin of `process_message`."""
        return from_ai((await self.graph.ainvoke(*run_of(conversation, message, instructions)))["messages"][-1])

    def stream_message(
        self, conversation: Conversation, message: Message | str, *, instructions: str | None = None
    ) -> Iterator[str]:
        """The reply's text in pieces, unredacted. It is stored once it is whole."""
        pieces = Pieces()
        events = self.graph.stream(*run_of(conversation, message, instructions), stream_mode=Pieces.MODES)
        return (piece for event in events if (piece := pieces.of(event)))

    async def astream_message(
        self, conversation: Conversation, message: Message | str, *, instructions: str | None = None
    ) -> AsyncIterator[str]:
        """The async twin of `stream_message`."""
        pieces = Pieces()
        events: Any = self.graph.astream(*run_of(conversation, message, instructions), stream_mode=Pieces.MODES)
        async with aclosing(events):
            async for event in events:
                if piece := pieces.of(event):
                    yield piece

    def prepare(
        self, conversation: Conversation, message: Message | str, *, instructions: str | None = None
    ) -> Prepared:
        """The first half of a turn: remember the message, and give the context for a model of your own."""
        instructions = checked("instructions", Text | None, instructions)
        return halves.prepare(self._core_of(conversation), conversation, check_message(message), instructions)

    def record_reply(
        self, conversation: Conversation, text: str, *, id: str | None = None, reply_to: str | None = None
    ) -> Reply:
        """The second half: remember what your agent, or a human, answered."""
        given = check_text("text", text), checked("id", Id | None, id), checked("reply_to", Id | None, reply_to)
        with self._writing(conversation) as (core, tx, scope):
            return halves.record_reply(core, tx, scope, *given)

    def listen(self, conversation: Conversation, message: Message | str) -> str | None:
        """Remember a message without replying. Returns its id, or None if it was deleted before it came."""
        message = receiving.redacted(self._core_of(conversation), check_message(message))
        with self._writing(conversation) as (core, tx, scope):
            return message.id if receiving.overhear(core, tx, scope, conversation.user, message) else None

    def mark_sent(self, conversation: Conversation, message_id: str, external_id: str) -> None:
        """Tie a reply to the id that the platform gave it, so that a quote of that id finds it."""
        ids = check_id("message_id", message_id), check_id("external_id", external_id)
        with self._writing(conversation) as (_, tx, scope):
            halves.mark_sent(tx, scope, *ids)

    aprepare = twin(prepare)
    arecord_reply = twin(record_reply)
    alisten = twin(listen)
    amark_sent = twin(mark_sent)


def run_of(conversation: Conversation, message: Message | str, instructions: str | None) -> tuple[Any, RunnableConfig]:
    """The graph's input and config for one turn."""
    message = check_message(message)
    identity = check_conversation(conversation).model_dump()
    given = {**identity, "messages": [to_human(message)], "quote": message.quote, "instructions": instructions}
    return given, {"configurable": {"thread_id": conversation.id}}


class Pieces:
    """Picks the reply's text out of a run's events: the model's tokens, or the whole reply if none came."""

    MODES = ["messages", "updates"]  # noqa: RUF012 (LangGraph tags events with their mode only for a list)

    def __init__(self) -> None:
        self.reply: Reply | None = None
        """Set once the turn is recorded."""
        self._streamed = False

    def of(self, event: tuple[str, Any]) -> str:
        match event:
            case "messages", (AIMessageChunk() as chunk, {"langgraph_node": "generate"}):
                self._streamed = self._streamed or bool(chunk.text)
                return str(chunk.text)
            case "updates", {"tools": _} if self._streamed:
                self._streamed = False
                return "\n"
            case "updates", {"record": update} | {"settle": update}:
                self.reply = from_ai(update["messages"][-1])
                return "" if self._streamed else self.reply.text
        return ""
