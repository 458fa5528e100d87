"""The one store of derived memory: writing, replacing, erasing, reading and searching its items."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Executable, bindparam, case, delete, insert, or_, select, true, union_all, update

from akira.state.memories import FOR_GOOD, VIEWS, Memory, Source, SourceRole
from akira.storage.sql import Tx, among, batches, mark, unindexed
from akira.storage.tables.journal import messages
from akira.storage.tables.memories import memories, memory_sources, memory_terms

M = TypeVar("M", bound=Memory)

TERMS_A_QUERY = 16

_item, _source, _term = memories.c, memory_sources.c, memory_terms.c
_FIELDS = [field.name for field in dataclasses.fields(Memory)]
_COLUMNS = [*(_item[name] for name in _FIELDS), _item.view, _item.details]
_SOURCE_COLUMNS = [_source[name].label(f"source_{name}") for name in Source._fields]
_OF_VIEWS = _item.view.in_(bindparam("views", expanding=True))
_NEWEST_FIRST = _item.said_at.desc(), _item.key.desc()

_IN_ROOM = select(*_COLUMNS).where(_item.room == bindparam("room"))
_OF_VIEW = _IN_ROOM.where(_item.view == bindparam("view"))
_OF_PERSON = _OF_VIEW.where(_item.person == bindparam("person"))
_CURRENT_OF_PERSON = _OF_PERSON.where(_item.replaced_by.is_(None))
_OF_SLOT = _IN_ROOM.where(_OF_VIEWS, _item.person == bindparam("person"), _item.slot == bindparam("slot"))
_AT_STAKE = _OF_SLOT.where(_item.replaced_by.is_(None) | _item.sense.in_(bindparam("senses", expanding=True)))
_LATEST = _OF_VIEW.where(_item.member == bindparam("member")).order_by(*_NEWEST_FIRST).limit(bindparam("limit"))
_LATEST_BY = _LATEST.where(_item.said_at <= bindparam("end"))
_LATEST_WITHIN = _LATEST_BY.where(_item.said_at >= bindparam("start"))
_CHECKED = select(*_COLUMNS).where(unindexed(_item.room) == bindparam("room"))
_BY_KEYS = _CHECKED.where(among(_item.key, "keys"))
_WITH_SOURCES = _CHECKED.add_columns(*_SOURCE_COLUMNS).join_from(memory_sources, memories)
_SAID_OF_SLOT = (
    _OF_SLOT.add_columns(*_SOURCE_COLUMNS)
    .join_from(memories, memory_sources)
    .order_by(_source.said_at, _source.message.nulls_last(), _source.key)
)
_SAID_OF_SLOT_SINCE = _SAID_OF_SLOT.where(_source.said_at >= bindparam("since"))
_SOURCES = select(_source.memory, *_SOURCE_COLUMNS).where(among(_source.memory, "keys"))
_other = memory_sources.alias()
_CORRECTIONS = (
    select(_source.message, _other.c.message)
    .join_from(memory_sources, _other, _other.c.memory == _source.memory)
    .where(_source.role == "corrects", _other.c.role == "cites")
)
_CORRECTIONS_OF = _CORRECTIONS.where(among(_source.message, "keys"))

_ADD = insert(memories).returning(_item.key)
_ADD_SOURCES, _ADD_TERMS = insert(memory_sources), insert(memory_terms)
_SAVE = (
    update(memories)
    .where(_item.key == bindparam("of_key"))
    .values(vector=case((_item.text == bindparam("same_text"), _item.vector)))
)
_USE = (
    update(memories)
    .where(among(_item.key, "keys"), unindexed(_item.room) == bindparam("in_room"), _item.used_at < bindparam("at"))
    .values(used_at=bindparam("at"))
)


def add(tx: Tx, room: int, item: M, sources: Iterable[Source] = (), terms: Iterable[str] = ()) -> M:
    """Store a new item, to be found by `terms`. Returns it with its key."""
    item = dataclasses.replace(item, key=tx.execute(_ADD, {"room": room, **_row(item)}).scalar_one())
    add_sources(tx, [(item.key, source) for source in sources])
    _add_terms(tx, room, item, terms)
    return item


def add_sources(tx: Tx, sources: Sequence[tuple[int, Source]]) -> None:
    """Each comes with its item's key."""
    if sources:
        tx.execute(_ADD_SOURCES, [{"memory": key, **source._asdict()} for key, source in sources])


