"""The inspector's queries: a hub's rooms and people, and a room's messages from any point in time."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, func, select, true, tuple_

from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import journal
from akira.storage.sql import Tx
from akira.storage.tables.directory import aliases, conversations, rooms
from akira.storage.tables.journal import messages


class Speaker(NamedTuple):
    """One person in one room."""

    person: int
    user: str
    name: str | None
    group: str | None
    last_at: datetime


class Room(NamedTuple):
    """`user` and `name` are those of a private room's person."""

    group: str | None
    user: str
    name: str | None
    members: int
    last_at: datetime


class Said(NamedTuple):
    """What a search needs of a message. It reads thousands, and whole entries are slow."""

    key: int
    id: str
    room: int
    person: int
    role: str
    name: str | None
    text: str
    sent_at: datetime


_message, _conversation = messages.c, conversations.c
_IN_HUB = conversations.join(rooms, (rooms.c.key == _conversation.room) & (rooms.c.hub == bindparam("hub")))
_LAST_AT = func.max(_conversation.last_at)
_SPEAKERS = (
    select(_conversation.person, _conversation.user_id, _conversation.name, rooms.c.group_id, _conversation.last_at)
    .select_from(_IN_HUB)
    .order_by(_conversation.last_at.desc(), _conversation.room, _conversation.person)
)
_ROOMS = (
    select(rooms.c.group_id, func.min(_conversation.user_id), func.min(_conversation.name), func.count(), _LAST_AT)
    .select_from(_IN_HUB)
    .group_by(rooms.c.key, rooms.c.group_id)
    .order_by(_LAST_AT.desc(), rooms.c.key)
)
_SAID = select(*(_message[name] for name in Said._fields))
_PLACE = tuple_(_message.sent_at, _message.position)
_GIVEN_PLACE = tuple_(bindparam("sent_at", type_=_message.sent_at.type), bindparam("position"))
_LATER = journal.Query(
    journal.ENTRIES.where(_PLACE > _GIVEN_PLACE)
    .order_by(_message.sent_at, _message.position)
    .limit(bindparam("limit")),
    by_time=True,
)


def rooms_of(tx: Tx, hub: str, limit: int, offset: int) -> list[Room]:
    """The most recently active first."""
    return [Room(*row) for row in tx.execute(_ROOMS.limit(limit).offset(offset), {"hub": hub})]


def speakers(tx: Tx, hub: str, **narrowing: int) -> list[Speaker]:
    """The most recently active first. `room` or `person` narrows them."""
    query = _SPEAKERS.where(*(_conversation[name] == key for name, key in narrowing.items()))
    return [Speaker(*row) for row in tx.execute(query, {"hub": hub})]


def user_ids(tx: Tx, hub: str) -> Iterator[tuple[int, str]]:
    """Every id of every person, linked ones included."""
    query = select(aliases.c.person, aliases.c.alias).join(rooms, rooms.c.key == aliases.c.room)
    rows = tx.execute(query.where(rooms.c.hub == hub, aliases.c.person.is_not(None), aliases.c.alias.is_not(None)))
    return ((person, alias) for person, alias in rows)


def later(tx: Tx, scope: Scope, limit: int, sent_at: datetime, position: int = 0) -> list[Entry]:
    """The messages that follow a place in the room, oldest first. With no position, those from that time on."""
    return _LATER(tx, scope, limit=limit, sent_at=sent_at, position=position)


def texts(tx: Tx, scope: Scope, limit: int, before: Entry | None) -> list[Said]:
    """Newest first."""
    query = _SAID.where(
        _message.room == scope.room,
        true() if scope.member == WHOLE_ROOM else _message.person == scope.member,
        true() if before is None else _PLACE < _GIVEN_PLACE,
    )
    place = {"sent_at": before.sent_at, "position": before.position} if before else {}
    newest = query.order_by(_message.sent_at.desc(), _message.position.desc()).limit(limit)
    return [Said(*row) for row in tx.execute(newest, place)]


def texts_of_hub(
    tx: Tx, hub: str, limit: int, span: tuple[datetime, datetime] | None, before: int | None
) -> list[Said]:
    """The last to be stored first. `before` is a key."""
    query = _SAID.where(
        _message.room.in_(select(rooms.c.key).where(rooms.c.hub == hub)),
        true() if span is None else (_message.sent_at >= span[0]) & (_message.sent_at < span[1]),
        true() if before is None else _message.key < before,
    )
    return [Said(*row) for row in tx.execute(query.order_by(_message.key.desc()).limit(limit))]


def answered(tx: Tx, keys: Collection[int]) -> set[int]:
    """Those of the messages that have a reply."""
    return set(tx.scalars(select(_message.answers).where(_message.answers.in_(keys))))
