"""The messages that a channel has stored and not yet dealt with. A job says when to look at a conversation's."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from akira.storage.sql import Tx, mark
from akira.storage.tables.channels import pending_replies

MOST_DOUBTS = 2
"""A part that may have arrived is sent once more, and no more."""

STORED, REMINDERS, ALERT = "stored", "reminders", "alert"
"""The errands: a message that is in the journal, the reminders that are due, and an alert to the hub's owner."""


@dataclass(slots=True, kw_only=True)
class Pending:
    key: int = 0
    room: int
    person: int
    channel: str
    """The kind of job that deals with it."""
    user_id: str
    message: int
    """The message's key in the journal."""
    address: dict[str, Any]
    """The platform's ids for sending a reply."""
    sent_at: datetime
    due_at: datetime
    """When its burst ends if nothing follows; once started, when sending may be tried again."""
    wanted: bool = True
    """False for a message that only waits for a media hook, or that the bot's owner has answered."""
    alone: bool = False
    """It joins no burst, as a memory command does not."""
    media: dict[str, Any] | None = None
    """The platform's ids for a file that a hook has yet to read."""
    unread: list[str] = field(default_factory=list)
    """The kinds of media that came with it and did not become text."""
    withheld: bool = False
    """The journal may not hold its text."""
    holder: str | None = None
    """The process that has text for it in memory."""
    started: bool = False
    """Its burst is closed and its turn is counted. The last of a burst is answered, and the others wait with it."""
    notice: str | None = None
    """The name of a set phrase that is sent in place of an answer."""
    reply_id: str | None = None
    parts_sent: int = 0
    failures: int = 0
    sending: bytes | None = None
    """The mark of the text that is on its way, by which its echo is known."""
    thread: int = 0
    restarts: int = 0
    """How many answers to its burst were discarded because the user wrote on."""
    doubts: int = 0
    """How many tries at the present part may have arrived."""
    errand: str | None = None
    """Set where the bot speaks first: what to send, or the name of a set phrase. `message` is then that one's key."""

    @property
    def is_command(self) -> bool:
        """A memory command is carried out whatever else silences the bot, and so is an errand."""
        return self.alone and not self.withheld


_NAMES = [each.name for each in fields(Pending)]
_column = pending_replies.c
_ALL = select(*(_column[name] for name in _NAMES))
_BY_KEY = _ALL.where(_column.key == bindparam("key"))
_OF = _ALL.filter_by(room=bindparam("room"), person=bindparam("person"), channel=bindparam("channel")).order_by(
    _column.key
)
_ADD = insert(pending_replies).returning(_column.key)
_CHANGE = update(pending_replies).where(_column.key == bindparam("of_key"))
_DROP = delete(pending_replies).where(_column.key == bindparam("key"))


def add(tx: Tx, row: Pending) -> None:
    row.key = tx.execute(_ADD, {name: getattr(row, name) for name in _NAMES if name != "key"}).scalar_one()


def get(tx: Tx, key: int) -> Pending | None:
    found = tx.execute(_BY_KEY, {"key": key}).first()
    return Pending(**dict(zip(_NAMES, found, strict=True))) if found else None


def of(tx: Tx, room: int, person: int, channel: str) -> list[Pending]:
    """One conversation's, in order of arrival."""
    found = tx.execute(_OF, {"room": room, "person": person, "channel": channel})
    return [Pending(**dict(zip(_NAMES, row, strict=True))) for row in found]


def change(tx: Tx, row: Pending, **changes: Any) -> None:
    """Change the stored row, if erasure has left it, and `row` with it."""
    tx.execute(_CHANGE, {"of_key": row.key, **changes})
    for name, value in changes.items():
        setattr(row, name, value)


def add_doubt(tx: Tx, row: Pending) -> None:
    """It counts in the database, where an echo may have settled the matter meanwhile."""
    tx.execute(update(pending_replies).where(_column.key == row.key).values(doubts=_column.doubts + 1))


def drop(tx: Tx, row: Pending) -> None:
    tx.execute(_DROP, {"key": row.key})


def call_off(tx: Tx, room: int, but_for: int | None = None) -> None:
    """Answer nothing that waits in this room, except memory commands and what is being said to the one person."""
    waiting = update(pending_replies).filter_by(room=room).where(~_column.alone | _column.withheld)
    spared = waiting if but_for is None else waiting.where(~_column.started | (_column.person != but_for))
    tx.execute(spared.values(wanted=False))


def mark_of(tx: Tx, text: str) -> bytes:
    return mark(tx, "sending", text.strip())


def confirm(tx: Tx, room: int, text: str) -> bool:
    """Whether this is the echo of a part that is on its way. If so, that part is not sent again."""
    echoed = update(pending_replies).filter_by(room=room, sending=mark_of(tx, text)).values(doubts=MOST_DOUBTS)
    return tx.execute(echoed).rowcount > 0


def move(tx: Tx, message: int, source: int, target: int, new_message: int) -> list[str]:
    """Follow a message to another room. Returns the channels that wait to answer it."""
    moved = update(pending_replies).filter_by(room=source, message=message).values(room=target, message=new_message)
    return list(tx.scalars(moved.returning(_column.channel)))