def save(tx: Tx, *items: Memory) -> None:
    """Overwrite stored items. One whose text has changed loses its vector."""
    if items:
        tx.execute(_SAVE, [{"of_key": item.key, "same_text": item.text, **_row(item)} for item in items])


def index(tx: Tx, room: int, item: Memory, terms: Iterable[str]) -> None:
    """From now on the item is found by these terms alone."""
    tx.execute(delete(memory_terms).where(_term.memory == item.key))
    _add_terms(tx, room, item, terms)


def note_use(tx: Tx, room: int, keys: Collection[int], at: datetime) -> None:
    if keys:
        tx.execute(_USE, {"in_room": room, "keys": list(keys), "at": at})


def replace(tx: Tx, items: Iterable[Memory], by: Memory) -> None:
    """These items hold no longer, for as long as `by` is stored."""
    save(tx, *(dataclasses.replace(item, replaced_by=by.key, replaced_at=by.said_at) for item in items))


def keep_replaced(tx: Tx, message_keys: Collection[int], view: type[Memory]) -> None:
    """The view's items that these messages ended stay ended when the messages go."""
    theirs = select(_source.memory).where(among(_source.message, message_keys), _source.role == "cites")
    ended = _item.replaced_by.in_(theirs), _item.view == view.VIEW
    tx.execute(update(memories).where(*ended).values(replaced_by=FOR_GOOD))


def remove(tx: Tx, keys: Collection[int]) -> None:
    """Delete items. What they had replaced is current again, unless they had been replaced in their turn."""
    if not keys:
        return
    deleted = delete(memories).where(among(_item.key, keys)).returning(_item.key, _item.replaced_by, _item.replaced_at)
    successors = {key: (by, at) for key, by, at in tx.execute(deleted)}
    for key, by in tx.execute(select(_item.key, _item.replaced_by).where(among(_item.replaced_by, keys))).all():
        passed, at = set(), None
        while by in successors and by not in passed:  # two facts can each have replaced the other
            passed.add(by)
            by, at = successors[by]
        tx.execute(update(memories).where(_item.key == key).values(replaced_by=by, replaced_at=at))


def erase(tx: Tx, room: int, message_keys: Collection[int], roles: Collection[SourceRole]) -> list[Memory]:
    """Cut these messages' ties of these roles, and delete each item that cannot stand without them.

    Returns every item that had such a tie.
    """
    tied = [(source, item) for source, item in from_messages(tx, room, Memory, message_keys) if source.role in roles]
    if not tied:
        return []
    tx.execute(delete(memory_sources).where(among(_source.message, message_keys), _source.role.in_(roles)))
    doomed = {item.key for source, item in tied if source.role in ("cites", "borrows")}
    if stated := {item.key for source, item in tied if source.role == "states"}:
        is_stated = select(_source.key).where(_source.memory == _item.key).exists()
        doomed.update(tx.scalars(select(_item.key).where(among(_item.key, stated), ~is_stated)))
    remove(tx, doomed)
    return list({item.key: item for _, item in tied}.values())


def detach(tx: Tx, message_keys: Collection[int]) -> None:
    """These messages are going, and what they state stays."""
    theirs = among(_source.message, message_keys), _source.role == "states"
    tx.execute(update(memory_sources).where(*theirs).values(message=None, span=None))


def merge(tx: Tx, duplicate: Memory, into: Memory) -> None:
    tx.execute(update(memory_sources).where(_source.memory == duplicate.key).values(memory=into.key))
    remove(tx, [duplicate.key])


def by_keys(tx: Tx, room: int, view: type[M], keys: Collection[int]) -> list[M]:
    """Anyone's in the room: the caller decides whose may be shown."""
    return [item for item in _read(tx, _BY_KEYS, room=room, keys=keys) if isinstance(item, view)] if keys else []


def by_ids(tx: Tx, room: int, view: type[M], ids: Iterable[str]) -> list[M]:
    return by_keys(tx, room, view, [key for each in ids for key in view.keys_for(each)])


