"""Deleting and rewriting. Rooms, people and hubs are cleared by column, so that no table can be missed."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Table, Text, bindparam, cast, delete, func, or_, select, union, update

from akira.state.journal import Entry, Scope
from akira.state.memories import StoredFact
from akira.storage import journal, reminders, tombstones
from akira.storage.jobs import Job
from akira.storage.sql import Tx, among, batches, unindexed
from akira.storage.tables import metadata
from akira.storage.tables.directory import aliases, conversations, profiles, rooms, threads
from akira.storage.tables.journal import jobs, message_ids, messages, traces
from akira.storage.tables.memories import memories

BATCH = 200
"""Messages that one transaction removes or moves: other writers wait no longer than that takes."""
# Keys and tombstones outlive erasure, so that nothing removed can return. Threads go once their checkpoints have.
# Running channels know their place among a hub's bots, so that stays too.
KEPT = frozenset({"aliases", "bots", "people", "rooms", "tombstones", "threads"})

_message = messages.c
_REWRITTEN = ("text", "name", "metadata", "quote", "quoted", "topic")
_REWRITE = update(messages).where(_message.key == bindparam("of_key"))
_CAN_REPEAT = or_(
    _message.role == "assistant",
    _message.origin == "command",
    _message.quote.is_not(None),
    _message.quoted.is_not(None),
    _message.topic.is_not(None),
    cast(_message.metadata, Text) != "{}",
)
_REPEATERS = journal.ENTRIES.where(_CAN_REPEAT)
_REPEATERS_BETWEEN = _REPEATERS.where(_message.position.between(bindparam("first"), bindparam("last")))
_AT_POSITIONS = among(_message.position, "positions")
_REPEATERS_AT = _REPEATERS.where(_AT_POSITIONS)
_SPEAKERS_AT = select(_message.position, _message.person, _message.role).where(
    _message.room == bindparam("room"), _AT_POSITIONS
)


def tables_with(*columns: str) -> list[Table]:
    return [table for table in metadata.sorted_tables if table.name not in KEPT and set(columns) <= {*table.c.keys()}]


def exchanges(tx: Tx, room: int, person: int) -> list[Entry]:
    """What a person said in the room and what the bot answered them, in the order sent."""
    query = journal.ENTRIES.where(_message.person == person).order_by(_message.sent_at, _message.position)
    return journal.entries(tx, query, room=room)


def latest_exchanges(tx: Tx, room: int, person: int | None, before: int | None = None) -> list[Entry]:
    """A batch of a person's, or of the whole room's, the newest first. `before` is a position."""
    query = journal.ENTRIES if person is None else journal.ENTRIES.where(_message.person == person)
    query = query if before is None else query.where(unindexed(_message.position) < before)
    query = query.order_by(_message.sent_at.desc(), _message.position.desc()).limit(BATCH)
    return journal.entries(tx, query, room=room)


def count(tx: Tx, scope: Scope) -> int:
    """How many messages the person's exchanges in the room have."""
    return tx.execute(
        select(func.count()).select_from(messages).filter_by(room=scope.room, person=scope.person)
    ).scalar_one()


def repeaters_between(tx: Tx, room: int, first: int, last: int) -> list[Entry]:
    """The messages at these positions that have a part which could repeat another message."""
    return journal.entries(tx, _REPEATERS_BETWEEN, room=room, first=first, last=last)


def repeaters_at(tx: Tx, room: int, positions: Collection[int]) -> list[Entry]:
    return journal.entries(tx, _REPEATERS_AT, room=room, positions=sorted(positions))


def said_at(tx: Tx, room: int, person: int, positions: Collection[int]) -> list[Entry]:
    """The person's own messages among those at these positions."""
    query = journal.ENTRIES.where(_AT_POSITIONS, unindexed(_message.person) == person, _message.role == "user")
    return journal.entries(tx, query, room=room, positions=sorted(positions))


