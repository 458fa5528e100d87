"""Reading and writing notes, their sources and their index."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import asdict, fields
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import (
    Executable,
    LargeBinary,
    bindparam,
    delete,
    exists,
    false,
    func,
    insert,
    literal,
    select,
    type_coerce,
    union_all,
    update,
)

from akira.state.journal import Scope
from akira.state.notes import CONDENSED, NoteBody, StoredNote
from akira.storage.packed import batches
from akira.storage.sql import Tx, insert_missing, mark, unindexed
from akira.storage.tables.journal import messages
from akira.storage.tables.notes import note_rereads, note_sources, note_terms, notes
from akira.storage.tables.recall import vectors
from akira.storage.vectors import Floats, Item

TERMS_A_QUERY = 16
MOST_COUNTED = 2000

_note, _source, _term, _reread = notes.c, note_sources.c, note_terms.c, note_rereads.c
_FIELDS = [field.name for field in fields(StoredNote)]
_COLUMNS = select(*(_note[name] for name in _FIELDS))
_IN_SCOPE = _note.room == bindparam("room"), _note.member == bindparam("member")
_NEWEST_FIRST = _COLUMNS.where(*_IN_SCOPE).order_by(_note.said_at.desc(), _note.key.desc()).limit(bindparam("limit"))
_LATEST = _NEWEST_FIRST.where(_note.kind != CONDENSED)
_LATEST_BY = _LATEST.where(_note.said_at <= bindparam("moment"))
_WITHIN = _LATEST_BY.where(_note.said_at >= bindparam("start"))
_LOG = _NEWEST_FIRST.where(_note.in_log == bindparam("in_log"), _note.replaced_by.is_(None))
_BY_KEYS = _COLUMNS.where(
    _note.key.in_(bindparam("keys", expanding=True)),
    unindexed(_note.room) == bindparam("room"),
    _note.member == bindparam("member"),
)
_COUNT = select(func.count()).select_from(select(_note.key).where(*_IN_SCOPE).limit(MOST_COUNTED).subquery())
_vector = vectors.c
_VECTORS = (
    select(_note.key, type_coerce(_vector.vector, LargeBinary))
    .where(*_IN_SCOPE, _vector.room == _note.room, _vector.kind == "note", _vector.item == _note.key)
    .order_by(_note.said_at.desc())
    .limit(bindparam("limit"))
)
_CITED = select(_source.note, _source.message).where(_source.note.in_(bindparam("keys", expanding=True)), _source.cited)


def add(tx: Tx, room: int, body: NoteBody, cited: Collection[int], others: Collection[int] = ()) -> int:
    """Store a note that cites some messages and may hold words of `others`. Returns its key."""
    row = {"room": room, "in_log": True, **asdict(body)}
    key: int = tx.execute(insert(notes).returning(_note.key), row).scalar_one()
    if sources := [{"room": room, "message": each, "note": key, "cited": each in cited} for each in {*cited, *others}]:
        tx.execute(insert(note_sources), sources)
    return key


def inherit_sources(tx: Tx, room: int, key: int, parents: Collection[int]) -> None:
    """Make a note go whenever one of the messages behind `parents` changes."""
    theirs = select(_source.room, _source.message, literal(key), false()).where(_source.note.in_(parents)).distinct()
    tx.execute(insert(note_sources).from_select(["room", "message", "note", "cited"], theirs))


def index(tx: Tx, room: int, member: int, key: int, terms: Iterable[str]) -> None:
    tx.execute(delete(note_terms).where(_term.note == key))
    if rows := [{"room": room, "member": member, "term": each, "note": key} for each in _hashes(tx, room, terms)]:
        tx.execute(insert(note_terms), rows)


def mark_replaced(tx: Tx, room: int, key: int, by: int) -> None:
    tx.execute(update(notes).where(_note.room == room, _note.key == key).values(replaced_by=by))


def set_in_log(tx: Tx, room: int, keys: Collection[int], *, in_log: bool) -> None:
    for batch in batches(keys):
        tx.execute(update(notes).where(unindexed(_note.room) == room, _note.key.in_(batch)).values(in_log=in_log))


def remove(tx: Tx, room: int, keys: Collection[int]) -> None:
    """What they replaced is current again, unless they had been replaced in their turn."""
    successors: dict[int, int | None] = {}
    for batch in batches(keys):
        deleted = delete(notes).where(_note.key.in_(batch)).returning(_note.key, _note.replaced_by)
        successors.update((key, successor) for key, successor in tx.execute(deleted))
        tx.execute(delete(note_sources).where(_source.note.in_(batch)))
        tx.execute(delete(note_terms).where(_term.note.in_(batch)))
    for batch in batches(keys):
        orphans = select(_note.key, _note.replaced_by).where(_note.room == room, _note.replaced_by.in_(batch))
        for key, successor in tx.execute(orphans).all():
            while successor in successors:
                successor = successors[successor]
            tx.execute(update(notes).where(_note.key == key).values(replaced_by=successor))


def latest(tx: Tx, scope: Scope, limit: int, by: datetime | None = None) -> list[StoredNote]:
    """Newest first."""
    return _read(tx, _LATEST_BY, scope, limit=limit, moment=by) if by else _read(tx, _LATEST, scope, limit=limit)


def within(tx: Tx, scope: Scope, start: datetime, end: datetime, limit: int) -> list[StoredNote]:
    return _read(tx, _WITHIN, scope, start=start, moment=end, limit=limit)


def log(tx: Tx, scope: Scope, limit: int) -> list[StoredNote]:
    """The digest's lines that nothing has replaced, oldest first."""
    return _read(tx, _LOG, scope, in_log=True, limit=limit)[::-1]


