"""Making two people, or two private rooms, one."""

from typing import Any

from sqlalchemy import Table, delete, insert, select, update

from akira.storage import directory, journal
from akira.storage.removal import tables_with
from akira.storage.sql import Tx
from akira.storage.tables.directory import aliases, rooms, threads
from akira.storage.tables.journal import message_ids, messages, tombstones
from akira.storage.tables.memories import memories


def add_alias(tx: Tx, hub: str, alias: str, person: int, room: int) -> None:
    tx.execute(
        insert(aliases), {"mark": directory.user_mark(tx, hub, alias), "alias": alias, "person": person, "room": room}
    )


def redirect_aliases(tx: Tx, source: int, person: int, room: int) -> None:
    tx.execute(update(aliases).where(aliases.c.person == source).values(person=person, room=room))


def move_person(tx: Tx, room: int, source: int, target: int) -> None:
    """Give one person's rows in a room to another. Copies kept for the first as a member are dropped."""
    for table in (*tables_with("room", "person"), threads):
        _move(tx, table, {"room": room, "person": source}, {"room": room, "person": target})
    for table in tables_with("room", "member"):
        tx.execute(delete(table).filter_by(room=room, member=source))


def shared_ids(tx: Tx, source: int, target: int) -> list[tuple[str, int, int]]:
    """The ids that both rooms use, each with its message's key in the one and in the other."""
    ours, theirs = message_ids.alias(), message_ids.alias()
    query = select(ours.c.id, ours.c.message, theirs.c.message).join(theirs, theirs.c.id == ours.c.id)
    return [
        (id_, key, other) for id_, key, other in tx.execute(query.where(ours.c.room == source, theirs.c.room == target))
    ]


def rename(tx: Tx, room: int, old_id: str, key: int, new_id: str) -> None:
    tx.execute(update(message_ids).filter_by(room=room, id=old_id).values(id=new_id))
    tx.execute(update(messages).filter_by(key=key, id=old_id).values(id=new_id))


def move_room(tx: Tx, source: int, target: int, person: int) -> int:
    """Put a person's rows after those of their other room, and drop what is derived. Returns the old last position."""
    ours, theirs = journal.head(tx, source), journal.head(tx, target)
    # The other room's vectors may come from another model.
    tx.execute(update(memories).filter_by(room=source).values(vector=None))
    shifted = messages.c.position + theirs.position
    tx.execute(update(messages).filter_by(room=source).values(room=target, position=shifted))
    for table in (*tables_with("room", "person"), threads):
        _move(tx, table, {"room": source, "person": person}, {"room": target, "person": person})
    for table in (message_ids, tombstones):
        _move(tx, table, {"room": source}, {"room": target})
    for table in tables_with("room"):
        tx.execute(delete(table).filter_by(room=source))
    # Above both, so that no checkpoint of either room takes itself to be up to date.
    revision = max(ours.revision, theirs.revision) + 1
    tx.execute(update(rooms).where(rooms.c.key.in_([source, target])).values(revision=revision))
    tx.execute(update(rooms).filter_by(key=target).values(last_position=ours.position + theirs.position))
    journal.note_head(tx, source, None)
    journal.note_head(tx, target, None)
    return theirs.position


def _move(tx: Tx, table: Table, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Where a row's primary key is taken at its new place, the row that is there wins."""
    key = [column.name for column in table.primary_key]
    if any(old[name] != new[name] for name in key if name in old):
        other = table.alias()
        taken = select(other).where(*(other.c[name] == new.get(name, table.c[name]) for name in key))
        tx.execute(delete(table).filter_by(**old).where(taken.exists()))
    tx.execute(update(table).filter_by(**old).values(**new))
