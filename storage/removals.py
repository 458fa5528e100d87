"""A room's recent removals, by which text that repeats them is recognised later."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import blake2s
from struct import Struct
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update

from akira.storage.sql import Tx, mark
from akira.storage.tables.erasure import removals

HASH_SIZE = 6
_RECORD = Struct(f">{HASH_SIZE}sI")


class Removal(NamedTuple):
    made_at: datetime
    position: int
    """The room's last position at that time. A reply to a message up to here may have been written before it."""
    first: int
    """No message before this position can repeat what went."""
    unread: int
    """Messages from `first` up to this position have not been searched for it yet. It is 0 once all have."""
    clues: bytes
    """See `Hashed`."""


class Hashed:
    """A position for each of some strings, under keyed hashes: it can look one up, and cannot list them."""

    def __init__(self, tx: Tx, room: int, stored: Iterable[Removal] = ()) -> None:
        self._key = mark(tx, "clues", room)
        records = (record for each in stored for record in _RECORD.iter_unpack(each.clues))
        self._positions: dict[bytes, int] = dict(sorted(records, reverse=True))  # the lowest is kept

    def __contains__(self, clue: object) -> bool:
        return self._hash(str(clue)) in self._positions

    def __getitem__(self, clue: str) -> int:
        return self._positions[self._hash(clue)]

    def packed(self, clues: Mapping[str, int]) -> bytes:
        return b"".join(sorted(_RECORD.pack(self._hash(clue), position) for clue, position in clues.items()))

    def _hash(self, clue: str) -> bytes:
        return blake2s(clue.encode(), key=self._key, digest_size=HASH_SIZE).digest()


_column = removals.c
_IN_ROOM = select(_column.key, *(_column[name] for name in Removal._fields)).where(_column.room == bindparam("room"))
_SINCE = _IN_ROOM.where(_column.position >= bindparam("position"))
_UNFINISHED = _IN_ROOM.where(_column.unread > 0)
_ANY_UNFINISHED = select(_column.key).where(_column.room == bindparam("room"), _column.unread > 0).limit(1)


def add(tx: Tx, room: int, removal: Removal) -> None:
    tx.execute(insert(removals), {"room": room, **removal._asdict()})


def since(tx: Tx, room: int, position: int) -> list[Removal]:
    """Those made after the message at this position had arrived."""
    return [Removal(*row[1:]) for row in tx.execute(_SINCE, {"room": room, "position": position})]


def unfinished(tx: Tx, room: int) -> dict[int, Removal]:
    return {row[0]: Removal(*row[1:]) for row in tx.execute(_UNFINISHED, {"room": room})}


def any_unfinished(tx: Tx, room: int) -> bool:
    return tx.scalar(_ANY_UNFINISHED, {"room": room}) is not None


def set_unread(tx: Tx, key: int, position: int) -> None:
    tx.execute(update(removals).where(_column.key == key).values(unread=position))


def expire(tx: Tx, room: int, before: datetime) -> datetime | None:
    """Drop the finished ones made until then. Returns when the oldest that is left was made."""
    tx.execute(delete(removals).where(_column.room == room, _column.made_at <= before, _column.unread == 0))
    oldest: datetime | None = tx.scalar(select(func.min(_column.made_at)).where(_column.room == room))
    return oldest
