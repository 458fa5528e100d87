"""What an import asks of a room: which of its lines are there already."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, select, update

from akira.state.journal import Origin, Role
from akira.storage.sql import Tx, among, insert_missing
from akira.storage.tables.journal import message_ids, messages, tombstones


class Stored(NamedTuple):
    """As much of a message as tells it from another."""

    key: int
    id: str
    fingerprint: int
    occurrence: int
    sent_at: datetime
    origin: Origin
    role: Role
    person: int
    name: str | None
    text: str


_column = messages.c
_STORED = select(*(_column[name] for name in Stored._fields))
_IN_ROOM = _STORED.where(_column.room == bindparam("room"))
_BETWEEN = _IN_ROOM.where(_column.sent_at >= bindparam("start"), _column.sent_at < bindparam("end"))
_ANY_BETWEEN = _BETWEEN.limit(1)
_ANY_LIVE_BETWEEN = _ANY_BETWEEN.where(_column.origin != "import")
_WITH_PRINTS = _IN_ROOM.where(among(_column.fingerprint, "prints"))
_WITH_IDS = (
    _STORED.add_columns(message_ids.c.id)
    .join(message_ids, message_ids.c.message == _column.key)
    .where(message_ids.c.room == bindparam("room"), message_ids.c.id.in_(bindparam("ids", expanding=True)))
)
_ANY_TOMBSTONE = select(tombstones.c.room).where(tombstones.c.room == bindparam("room")).limit(1)
_TIE = update(messages).where(_column.room == bindparam("in_room"), _column.key == bindparam("of_key"))


class Tie(NamedTuple):
    """The keys that a message refers to."""

    of_key: int
    quoted: int | None
    answers: int | None
    parent: int | None


def any_between(tx: Tx, room: int, start: datetime, end: datetime, *, live: bool = False) -> bool:
    statement = _ANY_LIVE_BETWEEN if live else _ANY_BETWEEN
    return tx.execute(statement, {"room": room, "start": start, "end": end}).first() is not None


def between(tx: Tx, room: int, start: datetime, end: datetime) -> list[Stored]:
    return [Stored(*row) for row in tx.execute(_BETWEEN, {"room": room, "start": start, "end": end})]


def with_prints(tx: Tx, room: int, prints: Collection[int]) -> list[Stored]:
    return [Stored(*row) for row in tx.execute(_WITH_PRINTS, {"room": room, "prints": list(prints)})] if prints else []


def with_ids(tx: Tx, room: int, ids: Collection[str]) -> dict[str, Stored]:
    rows = tx.execute(_WITH_IDS, {"room": room, "ids": list(ids)}) if ids else ()
    return {row[-1]: Stored(*row[:-1]) for row in rows}


def has_tombstones(tx: Tx, room: int) -> bool:
    return tx.scalar(_ANY_TOMBSTONE, {"room": room}) is not None


def add_ids(tx: Tx, room: int, keys: Mapping[str, int]) -> None:
    if keys:
        tx.execute(insert_missing(tx, message_ids), [{"room": room, "id": id_, "message": keys[id_]} for id_ in keys])


def tie(tx: Tx, room: int, ties: Sequence[Tie]) -> None:
    if ties:
        tx.execute(_TIE, [{"in_room": room, **each._asdict()} for each in ties])
