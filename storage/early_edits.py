"""Edits that arrived before their message."""

from datetime import datetime

from sqlalchemy import delete, func, select

from akira.state.journal import Scope
from akira.storage.sql import Tx, upsert
from akira.storage.tables.erasure import early_edits

_column = early_edits.c


def keep(tx: Tx, scope: Scope, message_id: str, text: str, now: datetime) -> None:
    row = {"room": scope.room, "person": scope.person, "id": message_id, "text": text, "made_at": now}
    tx.execute(upsert(tx, early_edits, "text", "made_at"), row)


def take(tx: Tx, room: int, person: int, message_id: str) -> str | None:
    """Delete the edit, and return its text."""
    own = delete(early_edits).filter_by(room=room, person=person, id=message_id)
    text: str | None = tx.scalar(own.returning(_column.text))
    return text


def of_person(tx: Tx, room: int, person: int) -> dict[str, str]:
    """Texts by the ids of their messages."""
    rows = tx.execute(select(_column.id, _column.text).filter_by(room=room, person=person))
    return {row.id: row.text for row in rows}


def expire(tx: Tx, room: int, before: datetime) -> tuple[int, datetime | None]:
    """Drop those made until then. Returns how many went, and when the oldest that is left was made."""
    count = tx.execute(delete(early_edits).where(_column.room == room, _column.made_at <= before)).rowcount
    return count, tx.scalar(select(func.min(_column.made_at)).where(_column.room == room))