def by_keys(tx: Tx, scope: Scope, keys: Collection[int]) -> list[StoredNote]:
    return [note for batch in batches(keys) for note in _read(tx, _BY_KEYS, scope, keys=batch)]


def of_room(tx: Tx, room: int) -> list[StoredNote]:
    """Every member's, less the condensed lines."""
    query = _COLUMNS.where(_note.room == room, _note.kind != CONDENSED).order_by(_note.said_at, _note.key)
    return [StoredNote(**row) for row in tx.execute(query).mappings()]


def count(tx: Tx, scope: Scope) -> int:
    """Counts no further than MOST_COUNTED."""
    return tx.execute(_COUNT, {"room": scope.room, "member": scope.member}).scalar_one()


def postings(tx: Tx, scope: Scope, terms: Iterable[str], limit: int) -> dict[str, list[int]]:
    """For each of the terms that is indexed, the keys of the latest notes with it."""
    hashed, found = _hashes(tx, scope.room, terms), defaultdict(list)
    for start in range(0, len(hashed), TERMS_A_QUERY):
        values = {f"term_{number}": each for number, each in enumerate(list(hashed)[start : start + TERMS_A_QUERY])}
        scoped = {"room": scope.room, "member": scope.member, "limit": limit}
        for term, key in tx.execute(_postings(len(values)), scoped | values):
            found[hashed[term]].append(key)
    return dict(found)


def without_vectors(tx: Tx, room: int, limit: int) -> list[Item]:
    """The notes that wait for the embedder, each with the words that it is asked for by."""
    embedded = exists().where(_vector.room == room, _vector.kind == "note", _vector.item == _note.key)
    query = select(_note.key, _note.text, _note.words).where(_note.room == room, _note.kind != CONDENSED, ~embedded)
    rows = tx.execute(query.order_by(_note.key).limit(limit))
    return [Item("note", key, 0, 0, f"{text} {words}") for key, text, words in rows]


def vectors_of(tx: Tx, scope: Scope, limit: int, dimensions: int) -> tuple[list[int], Floats]:
    """The keys of the latest notes that have a vector, and a row for each."""
    rows = tx.execute(_VECTORS, {"room": scope.room, "member": scope.member, "limit": limit}).all()
    numbers = np.frombuffer(b"".join(data for _, data in rows), "<f2").astype(np.float32)
    return [key for key, _ in rows], numbers.reshape(-1, dimensions)


