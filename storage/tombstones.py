"""What keeps removed text out: tombstones, recent removals, and edits that arrived before their message."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from hashlib import blake2s
from struct import Struct
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update

from akira.state.journal import Draft, Scope
from akira.storage.sql import Tx, batches, insert_missing, mark, upsert
from akira.storage.tables.journal import cutoffs, early_edits, removals, tombstones

ZONE_STEP = 15
"""Time zones differ by a multiple of this many minutes,"""
ZONE_SPAN = 26 * 60
"""and by at most this many."""

_AMONG = select(tombstones.c.mark).where(
    tombstones.c.room == bindparam("room"), tombstones.c.mark.in_(bindparam("marks", expanding=True))
)
_CUTOFFS = select(cutoffs).where(cutoffs.c.mark.in_(bindparam("marks", expanding=True)))


def of_id(tx: Tx, message_id: str) -> bytes:
    return mark(tx, "id", message_id)


def of_failure(tx: Tx, message_id: str) -> bytes:
    """The platform has said that the message which it knows by this id did not arrive."""
    return mark(tx, "failed", message_id)


def of_line(tx: Tx, fingerprint: int, occurrence: int) -> bytes:
    return mark(tx, "occurrence", fingerprint, occurrence)


def of_early_edit(tx: Tx, person: int, message_id: str) -> bytes:
    """The text with which this message will arrive has been replaced already."""
    return mark(tx, "edited", person, message_id)


def of_minute(tx: Tx, draft: Draft) -> bytes:
    """Its sender lost a message of that minute. An export may have it under a later wording."""
    return mark(tx, "minute", _sender(draft), _minute(draft))


def of_text(tx: Tx, draft: Draft, spans_later: int = 0) -> bytes:
    """Its sender lost this text. Whichever zone an export is read in, one of `spans_later` -1, 0 and 1 finds it."""
    minute, text = _minute(draft), " ".join(draft.without_file_name.split())
    return mark(tx, "text", _sender(draft), minute % ZONE_STEP, minute // ZONE_SPAN + spans_later, text)


def add(tx: Tx, room: int, marks: Collection[bytes]) -> None:
    if marks:
        tx.execute(insert_missing(tx, tombstones), [{"room": room, "mark": each} for each in marks])


def remove(tx: Tx, room: int, marks: Collection[bytes]) -> None:
    tx.execute(delete(tombstones).where(tombstones.c.room == room, tombstones.c.mark.in_(marks)))


def among(tx: Tx, room: int, marks: Collection[bytes]) -> set[bytes]:
    """Those of `marks` that the room has."""
    return {found for batch in batches(marks) for found in tx.scalars(_AMONG, {"room": room, "marks": batch})}


def of_member(tx: Tx, room: int, person: int) -> bytes:
    """For a cutoff: one person in a room, or WHOLE_ROOM. A person in all rooms goes by `directory.user_mark`."""
    return mark(tx, "member", room, person)


def cut_off(tx: Tx, marks: Collection[bytes], at: datetime) -> None:
    """Record that all which these people or rooms had said until now is erased."""
    if marks:
        tx.execute(upsert(tx, cutoffs, "at"), [{"mark": each, "at": at} for each in marks])


def cutoffs_of(tx: Tx, marks: Collection[bytes]) -> dict[bytes, datetime]:
    return {row.mark: row.at for batch in batches(marks) for row in tx.execute(_CUTOFFS, {"marks": batch})}


def _sender(draft: Draft) -> int:
    return draft.person if draft.role == "user" else 0


def _minute(draft: Draft) -> int:
    return int(draft.sent_at.timestamp() // 60)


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


_removal = removals.c
_IN_ROOM = select(_removal.key, *(_removal[name] for name in Removal._fields)).where(_removal.room == bindparam("room"))
_SINCE = _IN_ROOM.where(_removal.position >= bindparam("position"))
_UNFINISHED = _IN_ROOM.where(_removal.unread > 0)
_ANY_UNFINISHED = select(_removal.key).where(_removal.room == bindparam("room"), _removal.unread > 0).limit(1)


def add_removal(tx: Tx, room: int, removal: Removal) -> None:
    tx.execute(insert(removals), {"room": room, **removal._asdict()})


def removals_since(tx: Tx, room: int, position: int) -> list[Removal]:
    """Those made after the message at this position had arrived."""
    return [Removal(*row[1:]) for row in tx.execute(_SINCE, {"room": room, "position": position})]


def unfinished_removals(tx: Tx, room: int) -> dict[int, Removal]:
    return {row[0]: Removal(*row[1:]) for row in tx.execute(_UNFINISHED, {"room": room})}


def any_unfinished(tx: Tx, room: int) -> bool:
    return tx.scalar(_ANY_UNFINISHED, {"room": room}) is not None


def set_unread(tx: Tx, key: int, position: int) -> None:
    tx.execute(update(removals).where(_removal.key == key).values(unread=position))


def expire_removals(tx: Tx, room: int, before: datetime) -> datetime | None:
    """Drop the finished ones made until then. Returns when the oldest that is left was made."""
    tx.execute(delete(removals).where(_removal.room == room, _removal.made_at <= before, _removal.unread == 0))
    oldest: datetime | None = tx.scalar(select(func.min(_removal.made_at)).where(_removal.room == room))
    return oldest


_edit = early_edits.c


def keep_early_edit(tx: Tx, scope: Scope, message_id: str, text: str, now: datetime) -> None:
    row = {"room": scope.room, "person": scope.person, "id": message_id, "text": text, "made_at": now}
    tx.execute(upsert(tx, early_edits, "text", "made_at"), row)


def take_early_edit(tx: Tx, room: int, person: int, message_id: str) -> str | None:
    """Delete the edit, and return its text."""
    own = delete(early_edits).filter_by(room=room, person=person, id=message_id)
    text: str | None = tx.scalar(own.returning(_edit.text))
    return text


def early_edits_of(tx: Tx, room: int, person: int) -> dict[str, str]:
    """Texts by the ids of their messages."""
    rows = tx.execute(select(_edit.id, _edit.text).filter_by(room=room, person=person))
    return {row.id: row.text for row in rows}


def expire_early_edits(tx: Tx, room: int, before: datetime) -> tuple[int, datetime | None]:
    """Drop those made until then. Returns how many went, and when the oldest that is left was made."""
    count = tx.execute(delete(early_edits).where(_edit.room == room, _edit.made_at <= before)).rowcount
    return count, tx.scalar(select(func.min(_edit.made_at)).where(_edit.room == room))
