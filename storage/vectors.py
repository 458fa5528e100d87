"""The vectors of a room's messages and facts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, bindparam, delete, exists, insert, select, update

from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import packed
from akira.storage.sql import Tx, upsert
from akira.storage.tables.facts import facts
from akira.storage.tables.journal import messages
from akira.storage.tables.recall import vector_sketches, vector_spaces, vectors

Kind = Literal["message", "fact", "note"]
Floats = NDArray[np.float32]

BLOCK = 128
BLOCKS_SCANNED = 512
SKETCH_WORDS = 8

_SKETCH = np.dtype([("key", "<i8"), ("position", "<i8"), ("person", "<i8"), ("signs", "<u8", SKETCH_WORDS)])
_vector, _sketch, _space = vectors.c, vector_sketches.c, vector_spaces.c

_SPACE = select(_space.model, _space.dimensions, _space.position).where(_space.room == bindparam("room"))
_SKETCHES = select(_sketch.block, _sketch.data).where(_sketch.room == bindparam("room"))
_LATEST_SKETCHES = _SKETCHES.order_by(_sketch.block.desc()).limit(BLOCKS_SCANNED)
_VECTORS = select(_vector.item, _vector.vector).where(
    _vector.room == bindparam("room"),
    _vector.kind == bindparam("kind"),
    _vector.item.in_(bindparam("keys", expanding=True)),
)
_FACT_KEYS = (
    select(facts.c.key)
    .where(facts.c.room == bindparam("room"), facts.c.superseded_at.is_(None))
    .order_by((facts.c.person == bindparam("person")).desc(), facts.c.key.desc())
    .limit(bindparam("limit"))
)


class Space(NamedTuple):
    """Where a room's vectors come from, and how far they have come."""

    model: str
    dimensions: int
    position: int


class Item(NamedTuple):
    """A message or fact to embed. A fact's position is 0."""

    kind: Kind
    key: int
    position: int
    person: int
    text: str


def space(tx: Tx, room: int) -> Space | None:
    row = tx.execute(_SPACE, {"room": room}).first()
    return Space(*row) if row else None


def set_space(tx: Tx, room: int, new: Space) -> None:
    tx.execute(upsert(tx, vector_spaces, *Space._fields), {"room": room, **new._asdict()})


def messages_without(tx: Tx, room: int, after: int, limit: int) -> list[Item]:
    """Messages past a position that are evidence and have no vector, in order of run_input."""
    column = messages.c
    query = (
        select(column.key, column.position, column.person, column.text)
        .where(column.room == room, column.position > after, column.origin.in_(("live", "import")))
        .where(_lacks(room, "message", column.key))
    )
    return [Item("message", *row) for row in tx.execute(query.order_by(column.position).limit(limit))]


def facts_without(tx: Tx, room: int, limit: int) -> list[Item]:
    column = facts.c
    query = select(column.key, column.person, column.text).where(
        column.room == room, column.superseded_at.is_(None), _lacks(room, "fact", column.key)
    )
    rows = tx.execute(query.order_by(column.key).limit(limit))
    return [Item("fact", key, 0, person, text) for key, person, text in rows]


def add(tx: Tx, room: int, embedded: Sequence[tuple[Item, Floats]]) -> None:
    if not embedded:
        return
    rows = [{"room": room, "kind": item.kind, "item": item.key, "vector": vector} for item, vector in embedded]
    tx.execute(insert(vectors), rows)
    sketches: dict[tuple[int, ...], bytes] = defaultdict(bytes)
    for item, vector in embedded:
        if item.kind == "message":
            record = (item.key, item.position, item.person, _signs(vector))
            sketches[room, item.position // BLOCK] += np.array(record, _SKETCH).tobytes()
    packed.append(tx, vector_sketches, sketches)


def remove(tx: Tx, room: int, kind: Kind, keys: Collection[int]) -> None:
    """For messages call `remove_messages`, which covers their sketches too."""
    for batch in packed.batches(keys):
        tx.execute(delete(vectors).where(_vector.room == room, _vector.kind == kind, _vector.item.in_(batch)))


def remove_messages(tx: Tx, room: int, keys: Collection[int], positions: Sequence[int]) -> None:
    """Those that are still in the journal afterwards, edited, will be embedded again."""
    if not keys or space(tx, room) is None:
        return
    remove(tx, room, "message", keys)
    changed: dict[tuple[int, ...], bytes] = {}
    for blocks in packed.batches({position // BLOCK for position in positions}):
        for block, data in tx.execute(_SKETCHES.where(_sketch.block.in_(blocks)), {"room": room}):
            records = np.frombuffer(data, _SKETCH)
            changed[room, block] = records[~np.isin(records["position"], positions)].tobytes()
    packed.replace(tx, vector_sketches, changed)
    before = min(positions) - 1
    tx.execute(update(vector_spaces).where(_space.room == room, _space.position > before).values(position=before))


def clear(tx: Tx, room: int) -> None:
    for table in (vectors, vector_sketches, vector_spaces):
        tx.execute(delete(table).where(table.c.room == room))


def by_keys(tx: Tx, room: int, kind: Kind, keys: Collection[int]) -> dict[int, Floats]:
    rows = tx.execute(_VECTORS, {"room": room, "kind": kind, "keys": list(keys)}).all()
    return {row.item: row.vector for row in rows}


def of_facts(tx: Tx, scope: Scope, limit: int) -> dict[int, Floats]:
    """The vectors of current facts: the asker's own first, then the room's newest."""
    keys = tx.scalars(_FACT_KEYS, {"room": scope.room, "person": scope.person, "limit": limit}).all()
    return by_keys(tx, scope.room, "fact", keys)


def by_nearness(tx: Tx, scope: Scope, vector: Floats) -> NDArray[np.void]:
    """The `key` and `position` of the latest messages that the scope may read, roughly the nearest first."""
    rows = tx.execute(_LATEST_SKETCHES, {"room": scope.room}).all()
    records = np.frombuffer(b"".join(data for _, data in rows), _SKETCH)
    if scope.member != WHOLE_ROOM:
        records = records[records["person"] == scope.member]
    distances = np.bitwise_count(records["signs"] ^ _signs(vector)).sum(axis=1, dtype=np.uint16)
    nearest: NDArray[np.void] = records.take(np.argsort(distances, kind="stable"))
    return nearest


def _signs(vector: Floats) -> NDArray[np.uint64]:
    bits = np.zeros(SKETCH_WORDS * 64, bool)
    bits[: len(vector)] = vector[: len(bits)] > 0
    return np.packbits(bits).view("<u8")


def _lacks(room: int, kind: Kind, key: ColumnElement[int]) -> ColumnElement[bool]:
    return ~exists().where(_vector.room == room, _vector.kind == kind, _vector.item == key)
