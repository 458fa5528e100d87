"""Turns a stored voice message or picture into text, with the channel's hooks."""

import asyncio
import inspect
import logging
import threading
from concurrent.futures import Future
from typing import Any

from akira import privacy
from akira.channels.context import Context, may_read_file
from akira.channels.hooks import is_silence
from akira.channels.senders import is_named
from akira.language.content import lines
from akira.nodes.steps import receiving
from akira.privacy import off_record
from akira.state.errors import AkiraError, InputError
from akira.state.inputs import Message, storable
from akira.state.journal import HAS_FILE_TEXT, Entry, Scope
from akira.storage import chats, journal, pending
from akira.storage.pending import Pending
from akira.storage.sql import Tx

LONGEST_TEXT = 16_000
_USUAL_TYPES = {"audio": "audio/ogg", "image": "image/jpeg"}

log = logging.getLogger(__name__)


def read_media(context: Context, scope: Scope, row: Pending) -> None:
    """Give the row's message the text of its file. If that fails, the message stays as media."""
    services = context.services
    with services.db.write(scope.room) as tx:
        entry = journal.by_key(tx, scope, row.message)
        conversation = context.conversation_of(tx, row)
        may_read = entry is not None and may_read_file(context, tx, scope)
    text = _text_in_time(context, entry.kind, row.media or {}) if entry and may_read else ""
    with services.db.read() as tx:
        entry = journal.by_key(tx, scope, row.message)  # its caption may have been edited or removed meanwhile
    changes: dict[str, Any] = {"media": None, "unread": []} if text else {"media": None}
    is_spoken = entry is not None and entry.kind == "audio" and not entry.forwarded
    told = text if entry and entry.kind == "audio" else f"[{text}]"  # a description is not the sender's own words
    is_withheld = is_spoken and off_record.is_asked_in(text)
    if text and entry and not is_withheld and told not in entry.text:  # it is there if a crash followed the edit
        privacy.edit_message(services, conversation, entry.id, lines(entry.text, told), metadata={HAS_FILE_TEXT: True})
    with services.db.write(scope.room) as tx:
        if entry and is_withheld:
            changes |= _withhold(context, tx, scope, row, entry, text)
        if is_spoken and scope.in_group and is_named(scope, text):
            changes["wanted"] = not chats.is_paused(tx, scope.room, services.now())
        pending.change(tx, row, **changes)


def _withhold(context: Context, tx: Tx, scope: Scope, row: Pending, voice: Entry, text: str) -> dict[str, Any]:
    """A voice that asks not to be kept is answered as a typed one is: from memory, under a placeholder of its own."""
    if journal.by_key(tx, scope, voice.key) is None:
        return {}
    redact = context.services.redactor(scope.profile)
    message = receiving.redacted(redact, Message(text=text, name=voice.name, sent_at=voice.sent_at))
    entry = receiving.receive(context.services, tx, scope, row.user_id, message, to_bot=False).entry
    if entry is None:
        return {}
    context.held.keep(row, message)
    return {"message": entry.key, "alone": True, "withheld": True, "holder": context.held.name}


def _text_in_time(context: Context, kind: str, media: dict[str, Any]) -> str:
    """A hook cannot be interrupted, so it runs on a thread that is abandoned if it takes too long."""
    result: Future[str] = Future()

    def work() -> None:
        try:
            result.set_result(_text(context, kind, media))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, name="akira-media", daemon=True).start()
    try:
        return result.result(context.settings.media_seconds)
    except Exception as error:
        # Only our own errors are known to hold no token and no user's text.
        reason = error if isinstance(error, AkiraError) else type(error).__name__
        log.warning("%s: some %s was kept without its text: %s", context.channel.name, kind, reason)
        return ""


def _text(context: Context, kind: str, media: dict[str, Any]) -> str:
    limit = context.settings.media_bytes
    if (media.get("size") or 0) > limit or len(data := context.channel.download(media)) > limit:
        raise InputError(f"the file is over the limit of {limit:,} bytes")
    text = context.channel.hooks[kind](data, (media.get("type") or _USUAL_TYPES[kind]).partition(";")[0].strip())
    if inspect.iscoroutine(text):
        text = asyncio.run(text)
    if not isinstance(text, str):
        raise InputError(f"the hook must return text, not {type(text).__name__}")
    text = " ".join(text[:LONGEST_TEXT].split())
    return "" if kind == "audio" and is_silence(text) else str(storable(text))