def of_room(tx: Tx, room: int, view: type[M]) -> list[M]:
    return _oldest_first(_read(tx, _OF_VIEW, room=room, view=view.VIEW))


def of_person(tx: Tx, room: int, view: type[M], person: int, *, only_current: bool = False) -> list[M]:
    query = _CURRENT_OF_PERSON if only_current else _OF_PERSON
    return _oldest_first(_read(tx, query, room=room, view=view.VIEW, person=person))


def of_slot(
    tx: Tx, room: int, views: Iterable[type[M]], person: int, slot: str, senses: Collection[str] | None = None
) -> list[M]:
    """With `senses`, only the current items and those of these senses."""
    values = {"room": room, "views": [view.VIEW for view in views], "person": person, "slot": slot}
    if senses is None:
        return _oldest_first(_read(tx, _OF_SLOT, **values))
    found = {item.key: item for batch in batches(senses) for item in _read(tx, _AT_STAKE, **values, senses=batch)}
    return _oldest_first(found.values())


def weightiest(tx: Tx, room: int, view: type[M], person: int, limits: Mapping[Any, int]) -> list[M]:
    """So many of the person's current items of each of these slots."""
    return _read(tx, _weightiest(tuple(limits.items())), room=room, view=view.VIEW, person=person)


def latest(
    tx: Tx,
    room: int,
    view: type[M],
    member: int,
    limit: int,
    start: datetime | None = None,
    end: datetime | None = None,
) -> list[M]:
    """Newest first."""
    query = _LATEST if end is None else _LATEST_BY if start is None else _LATEST_WITHIN
    return _read(tx, query, room=room, view=view.VIEW, member=member, limit=limit, start=start, end=end)


def pinned(tx: Tx, room: int, view: type[M], member: int, limit: int) -> list[M]:
    """The latest current ones of a view or of its subclasses, oldest first."""
    return _read(tx, _pinned(_names(view)), room=room, member=member, limit=limit)[::-1]


def from_messages(
    tx: Tx, room: int, view: type[M], message_keys: Collection[int], *, only_replaced: bool = False
) -> list[tuple[Source, M]]:
    """The items that are tied to these messages, once for each tie."""
    query = _from_messages(_names(view), only_replaced)
    return (
        [_with_source(row) for row in tx.execute(query, {"room": room, "keys": message_keys})] if message_keys else []
    )


def said_of_slot(
    tx: Tx, room: int, views: Iterable[type[M]], person: int, slot: str, since: datetime | None = None
) -> list[tuple[Source, M]]:
    """Each statement of a slot's items, in the order sent."""
    values = {"room": room, "views": [view.VIEW for view in views], "person": person, "slot": slot, "since": since}
    return [_with_source(row) for row in tx.execute(_SAID_OF_SLOT_SINCE if since else _SAID_OF_SLOT, values)]


def sources(tx: Tx, keys: Collection[int], *roles: SourceRole) -> dict[int, list[int]]:
    """For each item, the keys of its messages of these roles, oldest first."""
    rows = tx.execute(_SOURCES, {"keys": keys}).all() if keys else []
    found: dict[int, list[int]] = {key: [] for key in keys}
    for row in sorted(rows, key=lambda row: (row.memory, row.source_said_at or 0, row.source_message or 0)):
        if row.source_role in roles and row.source_message:
            found[row.memory].append(row.source_message)
    return {key: list(dict.fromkeys(each)) for key, each in found.items()}


def resting_on_others(tx: Tx, room: int, view: type[Memory], person: int) -> set[int]:
    """The keys of the items that are tied to a message which this person did not write."""
    query = select(_item.key).join_from(memories, memory_sources).join(messages, messages.c.key == _source.message)
    is_anothers = (messages.c.person != person) | messages.c.author.is_(None)
    return set(tx.scalars(query.where(_item.room == room, _item.view == view.VIEW, is_anothers)))


def corrections(tx: Tx, message_keys: Collection[int]) -> dict[int, list[int]]:
    """For each of these messages that was corrected, the keys of those that did it."""
    found: dict[int, list[int]] = {}
    for corrected, message in tx.execute(_CORRECTIONS_OF, {"keys": message_keys}) if message_keys else ():
        found.setdefault(corrected, []).append(message)
    return found


