"""The conversations that wait for a person, and the ids of the alerts that their hub's owner has had about them.

All of it is kept in the customer's room, and goes with the customer.
"""

from dataclasses import asdict, dataclass, fields
from datetime import datetime

from sqlalchemy import ColumnElement, insert, select, update

from akira.state.journal import Scope
from akira.storage.sql import Tx, insert_missing, mark
from akira.storage.tables.channels import alert_ids, handovers, pauses


@dataclass(slots=True, kw_only=True)
class Handover:
    key: int = 0
    hub: str
    room: int
    person: int
    since: datetime
    reason: str | None
    """A model's words, so any removal in the room takes them."""
    told_to: int
    """The position up to which the owner has been shown the customer's messages."""
    is_open: bool = True
    """False once the pause has been ended by hand. The row stays for its count of alerts."""
    is_due: bool = True
    """An alert has yet to be queued."""
    is_told: bool = False
    """The customer has been told that a person was called."""
    unanswered: int = 0
    """How many alerts the owner has had since they last answered."""
    alerted_at: datetime | None = None


_column = handovers.c
_NAMES = [each.name for each in fields(Handover)]
_ALL = select(*(_column[name] for name in _NAMES)).order_by(_column.since, _column.key)


def of(tx: Tx, scope: Scope) -> Handover | None:
    return _last(tx, _column.room == scope.room, _column.person == scope.person)


def by_key(tx: Tx, hub: str, key: int) -> Handover | None:
    return _last(tx, _column.hub == hub, _column.key == key)


def by_alert(tx: Tx, hub: str, owners_room: int, message_id: str) -> Handover | None:
    key = select(alert_ids.c.handover).filter_by(mark=mark_of(tx, owners_room, message_id))
    return _last(tx, _column.hub == hub, _column.key == key.scalar_subquery())


def waiting(tx: Tx, hub: str, now: datetime, alerted_since: datetime) -> list[tuple[Handover, datetime | None]]:
    """Those that are paused or still unanswered, each with the end of its pause. The longest wait comes first."""
    is_unanswered = (_column.unanswered > 0) & (_column.alerted_at > alerted_since)
    paused = _ALL.add_columns(pauses.c.until).outerjoin(pauses, pauses.c.room == _column.room)
    rows = tx.execute(paused.where(_column.hub == hub, _column.is_open, (pauses.c.until > now) | is_unanswered))
    return [(Handover(**dict(zip(_NAMES, row, strict=False))), row.until) for row in rows]


def save(tx: Tx, handover: Handover) -> None:
    values = {name: value for name, value in asdict(handover).items() if name != "key"}
    if handover.key:
        tx.execute(update(handovers).filter_by(key=handover.key).values(values))
    else:
        handover.key = tx.execute(insert(handovers).returning(_column.key), values).scalar_one()


def close(tx: Tx, room: int) -> None:
    tx.execute(update(handovers).filter_by(room=room).values(is_open=False, is_due=False, reason=None, unanswered=0))


def drop_reasons(tx: Tx, room: int) -> None:
    tx.execute(update(handovers).filter_by(room=room).values(reason=None))


def mark_of(tx: Tx, owners_room: int, message_id: str) -> bytes:
    return mark(tx, "alert", owners_room, message_id)


def add_alert(tx: Tx, handover: Handover, owners_room: int, message_id: str) -> None:
    row = {"mark": mark_of(tx, owners_room, message_id), "room": handover.room, "person": handover.person}
    tx.execute(insert_missing(tx, alert_ids), {**row, "handover": handover.key})


def _last(tx: Tx, *conditions: ColumnElement[bool]) -> Handover | None:
    """Linking two people may leave a conversation with two."""
    rows = tx.execute(_ALL.where(*conditions)).mappings().all()
    return Handover(**rows[-1]) if rows else None
