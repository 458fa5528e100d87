"""The vectors of a room's messages and facts. A message's row holds one for each of its passages, end to end."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Executable,
    LargeBinary,
    Row,
    bindparam,
    delete,
    exists,
    insert,
    select,
    type_coerce,
    update,
)

from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import journal, packed
from akira.storage.sql import Tx, insert_missing, upsert
from akira.storage.tables.facts import facts
from akira.storage.tables.journal import messages
from akira.storage.tables.recall import hub_embedders, vector_sketches, vector_spaces, vectors

Kind = Literal["message", "fact", "note"]
Floats = NDArray[np.float32]

BLOCK = 128
BLOCKS_SCANNED = 512
SKETCH_WORDS = 8
ORDINARY_SAMPLE = 32

_SKETCH = np.dtype([("key", "<i8"), ("position", "<i8"), ("person", "<i8"), ("signs", "<u8", SKETCH_WORDS)])
_vector, _sketch, _space = vectors.c, vector_sketches.c, vector_spaces.c

_SPACE = select(_space.model, _space.dimensions, _space.position).where(_space.room == bindparam("room"))
_SKETCHES = select(_sketch.block, _sketch.data).where(_sketch.room == bindparam("room"))
_LATEST_SKETCHES = _SKETCHES.order_by(_sketch.block.desc()).limit(BLOCKS_SCANNED)
_OF_KIND = select(_vector.item, type_coerce(_vector.vector, LargeBinary)).where(
    _vector.room == bindparam("room"), _vector.kind == bindparam("kind")
)
_VECTORS = _OF_KIND.where(_vector.item.in_(bindparam("keys", expanding=True)))
_LATEST = _OF_KIND.order_by(_vector.item.desc()).limit(ORDINARY_SAMPLE)
_HUBS_MODEL = select(hub_embedders.c.model).where(hub_embedders.c.hub == bindparam("hub"))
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


def model_of_hub(tx: Tx, hub: str) -> str | None:
    model: str | None = tx.scalar(_HUBS_MODEL, {"hub": hub})
    return model


def set_model_of_hub(tx: Tx, hub: str, model: str, *, replace: bool) -> None:
    statement = upsert(tx, hub_embedders, "model") if replace else insert_missing(tx, hub_embedders)
    tx.execute(statement, {"hub": hub, "model": model})


def rooms_by_model(tx: Tx) -> list[tuple[int, str]]:
    return [(room, model) for room, model in tx.execute(select(_space.room, _space.model))]


def count_waiting(tx: Tx, room: int) -> int:
    """About how many messages have yet to be embedded."""
    done = space(tx, room)
    return journal.head(tx, room).position - (done.position if done else 0)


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
    """Each item comes with a row of numbers for each of its passages."""
    if not embedded:
        return
    rows = [{"room": room, "kind": item.kind, "item": item.key, "vector": found.ravel()} for item, found in embedded]
    tx.execute(insert(vectors), rows)
    sketches: dict[tuple[int, ...], bytes] = defaultdict(bytes)
    for item, found in embedded:
        if item.kind == "message":
            records = [(item.key, item.position, item.person, _signs(vector)) for vector in found]
            sketches[room, item.position // BLOCK] += np.array(records, _SKETCH).tobytes()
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


def of_messages(tx: Tx, room: int, keys: Collection[int], dimensions: int) -> tuple[NDArray[np.int64], Floats]:
    """The vectors of these messages' passages, and for each the key of its message."""
    rows = [row for batch in packed.batches(keys) for row in _read(tx, _VECTORS, room, "message", keys=batch)]
    owners = np.repeat(
        np.array([key for key, _ in rows], np.int64), [len(data) // (2 * dimensions) for _, data in rows]
    )
    return owners, _floats(b"".join(data for _, data in rows)).reshape(-1, dimensions)


def latest(tx: Tx, room: int, dimensions: int) -> Floats:
    return _floats(b"".join(data for _, data in _read(tx, _LATEST, room, "message"))).reshape(-1, dimensions)


def of_facts(tx: Tx, scope: Scope, limit: int) -> dict[int, Floats]:
    """The vectors of current facts: the asker's own first, then the room's newest."""
    keys = tx.scalars(_FACT_KEYS, {"room": scope.room, "person": scope.person, "limit": limit}).all()
    return (
        {key: _floats(data) for key, data in _read(tx, _VECTORS, scope.room, "fact", keys=list(keys))} if keys else {}
    )


def nearest(tx: Tx, scope: Scope, vector: Floats, count: int) -> list[int]:
    """The positions of the messages that are roughly the nearest, among the latest that the scope may read."""
    rows = tx.execute(_LATEST_SKETCHES, {"room": scope.room}).all()
    records = np.frombuffer(b"".join(data for _, data in rows), _SKETCH)
    if scope.member != WHOLE_ROOM:
        records = records[records["person"] == scope.member]
    distances = np.bitwise_count(records["signs"] ^ _signs(vector)).sum(axis=1, dtype=np.uint16)
    positions: list[int] = records["position"][np.argsort(distances, kind="stable")[:count]].tolist()
    return positions


def _read(tx: Tx, query: Executable, room: int, kind: Kind, **values: object) -> Sequence[Row[int, bytes]]:
    return tx.execute(query, {"room": room, "kind": kind, **values}).all()


def _floats(data: bytes) -> Floats:
    return np.frombuffer(data, "<f2").astype(np.float32)


def _signs(vector: Floats) -> NDArray[np.uint64]:
    bits = np.zeros(SKETCH_WORDS * 64, bool)
    bits[: len(vector)] = vector[: len(bits)] > 0
    return np.packbits(bits).view("<u8")


def _lacks(room: int, kind: Kind, key: ColumnElement[int]) -> ColumnElement[bool]:
    return ~exists().where(_vector.room == room, _vector.kind == kind, _vector.item == key)
