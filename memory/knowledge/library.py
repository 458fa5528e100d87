"""Keeps a hub's passages, their index and their vectors in step with its documents and entities."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count, filterfalse

from akira.language.terms import analyser
from akira.memory.knowledge.passages import terms_of
from akira.memory.services import Services
from akira.state.errors import InputError, ModelError
from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.reports import Progress
from akira.storage import documents, index, jobs, knowledge, spellings, vectors
from akira.storage.documents import ENTITIES, Library, Passage, Placed
from akira.storage.sql import Tx

MOST_PASSAGES = 100_000
NAMES_KEPT = 12
EMBEDDED_AT_ONCE = 64
JOB = "knowledge"


def change(
    services: Services,
    tx: Tx,
    hub: str,
    wanted: Mapping[str, Sequence[Passage]],
    analysed: Mapping[Passage, Counter[str]] | None = None,
) -> dict[str, tuple[int, int]]:
    """Give these documents these passages, and say how many each gained and lost. One that stays keeps its vector.

    `analysed` has terms that were worked out before the transaction, so that other writers need not wait for that.
    """
    state = _indexed(services, tx, hub)
    using, taken = analyser(state.language), dict(documents.terms_by_position(tx, hub))
    counts, going, staying, coming = {}, list[Placed](), list[Placed](), list[tuple[str, int, Passage]]()
    for name, passages in wanted.items():
        old, first = defaultdict(list), len(coming)
        for each in documents.of_document(tx, hub, name):
            old[each.passage].append(each)
        for number, passage in enumerate(passages):
            if old[passage]:
                staying.append(old[passage].pop()._replace(number=number))
            else:
                coming.append((name, number, passage))
        left = [each for copies in old.values() for each in copies]
        going, counts[name] = going + left, (len(coming) - first, len(left))
    for each in going:
        del taken[each.position]
    if len(taken) + len(coming) > MOST_PASSAGES:
        raise InputError(f"a hub's knowledge may have at most {MOST_PASSAGES:,} rows, passages and entities")
    index.remove(tx, state.room, [_entry(each, terms_of(each.passage, using)) for each in going], state.last_position)
    new, entries = [], []
    for position, (name, number, passage) in zip(filterfalse(taken.__contains__, count(1)), coming, strict=False):
        terms = (analysed or {}).get(passage) or terms_of(passage, using)
        new.append(Placed(position, name, number, *passage, terms.total()))
        entries.append(_entry(new[-1], terms))
    index.add(tx, state.room, entries)
    changed = [each.position for each in (*going, *new)]
    vectors.remove_messages(tx, state.room, changed, changed)
    documents.place(tx, hub, [*staying, *new], instead_of=[each.position for each in (*going, *staying)])
    _save(services, tx, hub, state, taken | {each.position: each.terms for each in new})
    return counts


def of_entities(tx: Tx, hub: str) -> list[Passage]:
    found = knowledge.by_ids(tx, hub, sorted(knowledge.ids(tx, hub)))
    return [
        Passage(key, "; ".join([*each.aliases, each.kind, *(f"{label}: {value}" for label, value in each.fields)]))
        for key, each in found.items()
    ]


def reconsider(services: Services, hub: str | None = None, *, anew: bool = False) -> None:
    """At the start, and after a change of language or embedder: bring each library's index up to date."""
    with services.db.read() as tx:
        hubs = sorted(each for each in documents.hubs_with_knowledge(tx) if hub in (None, each))
        due = [each for each in hubs if anew or _has_work(services, tx, each)]
    for each in due:
        with services.db.write(alone=True) as tx:
            if anew and (state := documents.library(tx, each)):
                documents.save_library(tx, each, state._replace(version=""))
            change(services, tx, each, {ENTITIES: of_entities(tx, each)})


