"""Building a hub's indexes and vectors anew from its journals."""

from akira.memory.recall.embedding import embed_batch
from akira.memory.recall.indexing import documents
from akira.memory.recall.similarity import sees_every_room
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM
from akira.state.recall import ReindexReport
from akira.storage import index, journal, spellings, vectors


def rebuild(services: Services, hub: str) -> ReindexReport:
    """Safe beside a running bot, and to run again after an interruption."""
    with services.db.read() as tx:
        rooms = index.rooms_of(tx, hub)
    # Words first, for every room: they need no model, so nothing can keep them from being mended.
    messages = sum(_index_anew(services, room) for room in rooms)
    return ReindexReport(
        rooms=len(rooms), messages=messages, vectors=sum(_embed_anew(services, room) for room in rooms)
    )


def _index_anew(services: Services, room: int) -> int:
    """One transaction for each block, so that other writers get their turn."""
    count = block = 0
    while True:
        with services.db.write(room) as tx:
            if journal.head(tx, room).position < max(block * index.BLOCK, 1):
                return count
            if block == 0:
                spellings.clear(tx, room)
            scope = services.scope_of(tx, room, WHOLE_ROOM)
            entries = journal.after(tx, scope, block * index.BLOCK - 1, index.BLOCK)
            found = documents([entry for entry in entries if entry.position // index.BLOCK == block])
            index.clear_block(tx, room, block)
            index.add(tx, room, found)
        count += len(found)
        block += 1


def _embed_anew(services: Services, room: int) -> int:
    embedder = services.models.embedder
    if embedder is None:
        return 0
    with services.db.read() as tx:
        if not (sees_every_room(services, embedder) or vectors.space(tx, room)):
            return 0
    # An embedder that does not work must not cost the vectors that are there.
    dimensions = embedder.documents(["Akira"]).shape[1]
    with services.db.write(room) as tx:
        vectors.clear(tx, room)
        vectors.set_space(tx, room, vectors.Space(embedder.name, dimensions, 0))
    count, more = 0, True
    while more:
        embedded, more = embed_batch(services, embedder, room)
        count += embedded
    return count