def positions(tx: Tx, message_keys: Collection[int]) -> list[int]:
    query = select(messages.c.position)
    return [each for batch in batches(message_keys) for each in tx.scalars(query.where(messages.c.key.in_(batch)))]


def cited(tx: Tx, keys: Collection[int]) -> dict[int, list[int]]:
    """For each note, the keys of the messages that it cites."""
    found: dict[int, list[int]] = {key: [] for key in keys}
    for batch in batches(keys):
        for note, message in sorted(map(tuple, tx.execute(_CITED, {"keys": batch}))):
            found[note].append(message)
    return found


def depended_on(tx: Tx, keys: Collection[int]) -> dict[int, list[int]]:
    """For each of a few notes, the keys of all the messages that it goes with, cited or not."""
    found: dict[int, list[int]] = {key: [] for key in keys}
    for note, message in tx.execute(select(_source.note, _source.message).where(_source.note.in_(keys))):
        found[note].append(message)
    return found


def resting_on(tx: Tx, room: int, message_keys: Collection[int], *, citing: bool = False) -> set[int]:
    """The keys of the notes and condensed lines that depend on these messages, or only of those `citing` them."""
    query = select(_source.note).where(_source.room == room, *([_source.cited] if citing else []))
    return {key for batch in batches(message_keys) for key in tx.scalars(query.where(_source.message.in_(batch)))}


def resting_on_others(tx: Tx, room: int, person: int) -> set[int]:
    """The keys of the notes that depend on a message which this person did not write."""
    query = select(_source.note).join_from(note_sources, messages, messages.c.key == _source.message)
    return set(
        tx.scalars(query.where(_source.room == room, (messages.c.person != person) | messages.c.author.is_(None)))
    )


def condensed_into(tx: Tx, room: int, keys: Collection[int], limit: int) -> list[int]:
    """The latest notes whose messages are behind the condensed lines among `keys`."""
    found: set[int] = set()
    for batch in batches(keys):
        lines = select(_note.key).where(_note.key.in_(batch), _note.kind == CONDENSED)
        behind = select(_source.message).where(_source.note.in_(lines)).correlate(None)
        theirs = select(_source.note).where(_source.room == room, _source.message.in_(behind), _source.cited)
        found.update(tx.scalars(theirs.distinct().order_by(_source.note.desc()).limit(limit)))
    return sorted(found)[-limit:]


def ask_reread(tx: Tx, room: int, message_keys: Collection[int]) -> None:
    for batch in batches(message_keys):
        stored = select(messages.c.room, messages.c.key).where(messages.c.key.in_(batch))
        if rows := [{"room": room, "message": key} for its_room, key in tx.execute(stored) if its_room == room]:
            tx.execute(insert_missing(tx, note_rereads), rows)


def rereads(tx: Tx, room: int, limit: int) -> list[int]:
    return list(tx.scalars(select(_reread.message).where(_reread.room == room).order_by(_reread.message).limit(limit)))


def drop_rereads(tx: Tx, room: int, message_keys: Collection[int]) -> None:
    for batch in batches(message_keys):
        tx.execute(delete(note_rereads).where(_reread.room == room, _reread.message.in_(batch)))


@cache
def _postings(count: int) -> Executable:
    """One statement with a limit for each term, so that a common term costs no more than a rare one."""
    scoped = select(_term.term, _term.note).where(_term.room == bindparam("room"), _term.member == bindparam("member"))
    latest_first = scoped.order_by(_term.note.desc()).limit(bindparam("limit"))
    return union_all(
        *(select(latest_first.where(_term.term == bindparam(f"term_{n}")).subquery()) for n in range(count))
    )


def _hashes(tx: Tx, room: int, terms: Iterable[str]) -> dict[int, str]:
    return {int.from_bytes(mark(tx, "note", room, term)[:7]): term for term in terms}


def _read(tx: Tx, query: Executable, scope: Scope, **values: Any) -> list[StoredNote]:
    rows = tx.execute(query, {"room": scope.room, "member": scope.member, **values})
    return [StoredNote(**dict(zip(_FIELDS, row, strict=True))) for row in rows]