def citing(tx: Tx, keys: Collection[int]) -> set[int]:
    """The positions of the messages that answer or quote these."""
    queries = [
        select(_message.position).where(link.in_(batch))
        for link in (_message.answers, _message.quoted)
        for batch in batches(keys)
    ]
    return {position for query in queries for position in tx.scalars(query)}


def first_after(tx: Tx, room: int, sources: Sequence[Entry]) -> int:
    """The lowest position of the sources and of what was sent next. An import puts old messages at late positions."""
    earliest = min(entry.sent_at for entry in sources)
    return min(first_since(tx, room, earliest), *(entry.position for entry in sources))


def first_since(tx: Tx, room: int, moment: datetime) -> int:
    """The lowest position of what was sent next from that moment on, or else the room's next position."""
    sent_since = _message.room == room, _message.sent_at >= moment
    following = tx.scalars(select(_message.position).where(*sent_since).order_by(_message.sent_at).limit(BATCH))
    return min(following, default=journal.head(tx, room).position + 1)


def speakers_at(tx: Tx, room: int, positions: Sequence[int]) -> list[tuple[int, int, str]]:
    """The position, person and role of each of these messages."""
    return [(at, person, role) for at, person, role in tx.execute(_SPEAKERS_AT, {"room": room, "positions": positions})]


def ids_of(tx: Tx, room: int, keys: Collection[int]) -> set[str]:
    query = select(message_ids.c.id).where(unindexed(message_ids.c.room) == room)
    return {each for batch in batches(keys) for each in tx.scalars(query.where(message_ids.c.message.in_(batch)))}


def is_quoted(tx: Tx, room: int, message_id: str) -> bool:
    """Whether one of the room's latest messages quotes this id."""
    recent = _message.room == room, _message.position > journal.head(tx, room).position - journal.QUOTE_REACH
    quoting = _message.quote["message_id"].as_string() == message_id
    return tx.scalar(select(_message.key).where(*recent, quoting).limit(1)) is not None


def bury(tx: Tx, room: int, keys: Collection[int]) -> None:
    """Leave tombstones for all the ids of these messages, and for their lines in an export."""
    for batch in batches(keys):
        lines = tx.execute(select(_message.fingerprint, _message.occurrence).where(_message.key.in_(batch))).all()
        marks = [tombstones.of_line(tx, *line) for line in lines]
        tombstones.add(tx, room, marks + [tombstones.of_id(tx, each) for each in ids_of(tx, room, batch)])


def bury_new_line(tx: Tx, room: int, edited: Entry) -> None:
    """An edited row keeps its fingerprint, which matches older exports. This one matches newer ones."""
    fingerprint = journal.fingerprint(tx, edited)
    others = _message.room == room, _message.fingerprint == fingerprint, _message.key != edited.key
    last = tx.scalar(select(func.max(_message.occurrence)).where(*others)) or 0
    tombstones.add(tx, room, [tombstones.of_line(tx, fingerprint, last + 1)])


def delete_messages(tx: Tx, room: int, entries: Sequence[Entry]) -> None:
    reminders.drop_asked_in(tx, room, {entry.key for entry in entries})
    for batch in batches([entry.key for entry in entries]):
        tx.execute(delete(messages).where(_message.key.in_(batch)))
        tx.execute(delete(message_ids).where(message_ids.c.message.in_(batch)))
        tx.execute(delete(traces).where(traces.c.room == room, traces.c.message.in_(batch)))
        # A `parent` may lead nowhere, since a key is never used again.
        for link in (_message.answers, _message.quoted):
            tx.execute(update(messages).where(link.in_(batch)).values({link: None}))


def rewrite(tx: Tx, entries: Sequence[Entry]) -> None:
    if entries:
        rows = [{"of_key": entry.key, **{name: getattr(entry, name) for name in _REWRITTEN}} for entry in entries]
        tx.execute(_REWRITE, rows)


def forget_name(tx: Tx, room: int, person: int) -> None:
    tx.execute(update(conversations).filter_by(room=room, person=person).values(name=None))


