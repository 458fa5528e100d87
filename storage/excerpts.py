"""Parts of messages, for readers of hundreds at a time, to whom whole entries would be slow."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage.sql import Tx, among, unindexed
from akira.storage.tables.journal import messages


class Excerpt(NamedTuple):
    key: int
    position: int
    id: str
    person: int
    speaker: str | None
    """The sender's display name, or else their id. None for the bot."""
    text: str
    sent_at: datetime
    forwarded: bool
    quoted: int | None
    kind: str


_message = messages.c
_SPEAKER = func.coalesce(_message.name, _message.author)
_BY_KEYS = select(
    *(_SPEAKER.label(name) if name == "speaker" else _message[name] for name in Excerpt._fields), _message.role
).where(among(_message.key, "keys"), unindexed(_message.room) == bindparam("room"))


def by_keys(tx: Tx, scope: Scope, keys: Collection[int]) -> dict[int, Excerpt]:
    """Those that the scope may read."""
    found = {}
    for *values, role in tx.execute(_BY_KEYS, {"room": scope.room, "keys": keys}).all() if keys else ():
        excerpt = Excerpt(*values)
        found[excerpt.key] = excerpt if role == "user" else excerpt._replace(speaker=None)
    if scope.member == WHOLE_ROOM:
        return found
    return {key: excerpt for key, excerpt in found.items() if excerpt.person == scope.member}


_written = messages.c
_WRITTEN = (
    select(_written.key, _written.sent_at, _written.text)
    .where(_written.room == bindparam("room"), _written.person == bindparam("person"))
    .where(_written.sent_at >= bindparam("start"), _written.sent_at <= bindparam("end"))
    .where(_written.role == "user", ~_written.forwarded, _written.origin != "command")
    .order_by(_written.sent_at.desc(), _written.position.desc())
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
