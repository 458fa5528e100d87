"""Writing and reading a room's messages."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Integer, Select, bindparam, func, insert, select, tuple_, update

from akira.state.journal import MAIN_THREAD, WHOLE_ROOM, Draft, Entry, Links, Scope
from akira.storage.sql import Tx, among, insert_missing, mark, unindexed
from akira.storage.tables.directory import rooms
from akira.storage.tables.journal import message_ids, messages

# How far back, and among how many matches, a quote that came without an id is looked for.
QUOTE_REACH = 2000
QUOTE_CANDIDATES = 20

_DRAFT_FIELDS = [field.name for field in fields(Draft)]
_ENTRY_FIELDS = [field.name for field in fields(Entry)]
_column = messages.c

_COLUMNS = select(*(_column[name] for name in _ENTRY_FIELDS))
ENTRIES = _COLUMNS.where(_column.room == bindparam("room"))
"""The start of every query for entries: pass it, narrowed, to `entries`."""


class Head(NamedTuple):
    """How far a room's journal has come."""

    position: int
    revision: int


class Query:
    """A query for entries in its two forms, built once: for a whole room, and for one member's exchanges."""

    def __init__(self, statement: Select[Any], *, by_time: bool = False) -> None:
        self._whole = statement
        self._narrow = statement.where(
            (_column.person if by_time else unindexed(_column.person)) == bindparam("member")
        )

    def __call__(self, tx: Tx, scope: Scope, **values: Any) -> list[Entry]:
        if scope.member == WHOLE_ROOM:
            return entries(tx, self._whole, room=scope.room, **values)
        return entries(tx, self._narrow, room=scope.room, member=scope.member, **values)


_NEWEST_FIRST = ENTRIES.order_by(_column.sent_at.desc(), _column.position.desc()).limit(bindparam("limit"))
_KEY_OF_ID = select(message_ids.c.message).where(
    message_ids.c.room == bindparam("room"), message_ids.c.id == bindparam("id")
)
_IS_OF_THREAD = _column.thread == bindparam("thread")
_IS_EARLIER = tuple_(_column.sent_at, _column.position) < tuple_(
    bindparam("sent_at", type_=_column.sent_at.type), bindparam("position")
)
_LATEST = Query(_NEWEST_FIRST, by_time=True)
_LATEST_IN_THREAD = Query(_NEWEST_FIRST.where(_IS_OF_THREAD), by_time=True)
_LATEST_OF_PERSON = _NEWEST_FIRST.where(_column.person == bindparam("person"))
_LATEST_OF_PERSON_IN_THREAD = _LATEST_OF_PERSON.where(unindexed(_column.thread) == bindparam("thread"))
_LATEST_BEFORE = Query(_NEWEST_FIRST.where(_IS_EARLIER), by_time=True)
_LEAD_UP = Query(_NEWEST_FIRST.where(_IS_EARLIER, _IS_OF_THREAD), by_time=True)
_SENT_AFTER = Query(
    ENTRIES.where(
        tuple_(_column.sent_at, _column.position)
        > tuple_(bindparam("sent_at", type_=_column.sent_at.type), bindparam("position"))
    )
    .order_by(_column.sent_at, _column.position)
    .limit(bindparam("limit")),
    by_time=True,
)
_AFTER = Query(
    ENTRIES.where(_column.position > bindparam("after")).order_by(_column.position).limit(bindparam("limit"))
)
_BY_ID = Query(ENTRIES.where(_column.key == _KEY_OF_ID.scalar_subquery()))
_BY_KEYS = Query(_COLUMNS.where(among(_column.key, "keys"), unindexed(_column.room) == bindparam("room")))
_AT_POSITIONS = Query(ENTRIES.where(among(_column.position, "positions")))
_ANSWER = Query(ENTRIES.where(_column.answers == bindparam("key")).order_by(_column.key).limit(1))
_STARTING_WITH = Query(
    ENTRIES.where(_column.position > bindparam("after"))
    .where(func.substr(_column.text, 1, bindparam("length", type_=Integer)) == bindparam("start"))
    .order_by(_column.position.desc())
    .limit(QUOTE_CANDIDATES)
)
_ROOM_STATE = (rooms.c.last_position, rooms.c.revision, rooms.c.last_removal)
_HEAD = select(*_ROOM_STATE).where(rooms.c.key == bindparam("room"))
_ADVANCE = (
    update(rooms)
    .where(rooms.c.key == bindparam("room"))
    .values(last_position=rooms.c.last_position + bindparam("count"))
    .returning(*_ROOM_STATE)
)
_OCCURRENCES = (
    select(_column.fingerprint, func.max(_column.occurrence))
    .where(_column.room == bindparam("room"), among(_column.fingerprint, "prints"))
    .group_by(_column.fingerprint)
)
_INSERT = insert(messages).returning(_column.position, _column.key)
_INSERT_ID = insert(message_ids)
_LINK = update(messages).where(_column.room == bindparam("in_room"), _column.key == bindparam("of_key"))


