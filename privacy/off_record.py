"""A message that is answered and never written ("não guardes isto"). The journal keeps only that there was one."""

from dataclasses import replace
from datetime import datetime

from akira.privacy.masking import BLANK
from akira.privacy.wordings import off_record_request
from akira.state.inputs import Message
from akira.state.journal import Draft, Scope
from akira.storage import tombstones
from akira.storage.sql import Tx, mark

KIND = "off_record"
"""The kind of a placeholder. A caller may also give it to a message, to keep that off the record whatever it says."""
PERIOD = 600
"""Seconds. A request that covers the next message holds for the rest of its period and for the one after."""


def is_asked(message: Message | Draft) -> bool:
    """Whether it asks not to be kept. A forwarded request is somebody else's."""
    return message.kind == KIND or (not message.forwarded and is_asked_in(message.text))


def is_asked_in(text: str) -> bool:
    return off_record_request(text) == "this"


def covers_next(message: Draft) -> bool:
    """Whether it is nothing but a request, for what its sender is about to say."""
    return not message.forwarded and not message.quote and off_record_request(message.text) == "next"


def next_mark(tx: Tx, person: int, now: datetime, periods_later: int = 0) -> bytes:
    """Among the room's tombstones, it says that this person's next message is off the record."""
    return mark(tx, "off the record", person, int(now.timestamp()) // PERIOD + periods_later)


def is_covered(tx: Tx, scope: Scope, now: datetime) -> bool:
    """Whether the person has asked for their next message to be off the record."""
    return bool(tombstones.among(tx, scope.room, [next_mark(tx, scope.person, now)]))


def note_cover(tx: Tx, room: int, message: Draft, now: datetime, *, was_covered: bool) -> None:
    """Use up the request that covered this message, and keep the one that it makes."""
    if was_covered or covers_next(message):
        marks = [next_mark(tx, message.person, now, later) for later in (0, 1)]
        (tombstones.add if covers_next(message) else tombstones.remove)(tx, room, marks)


def placeholder(draft: Draft) -> Draft:
    """It keeps the id, so that a redelivery and a quote find it. As with a command, nothing is derived from it."""
    quote = {"message_id": draft.quote["message_id"]} if draft.quote and "message_id" in draft.quote else None
    return replace(draft, text=BLANK, kind=KIND, origin="command", metadata={}, quote=quote)


def is_placeholder(message: Draft) -> bool:
    return message.kind == KIND
