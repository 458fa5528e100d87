"""`/akira`, `/escutar` and `/reset`."""

from dataclasses import dataclass

from fastapi import APIRouter, HTTPException

from akira.http.bridge import reading
from akira.http.bridge.payload import BridgeMessage
from akira.http.dependencies import Chat, Hub, Listen, Service
from akira.state.errors import InputError
from akira.state.service import UNVERIFIED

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
async def bridge_answer(chat: Chat, listen: Listen, service: Service, hub: Hub, body: BridgeMessage) -> BridgeReply:
    """Remember the message and answer it. One that is older than `AKIRA_BRIDGE_MAX_AGE` is only remembered."""
    now, who = chat.graph.engine.main.now(), reading.conversation(body, hub)
    message = reading.message(body, who, now)
    if message.sent_at and 0 < service.bridge_max_age < (now - message.sent_at).total_seconds():
        await listen(who, message)
        return BridgeReply("", message.quote is not None, "", "")
    reply = await chat.aprocess_message(who, message)
    hint = reply.context_hint or (body.reply_metadata and body.reply_metadata.context_hint) or ""
    return BridgeReply(reply.text, reply.is_reply, reply.quoted_author, hint)


@router.post("/escutar")
async def bridge_listen(chat: Chat, listen: Listen, hub: Hub, body: BridgeMessage) -> Done:
    """Remember the message without replying."""
    who = reading.conversation(body, hub)
    await listen(who, reading.message(body, who, chat.graph.engine.main.now()))
    return Done()


@router.post("/reset")
def bridge_reset(chat: Chat, service: Service, hub: Hub, body: BridgeMessage) -> Done:
    """Remove the sender's messages and summary in this room, and keep their facts."""
    if body.tipo_conversa is None and not service.bridge_bare_reset:
        raise InputError("tipo_conversa: is required, or a reset asked for in a group would clear a private chat")
    who = reading.conversation(body, hub)
    if who.user.startswith(UNVERIFIED):
        raise HTTPException(403, "a display name does not prove whose conversation this is: send grupo_id and numero")
    chat.clear_session_history(who)
    return Done()
