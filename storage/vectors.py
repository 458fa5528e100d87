"""The vectors of a room's messages, facts and notes. A message's row holds one for each of its passages, end to end."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    bindparam,
    delete,
    exists,
    insert,
    select,
    update,
)

from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.memories import Memory, StoredFact, StoredNote
from akira.storage import journal, sql
from akira.storage.sql import Tx, among, insert_missing, upsert
from akira.storage.tables.journal import messages
from akira.storage.tables.memories import memories
from akira.storage.tables.recall import hub_embedders, message_vectors, vector_sketches, vector_spaces

Floats = NDArray[np.float32]

BLOCK = 128
BLOCKS_SCANNED = 512
SKETCH_WORDS = 8
ORDINARY_SAMPLE = 32

_SKETCH = np.dtype([("key", "<i8"), ("position", "<i8"), ("person", "<i8"), ("signs", "<u8", SKETCH_WORDS)])
_vector, _sketch, _space = message_vectors.c, vector_sketches.c, vector_spaces.c

_SPACE = select(_space.model, _space.dimensions, _space.position).where(_space.room == bindparam("room"))
_SKETCHES = select(_sketch.block, _sketch.data).where(_sketch.room == bindparam("room"))
_LATEST_SKETCHES = _SKETCHES.order_by(_sketch.block.desc()).limit(BLOCKS_SCANNED)
_IN_ROOM = select(_vector.message, _vector.vector).where(_vector.room == bindparam("room"))
_VECTORS = _IN_ROOM.where(among(_vector.message, "keys"))
_LATEST = _IN_ROOM.order_by(_vector.message.desc()).limit(ORDINARY_SAMPLE)
_HUBS_MODEL = select(hub_embedders.c.model).where(hub_embedders.c.hub == bindparam("hub"))
_item = memories.c
_IS_SEARCHED = (_item.view == StoredNote.VIEW) | ((_item.view == StoredFact.VIEW) & _item.replaced_by.is_(None))
_OF_MEMORIES = (
    select(_item.key, _item.vector)
    .where(_item.room == bindparam("room"), _item.view == bindparam("view"), _item.member == bindparam("member"))
    .where(_item.vector.is_not(None), _IS_SEARCHED)
    .order_by((_item.person == bindparam("first")).desc(), _item.said_at.desc())
    .limit(bindparam("limit"))
)


class Space(NamedTuple):
    """Where a room's vectors come from, and how far they have come."""

    model: str
    dimensions: int
    position: int


class Item(NamedTuple):
    """A message to embed, or with position 0 an item of the store."""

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
    """Messages past a position that are evidence and have no vector, in order of arrival."""
    column = messages.c
    query = (
        select(column.key, column.position, column.person, column.text)
        .where(column.room == room, column.position > after, column.origin.in_(("live", "import")))
        .where(~exists().where(_vector.room == room, _vector.message == column.key))
    )
    return [Item(*row) for row in tx.execute(query.order_by(column.position).limit(limit))]


def memories_without(tx: Tx, room: int, limit: int) -> list[Item]:
    """Current facts, and notes with the words that they are asked for by."""
    query = select(_item.key, _item.person, _item.text, _item.details).where(_item.room == room, _item.vector.is_(None))
    query = query.where(_item.view.in_([StoredFact.VIEW, StoredNote.VIEW]), _IS_SEARCHED)
    rows = tx.execute(query.order_by(_item.key).limit(limit))
    return [Item(key, 0, person, f"{text} {details.get('words', '')}".strip()) for key, person, text, details in rows]