def embed_next(services: Services, hub: str) -> int:
    """Embed a batch of passages, and say how many it had. Another model's vectors are replaced."""
    embedder = services.models.embedder
    with services.db.read() as tx:
        state = documents.library(tx, hub)
        space = state and vectors.space(tx, state.room)
        is_ours = bool(space and embedder and space.model == embedder.name)
        batch = documents.after(tx, hub, space.position if space and is_ours else 0, EMBEDDED_AT_ONCE)
        if embedder is None or state is None or not batch:
            return 0
        positions = [each.position for each in batch]
        done = (
            set(vectors.of_messages(tx, state.room, positions, space.dimensions)[0].tolist())
            if space and is_ours
            else ()
        )
    waiting = [each for each in batch if each.position not in done]
    texts = [f"{each.heading} {each.text}".strip() for each in waiting]
    try:
        found = list(embedder.documents(texts)) if texts else []
    except ModelError:
        services.metrics.model_errors.labels("embeddings").inc()
        raise
    with services.db.write(alone=True) as tx:
        is_unchanged = documents.library(tx, hub) == state and vectors.space(tx, state.room) == space
        if is_unchanged and documents.after(tx, hub, positions[0] - 1, len(batch)) == batch:
            if not is_ours:
                vectors.clear(tx, state.room)
            items = [vectors.Item(each.position, each.position, WHOLE_ROOM, "") for each in waiting]
            vectors.add(tx, state.room, [(item, vector[None]) for item, vector in zip(items, found, strict=True)])
            dimensions = space.dimensions if space and is_ours else len(found[0])
            vectors.set_space(tx, state.room, vectors.Space(embedder.name, dimensions, positions[-1]))
    return len(batch)


def embed_waiting(services: Services, hub: str, progress: Progress) -> None:
    """Embed now what is waiting. If the embedder fails, the background job goes on later."""
    with services.db.read() as tx:
        state, done = documents.library(tx, hub), 0
    if state is None:
        return
    with suppress(ModelError), services.db.locks.hold(f"job:{JOB}:{state.room}:{WHOLE_ROOM}"):
        while embedded := embed_next(services, hub):
            progress(min(done := done + embedded, state.passages), state.passages)


def embed_in_background(services: Services, scope: Scope) -> None:
    if embed_next(services, scope.hub):
        with services.db.write() as tx:
            jobs.schedule(tx, jobs.Job(JOB, scope.room, WHOLE_ROOM), services.now())


def _has_work(services: Services, tx: Tx, hub: str) -> bool:
    state, embedder = documents.library(tx, hub), services.models.embedder
    if state is None or state.version != analyser(services.profile(tx, hub, None).language).version:
        return True
    space = vectors.space(tx, state.room)
    return bool(
        embedder
        and state.passages
        and (space is None or space.model != embedder.name or space.position < state.last_position)
    )


def _indexed(services: Services, tx: Tx, hub: str) -> Library:
    """The hub's library, made if it has none, and indexed in the hub's present language."""
    language = services.profile(tx, hub, None).language
    using, state = analyser(language), documents.library(tx, hub) or Library(documents.new_room(tx, hub), language, "")
    if state.version != using.version:
        spellings.clear(tx, state.room)
        for block in range(state.last_position // index.BLOCK + 1):
            index.clear_block(tx, state.room, block)
        index.add(tx, state.room, [_entry(each, terms_of(each.passage, using)) for each in documents.after(tx, hub, 0)])
    return state._replace(language=language, version=using.version)


def _save(services: Services, tx: Tx, hub: str, state: Library, terms: Mapping[int, int]) -> None:
    files = documents.listed(tx, hub)
    state = state._replace(
        last_position=max(terms, default=0),
        passages=len(terms),
        mean_terms=sum(terms.values()) / max(len(terms), 1),
        size=sum(each.size for each in files),
        names=[each.name for each in files[:NAMES_KEPT]],
    )
    documents.save_library(tx, hub, state)
    if services.models.embedder:
        jobs.schedule(tx, jobs.Job(JOB, state.room, WHOLE_ROOM), services.now())


def _entry(placed: Placed, terms: Counter[str]) -> index.Document:
    """A passage has no speaker, so its postings carry its length in that place, and ranking needs nothing else."""
    length = min(terms.total(), index.TAGS - 1)
    return index.Document(placed.position, placed.position, length, 0, 0, 0, 0, [0] * 6, terms)
