"""The reminders that are still to be sent. A conversation has one job for them, which is due with the first."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, select, update

from akira.state.journal import Scope
from akira.state.views import Repeat
from akira.storage import addresses, jobs
from akira.storage.jobs import Job
from akira.storage.sql import Tx, batches
from akira.storage.tables.channels import reminders
from akira.storage.tables.directory import rooms


@dataclass(slots=True, kw_only=True)
class StoredReminder:
    key: int = 0
    room: int
    person: int
    thread: int
    text: str
    first: str
    """Its first time on the wall clock, in ISO form. The later ones are counted from there."""
    repeat: Repeat | None
    due_at: datetime
    since: datetime | None
    """Set only for a recap: where its next period begins."""
    messages: list[int]
    """The keys of the messages that asked for it. It goes with any of them."""
    is_told: bool
    """False from when a model sets it until a reply has stated its time."""

    @property
    def id(self) -> str:
        return f"r{self.key}"


_NAMES = [each.name for each in fields(StoredReminder)]
_column = reminders.c
_ALL = select(*(_column[name] for name in _NAMES))
_IN_ROOM = _ALL.where(_column.room == bindparam("room"))
_OWN = _IN_ROOM.where(_column.person == bindparam("person")).order_by(_column.due_at, _column.key)


def of(tx: Tx, scope: Scope) -> list[StoredReminder]:
    """One conversation's, the soonest first."""
    return [StoredReminder(**row) for row in tx.execute(_OWN, {"room": scope.room, "person": scope.person}).mappings()]


def in_room(tx: Tx, room: int) -> list[StoredReminder]:
    return [StoredReminder(**row) for row in tx.execute(_IN_ROOM, {"room": room}).mappings()]


def next_in_hub(tx: Tx, hub: str, limit: int) -> list[StoredReminder]:
    own_rooms = _column.room.in_(select(rooms.c.key).where(rooms.c.hub == hub))
    query = _ALL.where(own_rooms).order_by(_column.due_at, _column.key).limit(limit)
    return [StoredReminder(**row) for row in tx.execute(query).mappings()]


def save(tx: Tx, reminder: StoredReminder) -> None:
    values = {name: value for name, value in asdict(reminder).items() if name != "key"}
    if reminder.key:
        tx.execute(update(reminders).filter_by(key=reminder.key).values(values))
    else:
        reminder.key = tx.execute(insert(reminders).returning(_column.key), values).scalar_one()


def drop(tx: Tx, keys: Collection[int]) -> None:
    for batch in batches(keys):
        tx.execute(delete(reminders).where(_column.key.in_(batch)))


def drop_asked_in(tx: Tx, room: int, messages: set[int]) -> None:
    drop(tx, [each.key for each in in_room(tx, room) if not messages.isdisjoint(each.messages)])


def job_of(channel: str) -> str:
    """It is not the outbox's own job, which a killed worker must be able to take up again at once."""
    return f"reminders:{channel}"


def schedule(tx: Tx, scope: Scope, waiting: Collection[StoredReminder]) -> None:
    """Have the conversation's channel look when the first of these is due, in each thread."""
    for thread in {each.thread for each in waiting}:
        if contact := addresses.find(tx, scope, thread):
            due_at = min(each.due_at for each in waiting if each.thread == thread)
            jobs.schedule(tx, Job(job_of(contact.channel), scope.room, scope.person), due_at)
