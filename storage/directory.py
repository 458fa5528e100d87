"""From callers' ids to the keys of people and rooms, and what is stored under those: settings, sessions and threads."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Executable, Row, bindparam, delete, func, insert, or_, select, true, update

from akira.state.inputs import Conversation
from akira.state.journal import Scope
from akira.state.results import ConversationInfo
from akira.storage.sql import Tx, among, dialect_insert, insert_missing, mark, upsert
from akira.storage.tables.directory import aliases, conversations, people, profiles, rooms, sessions, threads

_ALIAS = select(aliases).where(aliases.c.mark == bindparam("mark"))
_ALIASES = select(aliases).where(aliases.c.mark.in_([bindparam("user"), bindparam("group")]))
_MEMBERS = select(conversations.c.person, conversations.c.user_id, conversations.c.name).where(
    conversations.c.room == bindparam("room")
)
_SPEAKERS = select(conversations.c.person, func.coalesce(conversations.c.name, conversations.c.user_id)).where(
    conversations.c.room == bindparam("room"), among(conversations.c.person, "people")
)
_NEW_PERSON = insert(people).returning(people.c.key)
_NEW_ROOM = insert(rooms).returning(rooms.c.key)


@dataclass(frozen=True, slots=True)
class Member:
    """Someone who has spoken in a room."""

    person: int
    user_id: str
    name: str | None


class Place(NamedTuple):
    room: int | None
    person: int | None
    is_erased: bool
    """The person or the group was erased, and has not spoken since."""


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
    return locate(tx, conversation)[:2]


def locate(tx: Tx, conversation: Conversation, *, create: bool = False) -> Place:
    """`create` makes a person or room that is new. An erased one is found, and its id is not written back."""
    hub, group = conversation.hub, conversation.group
    marks = [user_mark(tx, hub, conversation.user), *([] if group is None else [group_mark(tx, hub, group)])]
    found = {row.mark: row for row in tx.execute(_ALIASES, {"user": marks[0], "group": marks[-1]})}
    for each, alias, is_group in zip(marks, (conversation.user, group), (False, True), strict=False):
        if create and alias is not None and each not in found:
            found[each] = _create(tx, hub, alias, each, is_group=is_group)
    user, room = found.get(marks[0]), found.get(marks[-1])
    is_erased = any(row.alias is None for row in found.values())
    return Place(room.room if room else None, user.person if user else None, is_erased)


def is_erased(tx: Tx, hub: str, user: str) -> bool:
    row = _alias(tx, user_mark(tx, hub, user))
    return row is not None and row.alias is None


def restore(tx: Tx, conversation: Conversation) -> None:
    """Write back the ids of an erased person or group, who have started again."""
    hub, user, group = conversation.hub, conversation.user, conversation.group
    blank = update(aliases).where(aliases.c.alias.is_(None))
    tx.execute(blank.where(aliases.c.mark == user_mark(tx, hub, user)).values(alias=user))
    if group is not None:
        named = blank.where(aliases.c.mark == group_mark(tx, hub, group)).values(alias=group)
        if room := tx.scalar(named.returning(aliases.c.room)):
            tx.execute(update(rooms).where(rooms.c.key == room).values(group_id=group))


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


def speakers(tx: Tx, room: int, people: Collection[int]) -> dict[int, str]:
    """What to call these people in this room."""
    return dict(tx.execute(_SPEAKERS, {"room": room, "people": list(people)}).all()) if people else {}


def user_id(tx: Tx, room: int, person: int) -> str | None:
    """The id under which the person last spoke in the room."""
    found: str | None = tx.scalar(select(conversations.c.user_id).filter_by(room=room, person=person))
    return found


def any_id(tx: Tx, person: int) -> str:
    """One of the person's ids. It is empty if they were erased."""
    known = select(aliases.c.alias).where(aliases.c.person == person, aliases.c.alias.is_not(None))
    return tx.scalar(known.order_by(aliases.c.alias).limit(1)) or ""