def entries(tx: Tx, statement: Select[Any], **values: Any) -> list[Entry]:
    return [Entry(**dict(zip(_ENTRY_FIELDS, row, strict=True))) for row in tx.execute(statement, values)]


def head(tx: Tx, room: int) -> Head:
    return Head(*_room_state(tx, room)[:2])


def note_head(tx: Tx, room: int, state: Sequence[int] | None) -> None:
    """A transaction reads a room's row once. Whatever locks or changes the row hands in the new one, or None."""
    tx.info["heads"][room] = state


def revise(tx: Tx, room: int, *, only_added: bool = False) -> None:
    """Tell every checkpoint and slow writer that what they know of the room is out of date."""
    changes = dict.fromkeys(["revision"] if only_added else ["revision", "last_removal"], rooms.c.revision + 1)
    tx.execute(update(rooms).where(rooms.c.key == room).values(changes))
    note_head(tx, room, None)


def removed_since(tx: Tx, room: int, revision: int) -> bool:
    """Whether text has left the room since that revision."""
    return _room_state(tx, room)[2] > revision


def _room_state(tx: Tx, room: int) -> Sequence[int]:
    state: Sequence[int] | None = tx.info["heads"].get(room)
    if state is None:
        state = tx.info["heads"][room] = tx.execute(_HEAD, {"room": room}).first() or (0, 0, 0)
    return state


