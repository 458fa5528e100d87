"""Talking: whole turns, half turns and listening."""

from dataclasses import dataclass

from fastapi import APIRouter, Response
from langchain_core.messages import convert_to_openai_messages

from akira.http.dependencies import Chat, Listen, Who
from akira.http.streaming import EventStream, turn_events
from akira.state import results
from akira.state.inputs import Id, Input, Message, Text
from akira.state.results import Recalled, Reply

router = APIRouter(tags=["turns"])


class Asking(Message):
    """A message, with `instructions` that go to the model for this turn only."""

    instructions: Text | None = None

    @property
    def message(self) -> Message:
        return Message(**{name: getattr(self, name) for name in Message.model_fields})


class OwnReply(Input):
    text: Text
    id: Id | None = None
    reply_to: Id | None = None


class Sent(Input):
    message_id: Id
    external_id: Id


@dataclass(frozen=True, slots=True)
class Heard:
    message_id: str | None
    """Null if the message was deleted before it came."""


@dataclass(frozen=True, slots=True)
class PromptMessage:
    role: str
    content: str


@dataclass(frozen=True, slots=True)
class Prepared:
    """The context for a model of your own. Where `reply` is set, send that and call no model."""

    message_id: str
    messages: list[PromptMessage]
    notes: str
    recalled: list[Recalled]
    reply: Reply | None


@router.post("/messages")
async def process_message(chat: Chat, who: Who, body: Asking) -> Reply:
    """Remember the message and answer it. Sent again under its `id`, it gets the same answer."""
    return await chat.aprocess_message(who, body.message, instructions=body.instructions)


@router.post("/messages/stream", response_class=Response, responses={200: {"content": {EventStream.media_type: {}}}})
async def stream_message(chat: Chat, who: Who, body: Asking) -> EventStream:
    """The same as server-sent events: each `piece` of the text, and then the whole `reply` or an `error`."""
    return EventStream(turn_events(chat, who, body.message, body.instructions))


@router.post("/listen")
async def listen(overhear: Listen, who: Who, body: Message) -> Heard:
    """Remember a message without replying."""
    return Heard(await overhear(who, body))


@router.post("/prepare")
def prepare(chat: Chat, who: Who, body: Asking) -> Prepared:
    """The first half of a turn: remember the message, and give the context for a model of your own."""
    return _as_json(chat.prepare(who, body.message, instructions=body.instructions))


@router.post("/preview")
def preview(chat: Chat, who: Who, body: Asking) -> Prepared:
    """What `/prepare` would give for this message. It stores nothing."""
    return _as_json(chat.preview(who, body.message, instructions=body.instructions))


@router.post("/replies")
def record_reply(chat: Chat, who: Who, body: OwnReply) -> Reply:
    """The second half: remember what your agent, or a human, answered."""
    return chat.record_reply(who, body.text, id=body.id, reply_to=body.reply_to)


@router.post("/replies/sent", status_code=204)
def mark_sent(chat: Chat, who: Who, body: Sent) -> None:
    """Tie a reply to the id that the platform gave it, so that a quote of that id finds it."""
    chat.mark_sent(who, body.message_id, body.external_id)


def _as_json(half: results.Prepared) -> Prepared:
    messages = [PromptMessage(each["role"], each["content"]) for each in convert_to_openai_messages(half.messages)]
    return Prepared(half.message_id, messages, half.notes, half.recalled, half.reply)
