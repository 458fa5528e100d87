"""Where each conversation last spoke, so that the bot can write there first."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, func, select, update

from akira.state.journal import MAIN_THREAD, Scope
from akira.storage.sql import Tx, upsert
from akira.storage.tables.channels import addresses, reply_windows


class Contact(NamedTuple):
    thread: int
    channel: str
    """The kind of job that sends its messages."""
    address: dict[str, Any]
    heard_at: datetime


_column = addresses.c
_IN_ROOM = _column.room == bindparam("of_room")
_OWN = _column.person == bindparam("of_person")
_RENEW = update(addresses).where(
    _IN_ROOM, _OWN, _column.thread == bindparam("of_thread"), _column.channel == bindparam("of_channel")
)
_ANY = select(_column.thread).where(_IN_ROOM).limit(1)
_FIND = select(*(_column[name] for name in Contact._fields)).where(_IN_ROOM).limit(1)
_LATEST = _FIND.order_by(_OWN.desc(), _column.heard_at.desc())
_IN_THREAD = _FIND.order_by((_column.thread == bindparam("of_thread")).desc(), _OWN.desc(), _column.heard_at.desc())


def note(tx: Tx, scope: Scope, contact: Contact) -> bool:
    """Returns whether the conversation is new to this channel."""
    own = {"of_room": scope.room, "of_person": scope.person, "of_thread": contact.thread, "of_channel": contact.channel}
    if tx.execute(_RENEW, {**own, "address": contact.address, "heard_at": contact.heard_at}).rowcount:
        return False
    row = {"room": scope.room, "person": scope.person, **contact._asdict()}
    tx.execute(upsert(tx, addresses, "channel", "address", "heard_at"), row)
    return True


def has_any(tx: Tx, room: int) -> bool:
    return tx.scalar(_ANY, {"of_room": room}) is not None


def find(tx: Tx, scope: Scope, thread: int | None = None) -> Contact | None:
    """The person's latest, or else another member's. One in the `thread` that is asked for comes first."""
    values = {"of_room": scope.room, "of_person": scope.person, "of_thread": thread or MAIN_THREAD}
    row = tx.execute(_LATEST if thread is None else _IN_THREAD, values).first()
    return Contact(*row) if row else None


def last_heard(tx: Tx, room: int, channel: str) -> datetime | None:
    at: datetime | None = tx.scalar(select(func.max(_column.heard_at)).filter_by(room=room, channel=channel))
    return at


def copy(tx: Tx, source: int, target: int) -> None:
    for row in tx.execute(select(addresses).filter_by(room=source)).mappings().all():
        tx.execute(upsert(tx, addresses, "channel", "address", "heard_at"), {**row, "room": target})


def drop(tx: Tx, room: int) -> None:
    tx.execute(delete(addresses).filter_by(room=room))


def set_window(tx: Tx, channel: str, window: timedelta | None) -> None:
    """How long after a user's message the channel may still write to them. None is without limit."""
    seconds = window and int(window.total_seconds())
    tx.execute(upsert(tx, reply_windows, "seconds"), {"channel": channel, "seconds": seconds})


def closes_at(tx: Tx, room: int, contact: Contact) -> datetime | None:
    """The time from which the room cannot be written to, unless somebody writes there first."""
    if seconds := tx.scalar(select(reply_windows.c.seconds).filter_by(channel=contact.channel)):
        return (last_heard(tx, room, contact.channel) or contact.heard_at) + timedelta(seconds=seconds)
    return None
