"""Building indexes and vectors anew from the journal, beside a running bot."""

from collections.abc import Iterator

from akira.language.terms import analyser
from akira.memory.notes import view as notes
from akira.memory.recall.indexing import current_analyser, documents
from akira.memory.recall.similarity import embed_batch, sees_every_room
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.reports import Progress, ReindexReport
from akira.storage import index, jobs, journal, spellings, vectors
from akira.storage.sql import Tx


def reconsider(services: Services) -> None:
    """At start-up: queue the rooms that another analyser indexed."""
    with services.db.read() as tx:
        outdated = [pair for pair in index.analysers_in_use(tx) if pair[1] != analyser(pair[0]).version]
        due = [room for pair in outdated for room in index.rooms_analysed_by(tx, *pair)]
    if due:
        with services.db.write() as tx:
            for room in due:
                jobs.schedule(tx, jobs.Job("index", room, WHOLE_ROOM), services.now())


def rebuild(services: Services, hub: str, progress: Progress | None = None) -> ReindexReport:
    """Safe to run again after an interruption. `progress` follows the embedding, which is the slow part."""
    with services.db.read() as tx:
        scopes = [services.scope_of(tx, room, WHOLE_ROOM) for room in index.rooms_of(tx, hub)]
    # Words first, for every room: they need no model, so nothing can keep them from being mended.
    messages = sum(len(entries) for scope in scopes for entries in _index_anew(services, scope))
    _drop_vectors(services, hub, scopes)
    return ReindexReport(rooms=len(scopes), messages=messages, vectors=embed_waiting(services, hub, progress))


def embed_waiting(services: Services, hub: str, progress: Progress | None = None) -> int:
    """Embed now what the hub's rooms have waiting, and say how many items that was."""
    embedder = services.models.embedder
    if embedder is None:
        return 0
    with services.db.read() as tx:
        every = [services.scope_of(tx, room, WHOLE_ROOM) for room in index.rooms_of(tx, hub)]
        scopes = [scope for scope in every if sees_every_room(embedder, scope) or vectors.space(tx, scope.room)]
        total = sum(vectors.count_waiting(tx, scope.room) for scope in scopes)
    count = 0
    for scope in scopes:
        # The lock is the background job's, which would otherwise embed the same messages.
        with services.db.locks.hold(f"job:vectors:{scope.room}:{WHOLE_ROOM}"):
            more = True
            while more:
                embedded, more = embed_batch(services, embedder, scope)
                count += embedded
                if progress:
                    progress(min(count, total), total)
    return count


def index_block(services: Services, scope: Scope, block: int) -> list[Entry] | None:
    """Index one block of positions anew, and return its messages; None past the room's last.

    The messages are read and analysed before the write begins, so that other writers wait only for the swap.
    """
    with services.db.read() as tx:
        head, entries = journal.head(tx, scope.room), _entries_of(tx, scope, block)
    if head.position < max(block * index.BLOCK, 1):
        return None
    using = analyser(scope.profile.language)
    found = documents(entries, using)
    with services.db.write(scope.room) as tx:
        current_analyser(services, tx, scope)
        if journal.head(tx, scope.room) != head:
            read = {entry.key: (entry, document) for entry, document in zip(entries, found, strict=True)}
            entries = _entries_of(tx, scope, block)
            found = [
                read[each.key][1] if read.get(each.key, [None])[0] == each else documents([each], using)[0]
                for each in entries
            ]
        if block == 0:
            spellings.clear(tx, scope.room)
            notes.reindex(tx, scope)
        index.clear_block(tx, scope.room, block)
        index.add(tx, scope.room, found)
    return entries


def _entries_of(tx: Tx, scope: Scope, block: int) -> list[Entry]:
    entries = journal.after(tx, scope, block * index.BLOCK - 1, index.BLOCK)
    return [entry for entry in entries if entry.is_evidence and entry.position // index.BLOCK == block]


def _index_anew(services: Services, scope: Scope) -> Iterator[list[Entry]]:
    block = 0
    while (entries := index_block(services, scope, block)) is not None:
        yield entries
        block += 1


def _drop_vectors(services: Services, hub: str, scopes: list[Scope]) -> None:
    """Make the hub this embedder's. A room that had vectors is marked, so that it gets them again."""
    embedder = services.models.embedder
    if embedder is None or not scopes:
        return
    # An embedder that does not work must not cost the vectors that are there.
    dimensions = embedder.documents(["Akira"]).shape[1]
    with services.db.write() as tx:
        vectors.set_model_of_hub(tx, hub, embedder.name, replace=True)
    for scope in scopes:
        with services.db.write(scope.room) as tx:
            if vectors.space(tx, scope.room):
                vectors.clear(tx, scope.room)
                vectors.set_space(tx, scope.room, vectors.Space(embedder.name, dimensions, 0))
