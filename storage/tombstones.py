"""Marks of removed messages. They hold no text, and keep a redelivery or a repeated import from bringing one back."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import bindparam, delete, select

from akira.state.journal import Draft
from akira.storage.packed import batches
from akira.storage.sql import Tx, insert_missing, mark, upsert
from akira.storage.tables.erasure import cutoffs
from akira.storage.tables.journal import tombstones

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
    minute, text = _minute(draft), " ".join(draft.text.split())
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