def corrected_between(tx: Tx, room: int, first: int, last: int) -> set[int]:
    """The keys of the corrected messages among those of these positions."""
    within = select(messages.c.key).where(messages.c.room == room, messages.c.position.between(first, last))
    return set(tx.scalars(_CORRECTIONS.where(_source.message.in_(within))))


def postings(
    tx: Tx, room: int, view: type[Memory], owner: int, terms: Iterable[str], limit: int
) -> dict[str, list[int]]:
    """For each of the terms that is indexed, the keys of the owner's latest items that have it."""
    names, found = _hashes(tx, room, view.VIEW, terms), defaultdict(list)
    for start in range(0, len(names), TERMS_A_QUERY):
        values = {f"term_{number}": each for number, each in enumerate(list(names)[start : start + TERMS_A_QUERY])}
        for term, key in tx.execute(_postings(len(values)), {"room": room, "owner": owner, "limit": limit, **values}):
            found[names[term]].append(key)
    return dict(found)


def _names(view: type[Memory]) -> tuple[str, ...]:
    return tuple(name for name, each in VIEWS.items() if issubclass(each, view))


def _is_of(views: tuple[str, ...]) -> ColumnElement[bool]:
    """It only checks, as `unindexed` does."""
    return or_(*(_item.view.concat("") == name for name in views))


@cache
def _from_messages(views: tuple[str, ...], only_replaced: bool) -> Executable:
    query = _WITH_SOURCES.where(among(_source.message, "keys"), _is_of(views)).order_by(_source.key)
    return query.where(unindexed(_item.replaced_by).is_not(None)) if only_replaced else query


@cache
def _pinned(views: tuple[str, ...]) -> Executable:
    query = _IN_ROOM.where(_item.member == bindparam("member"), _item.pinned == true(), _item.replaced_by.is_(None))
    return query.where(_is_of(views)).order_by(*_NEWEST_FIRST).limit(bindparam("limit"))


@cache
def _weightiest(limits: tuple[tuple[str, int], ...]) -> Executable:
    ranked = _CURRENT_OF_PERSON.order_by(_item.weight.desc(), _item.key.desc())
    return union_all(*(select(ranked.where(_item.slot == slot).limit(most).subquery()) for slot, most in limits))


@cache
def _postings(count: int) -> Executable:
    """One statement with a limit for each term, so that a common term costs no more than a rare one."""
    own = select(_term.term, _term.memory).where(_term.room == bindparam("room"), _term.owner == bindparam("owner"))
    latest_first = own.order_by(_term.memory.desc()).limit(bindparam("limit"))
    return union_all(
        *(select(latest_first.where(_term.term == bindparam(f"term_{n}")).subquery()) for n in range(count))
    )


def _hashes(tx: Tx, room: int, view: str, terms: Iterable[str]) -> dict[int, str]:
    return {int.from_bytes(mark(tx, view, room, term)[:7]): term for term in terms}


def _add_terms(tx: Tx, room: int, item: Memory, terms: Iterable[str]) -> None:
    row = {"room": room, "owner": item.owner, "memory": item.key}
    if rows := [{**row, "term": each} for each in _hashes(tx, room, item.VIEW, terms)]:
        tx.execute(_ADD_TERMS, rows)


def _row(item: Memory) -> dict[str, Any]:
    details = {name: value for name, value in vars(item).items() if name not in _FIELDS}
    return {name: getattr(item, name) for name in _FIELDS if name != "key"} | {"view": item.VIEW, "details": details}


def _item_of(row: Sequence[Any]) -> Any:
    view, details = row[len(_FIELDS) : len(_COLUMNS)]
    own = {name: _frozen(value) for name, value in details.items()}
    return VIEWS[view](**dict(zip(_FIELDS, row, strict=False)), **own)


def _with_source(row: Sequence[Any]) -> tuple[Source, Any]:
    return Source(*map(_frozen, row[len(_COLUMNS) :])), _item_of(row)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _read(tx: Tx, query: Executable, **values: Any) -> list[Any]:
    return [_item_of(row) for row in tx.execute(query, values).all()]


def _oldest_first(items: Iterable[M]) -> list[M]:
    return sorted(items, key=lambda item: (item.first_said_at or item.said_at, item.key))