def clear_person(tx: Tx, room: int, person: int) -> None:
    for column in ("person", "member"):
        for table in tables_with("room", column):
            tx.execute(delete(table).where(table.c.room == room, table.c[column] == person))
    # Other members' traces list the ids of this person's messages, and an id may hold a phone number.
    tx.execute(delete(traces).where(traces.c.room == room))


def clear_room(tx: Tx, room: int) -> int:
    """Empty the room, whose messages have their tombstones. Returns how many facts it had."""
    facts = tx.execute(delete(memories).filter_by(room=room, view=StoredFact.VIEW)).rowcount
    for table in tables_with("room"):
        tx.execute(delete(table).where(table.c.room == room))
    tx.execute(update(rooms).where(rooms.c.key == room).values(group_id=None))
    tx.execute(update(aliases).where(aliases.c.room == room, aliases.c.person.is_(None)).values(alias=None))
    return facts


def clear_settings(tx: Tx, hub: str, group: str) -> None:
    tx.execute(delete(profiles).filter_by(hub=hub, group_id=group))


def clear_identity(tx: Tx, person: int) -> None:
    for table in tables_with("person"):
        if "room" not in table.c:
            tx.execute(delete(table).where(table.c.person == person))
    tx.execute(update(aliases).where(aliases.c.person == person).values(alias=None))


def clear_hub(tx: Tx, hub: str) -> None:
    """What is the hub's own, and its users' ids."""
    for table in reversed(tables_with("hub")):
        tx.execute(delete(table).where(table.c.hub == hub))
    own_rooms = select(rooms.c.key).where(rooms.c.hub == hub)
    tx.execute(update(aliases).where(aliases.c.room.in_(own_rooms)).values(alias=None))


def rooms_of_hub(tx: Tx, hub: str) -> list[int]:
    return list(tx.scalars(select(rooms.c.key).where(rooms.c.hub == hub).order_by(rooms.c.key)))


def rooms_of_person(tx: Tx, hub: str, person: int) -> list[int]:
    """Every room of the hub in which any table has a row of theirs."""
    own_rooms = select(rooms.c.key).where(rooms.c.hub == hub)
    found = [
        own_rooms.where(select(table.c.room).where(table.c.room == rooms.c.key, table.c.person == person).exists())
        for table in (*tables_with("room", "person"), threads)
    ]
    return sorted(tx.scalars(union(*found)))


def rooms_quoting(tx: Tx, hub: str, user_ids: Collection[str]) -> list[int]:
    """The rooms in which a quote names one of these ids as its author."""
    own_rooms = select(rooms.c.key).where(rooms.c.hub == hub)
    by_them = _message.quote.is_not(None), _message.quote["author_id"].as_string().in_(list(user_ids))
    return list(tx.scalars(select(_message.room).where(_message.room.in_(own_rooms), *by_them).distinct()))


def user_ids(tx: Tx, person: int) -> list[str]:
    return sorted(filter(None, tx.scalars(select(aliases.c.alias).where(aliases.c.person == person))))


def has_alias(tx: Tx, mark: bytes) -> bool:
    """Whether the id with this mark is known, and has not been erased."""
    return tx.scalar(select(aliases.c.alias).where(aliases.c.mark == mark)) is not None


def sent_before(tx: Tx, room: int, cutoff: datetime) -> list[Entry]:
    """A batch of the room's oldest messages."""
    query = journal.ENTRIES.where(_message.sent_at <= cutoff).order_by(_message.sent_at).limit(BATCH)
    return journal.entries(tx, query, room=room)


def oldest(tx: Tx, room: int) -> datetime | None:
    first: datetime | None = tx.scalar(select(func.min(_message.sent_at)).where(_message.room == room))
    return first


def hubs_with_retention(tx: Tx) -> set[str]:
    stored = tx.execute(select(profiles.c.hub, profiles.c.settings))
    return {hub for hub, settings in stored if settings.get("retention_days")}


def hubs(tx: Tx) -> set[str]:
    return set(tx.scalars(select(rooms.c.hub).distinct()))


def cancel(tx: Tx, job: Job) -> None:
    tx.execute(delete(jobs).filter_by(**job._asdict()))
