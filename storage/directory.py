"""From the ids that callers use to the internal keys of people and rooms."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Executable, Row, bindparam, func, insert, select, true, update

from akira.state.inputs import Conversation
from akira.state.results import ConversationInfo
from akira.storage.sql import Tx, dialect_insert, insert_missing, mark
from akira.storage.tables.directory import aliases, conversations, people, rooms

_ALIAS = select(aliases).where(aliases.c.mark == bindparam("mark"))
_MEMBERS = select(conversations.c.person, conversations.c.user_id, conversations.c.name).where(
    conversations.c.room == bindparam("room")
)
_NEW_PERSON = insert(people).returning(people.c.key)
_NEW_ROOM = insert(rooms).returning(rooms.c.key)


@dataclass(frozen=True, slots=True)
class Member:
    """Someone who has spoken in a room."""

    person: int
    user_id: str
    name: str | None


def user_mark(tx: Tx, hub: str, user: str) -> bytes:
    return mark(tx, "user", hub, user)


def group_mark(tx: Tx, hub: str, group: str) -> bytes:
    return mark(tx, "group", hub, group)


def find_person(tx: Tx, hub: str, user: str) -> int | None:
    row = _alias(tx, user_mark(tx, hub, user))
    return row.person if row else None


def find_group(tx: Tx, hub: str, group: str) -> int | None:
    row = _alias(tx, group_mark(tx, hub, group))
    return row.room if row else None


def find(tx: Tx, conversation: Conversation) -> tuple[int | None, int | None]:
    """The keys of the conversation's room and person, each None where it is unknown."""
    user = _alias(tx, user_mark(tx, conversation.hub, conversation.user))
    if conversation.group is not None:
        return find_group(tx, conversation.hub, conversation.group), user.person if user else None
    return (user.room, user.person) if user else (None, None)


def enter(tx: Tx, conversation: Conversation) -> tuple[int, int]:
    """The keys of the conversation's room and person, made where they are new."""
    user = _enter(tx, conversation.hub, conversation.user, is_group=False)
    if conversation.group is None:
        return user.room, user.person
    return _enter(tx, conversation.hub, conversation.group, is_group=True).room, user.person


def describe_room(tx: Tx, room: int) -> tuple[str, bool, str | None]:
    """The room's hub, whether it is a group, and that group's id."""
    hub, in_group, group = tx.execute(
        select(rooms.c.hub, rooms.c.in_group, rooms.c.group_id).where(rooms.c.key == room)
    ).one()
    return hub, in_group, group


def note_speaker(tx: Tx, room: int, speaker: Member, at: datetime) -> None:
    """Keep the speaker's latest id and display name in this room."""
    values = {"room": room, "person": speaker.person, "user_id": speaker.user_id, "name": speaker.name, "last_at": at}
    tx.execute(_note_speaker(dialect_insert(tx, conversations)), values)


def members(tx: Tx, room: int) -> list[Member]:
    return [Member(*row) for row in tx.execute(_MEMBERS, {"room": room})]


def user_id(tx: Tx, room: int, person: int) -> str | None:
    """The id under which the person last spoke in the room."""
    found: str | None = tx.scalar(select(conversations.c.user_id).filter_by(room=room, person=person))
    return found


def listed(tx: Tx, hub: str, person: int | None, limit: int, offset: int) -> list[ConversationInfo]:
    """The hub's conversations, or one person's, the most recently active first."""
    columns = conversations.c
    query = (
        select(columns.user_id, rooms.c.group_id, columns.name, columns.last_at)
        .join(rooms, rooms.c.key == columns.room)
        .where(rooms.c.hub == hub, true() if person is None else columns.person == person)
        .order_by(columns.last_at.desc(), columns.room, columns.person)
    )
    return [
        ConversationInfo(conversation=Conversation(user=user, group=group, hub=hub), name=name, last_at=last_at)
        for user, group, name, last_at in tx.execute(query.limit(limit).offset(offset))
    ]


@cache
def _note_speaker(statement: Any) -> Executable:
    new, old = statement.excluded, conversations.c
    changes = {"user_id": new.user_id, "name": func.coalesce(new.name, old.name), "last_at": new.last_at}
    noted: Executable = statement.on_conflict_do_update(
        index_elements=[old.room, old.person], set_=changes, where=new.last_at >= old.last_at
    )
    return noted


def _alias(tx: Tx, alias_mark: bytes) -> Row[Any] | None:
    return tx.execute(_ALIAS, {"mark": alias_mark}).first()


def _enter(tx: Tx, hub: str, alias: str, *, is_group: bool) -> Row[Any]:
    alias_mark = (group_mark if is_group else user_mark)(tx, hub, alias)
    row = _alias(tx, alias_mark)
    if row and row.alias is not None:
        return row
    group_id = alias if is_group else None
    if row:  # erased, and now back
        tx.execute(update(aliases).where(aliases.c.mark == alias_mark).values(alias=alias))
        tx.execute(update(rooms).where(rooms.c.key == row.room).values(group_id=group_id))
        return row
    person = None if is_group else tx.scalar(_NEW_PERSON, {"hub": hub})
    room = tx.scalar(_NEW_ROOM, {"hub": hub, "in_group": is_group, "group_id": group_id})
    # On PostgreSQL another worker may get there first. Its keys then count, and ours stay unused.
    tx.execute(insert_missing(tx, aliases), {"mark": alias_mark, "alias": alias, "person": person, "room": room})
    return tx.execute(_ALIAS, {"mark": alias_mark}).one()
