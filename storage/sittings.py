"""The journal query behind `facts.own_words`: what one person wrote in a stretch of time."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, select

from akira.storage.sql import Tx
from akira.storage.tables.journal import messages

_message = messages.c
_WRITTEN = (
    select(_message.key, _message.sent_at, _message.text)
    .where(_message.room == bindparam("room"), _message.person == bindparam("person"))
    .where(_message.sent_at >= bindparam("start"), _message.sent_at <= bindparam("end"))
    .where(_message.role == "user", ~_message.forwarded, _message.origin != "command")
    .order_by(_message.sent_at.desc(), _message.position.desc())
    .limit(bindparam("limit"))
)


class Written(NamedTuple):
    key: int
    sent_at: datetime
    text: str


def written(tx: Tx, room: int, person: int, start: datetime, end: datetime, limit: int) -> list[Written]:
    """The latest messages that the person typed between two moments, newest first."""
    rows = tx.execute(_WRITTEN, {"room": room, "person": person, "start": start, "end": end, "limit": limit})
    return [Written(*row) for row in rows]