def add(tx: Tx, room: int, embedded: Sequence[tuple[Item, Floats]]) -> None:
    """Each item comes with a row of numbers for each of its passages."""
    rows = []
    sketches: dict[tuple[int, ...], bytes] = defaultdict(bytes)
    for item, found in embedded:
        data = found.astype("<f2").tobytes()
        if item.position:
            rows.append({"room": room, "message": item.key, "vector": data})
            records = [(item.key, item.position, item.person, _signs(vector)) for vector in found]
            sketches[room, item.position // BLOCK] += np.array(records, _SKETCH).tobytes()
        else:
            tx.execute(update(memories).where(_item.key == item.key).values(vector=data))
    if rows:
        tx.execute(insert(message_vectors), rows)
        sql.append_packed(tx, vector_sketches, sketches)


def remove_messages(tx: Tx, room: int, keys: Collection[int], positions: Sequence[int]) -> None:
    """Those that are still in the journal afterwards, edited, will be embedded again."""
    if not keys or space(tx, room) is None:
        return
    tx.execute(delete(message_vectors).where(_vector.room == room, among(_vector.message, keys)))
    changed: dict[tuple[int, ...], bytes] = {}
    for blocks in sql.batches({position // BLOCK for position in positions}):
        for block, data in tx.execute(_SKETCHES.where(_sketch.block.in_(blocks)), {"room": room}):
            records = np.frombuffer(data, _SKETCH)
            changed[room, block] = records[~np.isin(records["position"], positions)].tobytes()
    sql.replace_packed(tx, vector_sketches, changed)
    before = min(positions) - 1
    tx.execute(update(vector_spaces).where(_space.room == room, _space.position > before).values(position=before))


def clear(tx: Tx, room: int) -> None:
    tx.execute(update(memories).where(_item.room == room, _item.vector.is_not(None)).values(vector=None))
    for table in (message_vectors, vector_sketches, vector_spaces):
        tx.execute(delete(table).where(table.c.room == room))


def of_messages(tx: Tx, room: int, keys: Collection[int], dimensions: int) -> tuple[NDArray[np.int64], Floats]:
    """The vectors of these messages' passages, and for each the key of its message."""
    rows = tx.execute(_VECTORS, {"room": room, "keys": keys}).all()
    owners = np.repeat(
        np.array([key for key, _ in rows], np.int64), [len(data) // (2 * dimensions) for _, data in rows]
    )
    return owners, _floats(b"".join(data for _, data in rows)).reshape(-1, dimensions)


def latest(tx: Tx, room: int, dimensions: int) -> Floats:
    return _floats(b"".join(data for _, data in tx.execute(_LATEST, {"room": room}))).reshape(-1, dimensions)


def of_memories(
    tx: Tx, room: int, view: type[Memory], member: int, limit: int, dimensions: int, first: int = WHOLE_ROOM
) -> tuple[list[int], Floats]:
    """The keys of a view's newest items that have a vector, and a row for each. Those of person `first` lead."""
    values = {"room": room, "view": view.VIEW, "member": member, "first": first, "limit": limit}
    rows = [row for row in tx.execute(_OF_MEMORIES, values) if len(row.vector) == 2 * dimensions]
    return [key for key, _ in rows], _floats(b"".join(data for _, data in rows)).reshape(-1, dimensions)


def nearest(tx: Tx, scope: Scope, vector: Floats, count: int) -> list[int]:
    """The positions of the messages that are roughly the nearest, among the latest that the scope may read."""
    rows = tx.execute(_LATEST_SKETCHES, {"room": scope.room}).all()
    records = np.frombuffer(b"".join(data for _, data in rows), _SKETCH)
    if scope.member != WHOLE_ROOM:
        records = records[records["person"] == scope.member]
    distances = np.bitwise_count(records["signs"] ^ _signs(vector)).sum(axis=1, dtype=np.uint16)
    positions: list[int] = records["position"][np.argsort(distances, kind="stable")[:count]].tolist()
    return positions


def _floats(data: bytes) -> Floats:
    return np.frombuffer(data, "<f2").astype(np.float32)


def _signs(vector: Floats) -> NDArray[np.uint64]:
    bits = np.zeros(SKETCH_WORDS * 64, bool)
    bits[: len(vector)] = vector[: len(bits)] > 0
    return np.packbits(bits).view("<u8")