def fingerprint(tx: Tx, draft: Draft) -> int:
    """What a live message and its line in an export have in common: the minute and the text."""
    minute = int(draft.sent_at.timestamp() // 60)
    return int.from_bytes(mark(tx, "line", minute, " ".join(draft.without_file_name.split()))[:8], signed=True)


def append(
    tx: Tx, room: int, drafts: Sequence[Draft], prints: Sequence[int], occurrences: Sequence[int] | None = None
) -> list[Entry]:
    """Store new messages. Unless given, each one's occurrence is the next among the room's with its fingerprint."""
    state = tx.execute(_ADVANCE, {"room": room, "count": len(drafts)}).one()
    note_head(tx, room, state)
    first = state[0] - len(drafts) + 1
    occurrences = occurrences or _next_occurrences(tx, room, prints)
    values = [{name: getattr(draft, name) for name in _DRAFT_FIELDS} for draft in drafts]
    rows = [
        {**value, "room": room, "position": first + n, "fingerprint": prints[n], "occurrence": occurrences[n]}
        for n, value in enumerate(values)
    ]
    keys = {row.position: row.key for row in tx.execute(_INSERT, rows)}
    stored = [Entry(**value, key=keys[first + n], position=first + n) for n, value in enumerate(values)]
    tx.execute(_INSERT_ID, [{"room": room, "id": entry.id, "message": entry.key} for entry in stored])
    return stored


def link(tx: Tx, room: int, key: int, links: Links) -> None:
    values = {field.name: getattr(links, field.name) for field in fields(Links)}
    tx.execute(_LINK, {"in_room": room, "of_key": key, **values})


def add_id(tx: Tx, room: int, key: int, external_id: str) -> None:
    tx.execute(insert_missing(tx, message_ids), {"room": room, "id": external_id, "message": key})


def key_of(tx: Tx, room: int, message_id: str) -> int | None:
    """The key that an id stands for, whoever may read that message."""
    return tx.execute(_KEY_OF_ID, {"room": room, "id": message_id}).scalar()


def by_id(tx: Tx, scope: Scope, message_id: str) -> Entry | None:
    return _only(_BY_ID(tx, scope, id=message_id))


def by_key(tx: Tx, scope: Scope, key: int) -> Entry | None:
    return _only(by_keys(tx, scope, [key]))


def by_keys(tx: Tx, scope: Scope, keys: Collection[int]) -> list[Entry]:
    return _BY_KEYS(tx, scope, keys=list(keys)) if keys else []


def at_positions(tx: Tx, scope: Scope, positions: Collection[int]) -> list[Entry]:
    return _AT_POSITIONS(tx, scope, positions=list(positions)) if positions else []


def positions(tx: Tx, keys: Collection[int]) -> list[int]:
    return list(tx.scalars(select(_column.position).where(_column.key.in_(keys)))) if keys else []


def answer_to(tx: Tx, scope: Scope, key: int) -> Entry | None:
    return _only(_ANSWER(tx, scope, key=key))


def latest(tx: Tx, scope: Scope, limit: int, before: Entry | None = None) -> list[Entry]:
    """The messages that were sent last, oldest first."""
    if before is None:
        return _LATEST(tx, scope, limit=limit)[::-1]
    return _LATEST_BEFORE(tx, scope, limit=limit, sent_at=before.sent_at, position=before.position)[::-1]


def sent_after(tx: Tx, scope: Scope, sent_at: datetime, position: int, limit: int) -> list[Entry]:
    """The next messages in order of sending. With position 0, those sent at that very time are included."""
    return _SENT_AFTER(tx, scope, sent_at=sent_at, position=position, limit=limit)


def latest_in_thread(tx: Tx, scope: Scope, thread: int, limit: int) -> list[Entry]:
    """Oldest first."""
    return _LATEST_IN_THREAD(tx, scope, thread=thread, limit=limit)[::-1]


def lead_up(tx: Tx, scope: Scope, entry: Entry, limit: int) -> list[Entry]:
    """The messages just before this one in its thread, oldest first."""
    return _LEAD_UP(tx, scope, limit=limit, sent_at=entry.sent_at, position=entry.position, thread=entry.thread)[::-1]


def latest_of_person(tx: Tx, scope: Scope, limit: int, thread: int | None = None) -> list[Entry]:
    """This conversation's own exchanges, in one thread or in all, newest first."""
    query = _LATEST_OF_PERSON if thread is None else _LATEST_OF_PERSON_IN_THREAD
    return entries(tx, query, room=scope.room, person=scope.person, limit=limit, thread=thread)


def with_id_beginning(tx: Tx, scope: Scope, start: str) -> list[tuple[str, Entry]]:
    """The messages that have an id of `start`, a hyphen and then letters or digits, each with that id, oldest first."""
    ids = message_ids.c
    # A range can use the index in any collation. These bounds sort alike whether or not hyphens count.
    query = select(ids.id, ids.message).where(ids.room == scope.room, ids.id.between(f"{start}-0", f"{start}-z"))
    found = [(each, key) for each, key in tx.execute(query) if each.startswith(start)]
    stored = {entry.key: entry for entry in by_keys(tx, scope, {key for _, key in found})}
    return sorted(((each, stored[key]) for each, key in found if key in stored), key=lambda pair: pair[1].key)


def thread_key(tx: Tx, thread_id: str | None) -> int:
    return MAIN_THREAD if thread_id is None else int.from_bytes(mark(tx, "thread", thread_id)[:7]) + 1


def after(tx: Tx, scope: Scope, position: int, limit: int) -> list[Entry]:
    """The messages past a cursor, in order of arrival."""
    return _AFTER(tx, scope, after=position, limit=limit)


def starting_with(tx: Tx, scope: Scope, start: str) -> list[Entry]:
    """Recent messages that begin with this text, newest first."""
    reach = head(tx, scope.room).position - QUOTE_REACH
    return _STARTING_WITH(tx, scope, after=reach, length=len(start), start=start)


def _only(found: Iterable[Entry]) -> Entry | None:
    return next(iter(found), None)


def _next_occurrences(tx: Tx, room: int, prints: Sequence[int]) -> list[int]:
    seen = Counter({row[0]: row[1] for row in tx.execute(_OCCURRENCES, {"room": room, "prints": prints})})
    numbers = []
    for print_ in prints:
        seen[print_] += 1
        numbers.append(seen[print_])
    return numbers
