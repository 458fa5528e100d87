"""`/akira`, `/escutar` and `/reset`."""

from asyncio import to_thread
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException

from akira.graph.engine import Engine
from akira.http.bridge import reading
from akira.http.bridge.reading import BridgeMessage
from akira.http.dependencies import AppEngine, Chat, Hub, Listen, Service
from akira.nodes.steps import receiving
from akira.state.errors import InputError
from akira.state.inputs import Conversation, Message
from akira.state.settings import UNVERIFIED
from akira.storage import directory

router = APIRouter(tags=["bridge"])


@dataclass(frozen=True, slots=True)
class BridgeReply:
    """An empty `resposta` means that there is nothing to send."""

    resposta: str
    is_reply: bool
    quoted_author: str
    context_hint: str


@dataclass(frozen=True, slots=True)
class Done:
    status: str = "ok"


@router.post("/akira")
async def bridge_answer(
    chat: Chat, engine: AppEngine, listen: Listen, service: Service, hub: Hub, body: BridgeMessage
) -> BridgeReply:
    """Remember the message and answer it. One that is older than `AKIRA_BRIDGE_MAX_AGE` is only remembered.

    A memory command is carried out however old it is.
    """
    if not reading.is_talk(body):
        return BridgeReply("", False, "", "")
    now, who = engine.main.now(), reading.conversation(body, hub)
    message = reading.message(body, who, now)
    is_old = message.sent_at and 0 < service.bridge_max_age < (now - message.sent_at).total_seconds()
    if is_old and not await to_thread(receiving.is_command, engine.services(hub), who, message):
        await _overhear(chat, engine, listen, body, who, message)
        return BridgeReply("", message.quote is not None, "", "")
    await _link(chat, engine, body, who, only_if_known=True)
    reply = await chat.aprocess_message(who, message)
    await _link(chat, engine, body, who, only_if_known=reply.replayed)
    hint = reply.context_hint or (body.reply_metadata and body.reply_metadata.context_hint) or ""
    return BridgeReply(reply.text, reply.is_reply, reply.quoted_author, hint)


@router.post("/escutar")
async def bridge_listen(chat: Chat, engine: AppEngine, listen: Listen, hub: Hub, body: BridgeMessage) -> Done:
    """Remember the message without replying."""
    if reading.is_talk(body):
        who = reading.conversation(body, hub)
        await _overhear(chat, engine, listen, body, who, reading.message(body, who, engine.main.now()))
    return Done()


@router.post("/reset")
async def bridge_reset(chat: Chat, engine: AppEngine, service: Service, hub: Hub, body: BridgeMessage) -> Done:
    """Remove the sender's messages and summary in this room, and keep their facts."""
    if body.tipo_conversa is None and not service.bridge_bare_reset:
        raise InputError("tipo_conversa: is required, or a reset asked for in a group would clear a private chat")
    who = reading.conversation(body, hub)
    if who.user.startswith(UNVERIFIED):
        raise HTTPException(403, "a display name does not prove whose conversation this is: send grupo_id and numero")
    await _link(chat, engine, body, who, only_if_known=True)
    await chat.aclear_session_history(who)
    return Done()


async def _overhear(
    chat: Chat, engine: Engine, listen: Listen, body: BridgeMessage, who: Conversation, message: Message
) -> None:
    stored = await listen(who, message)
    await _link(chat, engine, body, who, only_if_known=stored is None)


async def _link(chat: Chat, engine: Engine, body: BridgeMessage, who: Conversation, *, only_if_known: bool) -> None:
    """Make one person of a sender who came with both a LID and a phone number.

    An id that is new waits until the message is stored, or a redelivery would bring back an erased person's ids.
    """

    def link(other: str) -> None:
        with engine.services(who.hub).db.read() as tx:
            person, others = (directory.find_person(tx, who.hub, each) for each in (who.user, other))
        if person != others and (others is not None or not only_if_known):
            chat.link_user(other, who.user, hub=who.hub)

    if other := reading.other_id(body, who):
        await to_thread(link, other)
