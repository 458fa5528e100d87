"""Marks of removed messages. They hold no text, and keep a redelivery or a repeated import from bringing one back."""

from collections.abc import Collection

from sqlalchemy import bindparam, select

from akira.storage.sql import Tx, insert_missing, mark
from akira.storage.tables.journal import tombstones

_AMONG = select(tombstones.c.mark).where(
    tombstones.c.room == bindparam("room"), tombstones.c.mark.in_(bindparam("marks", expanding=True))
)


def of_id(tx: Tx, message_id: str) -> bytes:
    return mark(tx, "id", message_id)


def of_line(tx: Tx, fingerprint: int, occurrence: int) -> bytes:
    return mark(tx, "occurrence", fingerprint, occurrence)


def add(tx: Tx, room: int, marks: Collection[bytes]) -> None:
    if marks:
        tx.execute(insert_missing(tx, tombstones), [{"room": room, "mark": each} for each in marks])


def among(tx: Tx, room: int, marks: Collection[bytes]) -> set[bytes]:
    """Those of `marks` that the room has."""
    return set(tx.scalars(_AMONG, {"room": room, "marks": list(marks)}))