def conversation_of(tx: Tx, room: int, person: int) -> Conversation:
    """For a person who has not been erased."""
    hub, _, group = describe_room(tx, room)
    return Conversation(user=user_id(tx, room, person) or any_id(tx, person), group=group, hub=hub)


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


def _create(tx: Tx, hub: str, alias: str, alias_mark: bytes, *, is_group: bool) -> Row[Any]:
    group_id = alias if is_group else None
    person = None if is_group else tx.scalar(_NEW_PERSON, {"hub": hub})
    room = tx.scalar(_NEW_ROOM, {"hub": hub, "in_group": is_group, "group_id": group_id})
    # On PostgreSQL another worker may get there first. Its keys then count, and ours stay unused.
    tx.execute(insert_missing(tx, aliases), {"mark": alias_mark, "alias": alias, "person": person, "room": room})
    return tx.execute(_ALIAS, {"mark": alias_mark}).one()


_THE_HUB = ""
_IN_FORCE = (
    select(profiles.c.settings)
    .where(profiles.c.hub == bindparam("hub"))
    .where(or_(profiles.c.group_id == _THE_HUB, profiles.c.group_id == bindparam("group")))
    .order_by(profiles.c.group_id)
)


def settings_in_force(tx: Tx, hub: str, group: str | None) -> dict[str, Any]:
    """The hub's stored settings, under those of the group."""
    stored = tx.scalars(_IN_FORCE, {"hub": hub, "group": group or _THE_HUB})
    return {name: value for settings in stored for name, value in settings.items()}


def change_settings(tx: Tx, hub: str, group: str | None, changes: dict[str, Any]) -> dict[str, Any]:
    """Store `changes`, where None unsets, and return all that is now stored for exactly this hub or group."""
    key = {"hub": hub, "group_id": group or _THE_HUB}
    tx.execute(insert_missing(tx, profiles), {**key, "settings": {}})
    old = tx.execute(select(profiles.c.settings).filter_by(**key).with_for_update()).scalar_one()
    new = {name: value for name, value in {**old, **changes}.items() if value is not None}
    tx.execute(upsert(tx, profiles, "settings"), {**key, "settings": new})
    return new


class StoredSession(NamedTuple):
    id: str
    started_at: datetime
    used_at: datetime
    overrides: dict[str, Any]


_OWN = (sessions.c.room == bindparam("room"), sessions.c.person == bindparam("person"))
_SESSION = select(*(sessions.c[name] for name in StoredSession._fields)).where(*_OWN)


def find_session(tx: Tx, scope: Scope) -> StoredSession | None:
    row = tx.execute(_SESSION, {"room": scope.room, "person": scope.person}).first()
    return StoredSession(*row) if row else None


def save_session(tx: Tx, scope: Scope, session: StoredSession) -> None:
    values = {"room": scope.room, "person": scope.person, **session._asdict()}
    tx.execute(upsert(tx, sessions, *StoredSession._fields), values)


def remove_session(tx: Tx, scope: Scope) -> None:
    tx.execute(delete(sessions).where(*_OWN), {"room": scope.room, "person": scope.person})


class Thread(NamedTuple):
    id: str
    room: int
    person: int
    held_elsewhere: bool


_THREAD = select(threads).where(threads.c.id == bindparam("id"))


def find_thread(tx: Tx, thread_id: str) -> Thread | None:
    row = tx.execute(_THREAD, {"id": thread_id}).first()
    return Thread(*row) if row else None


def threads_in(tx: Tx, room: int) -> list[Thread]:
    return [Thread(*row) for row in tx.execute(select(threads).where(threads.c.room == room))]


def bind_thread(tx: Tx, thread: Thread) -> None:
    tx.execute(upsert(tx, threads, "room", "person", "held_elsewhere"), thread._asdict())


def unbind_thread(tx: Tx, thread_id: str) -> None:
    tx.execute(delete(threads).where(threads.c.id == thread_id))
