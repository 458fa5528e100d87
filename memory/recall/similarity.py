"""Vectors: making them, and nearness in meaning. Whatever goes wrong here, recall goes on by words."""

import logging
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from akira.language.terms import content_words
from akira.language.tokens import passages
from akira.memory.recall.question import is_small_talk
from akira.memory.services import Services
from akira.models.embeddings import Embedder
from akira.state.errors import ModelError
from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.memories import StoredFact
from akira.storage import documents, jobs, journal, vectors
from akira.storage.index import Lines
from akira.storage.sql import Tx
from akira.storage.vectors import Floats, Item, Space

log = logging.getLogger(__name__)

FACTS_COMPARED = 256
PAGES_BY_MEANING = 24
FIRST_HITS = 3
LEAST_SPREAD = 0.04
"""Among a few messages, or many alike, a tiny lead in nearness would otherwise count as a great one."""


def schedule_vectors(services: Services, tx: Tx, scope: Scope, *, answered: bool = False) -> None:
    """Have the room's new messages and facts embedded, if the embedder may see this room."""
    embedder = services.models.embedder
    if embedder and (answered or sees_every_room(embedder, scope)):
        jobs.schedule(tx, jobs.Job("vectors", scope.room, WHOLE_ROOM), services.now())


def sees_every_room(embedder: Embedder, scope: Scope) -> bool:
    return embedder.chosen or scope.profile.enrich_listened


def fits(embedder: Embedder, model: str, *, same_size: bool = True) -> bool:
    """Whether vectors of `model` are this embedder's. If not, it is logged, once."""
    if model == embedder.name and same_size:
        return True
    if model not in embedder.mismatches:
        embedder.mismatches.add(model)
        log.warning(
            "stored vectors come from %s, and do not fit the embedding model now set (%s); "
            "those rooms are recalled by words alone until you run `akira reindex`",
            model,
            embedder.name,
        )
    return False


def embed_query(services: Services, scope: Scope, query: str, *, only_for_knowledge: bool = False) -> Floats | None:
    """The query's vector, if the room or the library has any to compare it with. Call it outside a transaction."""
    embedder = services.models.embedder
    if embedder is None or embedder.resting:
        return None
    with services.db.read() as tx:
        library = documents.library(tx, scope.hub)
        of_library = vectors.space(tx, library.room) if library and library.passages else None
        space = (None if only_for_knowledge else vectors.space(tx, scope.room)) or of_library
    if space is None or (of_library and not fits(embedder, of_library.model)) or not fits(embedder, space.model):
        return None
    try:
        vector = embedder.query(services.redactor(scope.profile)(query))
    except ModelError as error:
        services.metrics.model_errors.labels("embeddings").inc()
        log.warning("recalling by words alone for now: %s", error)
        return None
    return vector if fits(embedder, space.model, same_size=len(vector) == space.dimensions) else None


def nearest_positions(tx: Tx, scope: Scope, vector: Floats | None) -> list[int]:
    """Where in a large room the nearest messages roughly are."""
    return [] if vector is None else vectors.nearest(tx, scope, vector, PAGES_BY_MEANING)


def of_lines(tx: Tx, scope: Scope, vector: Floats | None, lines: Lines, hidden: NDArray[np.bool_]) -> Floats | None:
    """Two rows: each line's nearness to the query, and to the lines that are nearest to it.

    Models differ in what unrelated texts score, from near 0 to near 0.8. So the room's mean vector is taken out, and
    nearness is counted in standard deviations. A long message is as near as its nearest passage.
    """
    if vector is None:
        return None
    keys, passages = vectors.of_messages(tx, scope.room, lines["key"][~hidden].tolist(), len(vector))
    if not len(keys):
        return None
    by_key = np.argsort(lines["key"])
    places = by_key[lines["key"].searchsorted(keys, sorter=by_key)]
    mean = passages.sum(axis=0) / (len(passages) + 1)
    passages -= mean
    lengths = np.sqrt(np.einsum("ij,ij->i", passages, passages)) + np.float32(1e-6)
    first = _standardised(passages @ _unit(vector - mean) / lengths)
    hits = np.argsort(first)[-FIRST_HITS:]
    second = _standardised(passages @ _unit(np.maximum(first[hits], 0) / lengths[hits] @ passages[hits]) / lengths)
    found = np.zeros((2, len(lines)), np.float32)
    found[:, places] = -np.inf
    np.maximum.at(found[0], places, first)
    np.maximum.at(found[1], places, second)
    return found


def of_facts(tx: Tx, scope: Scope, vector: Floats | None) -> dict[int, float]:
    """By key: 0 is the nearness of an unrelated text, which the room's latest messages show, and 1 the query's own."""
    if vector is None:
        return {}
    keys, rows = vectors.of_memories(tx, scope.room, StoredFact, WHOLE_ROOM, FACTS_COMPARED, len(vector), scope.person)
    if not keys:
        return {}
    ordinary = vectors.latest(tx, scope.room, len(vector))
    floor = min(max(float(np.median(ordinary @ vector)), 0.0), 0.99) if len(ordinary) >= FIRST_HITS else 0.0
    cosines = dict(zip(keys, np.minimum(rows @ vector, 1.0).tolist(), strict=True))
    return {key: (cosine - floor) / (1 - floor) for key, cosine in cosines.items() if cosine > floor}


def nearest_passages(tx: Tx, scope: Scope, vector: Floats | None, keys: list[int]) -> dict[int, int]:
    """For each of these messages, which of its passages is nearest to the query."""
    if vector is None or not keys:
        return {}
    owners, passages = vectors.of_messages(tx, scope.room, keys, len(vector))
    nearness = passages @ vector
    return {key: int(nearness[owners == key].argmax()) for key in set(owners.tolist())}


def _standardised(cosines: Floats) -> Floats:
    scores: Floats = (cosines - cosines.mean()) / max(cosines.std(), LEAST_SPREAD)
    return scores


def _unit(vector: Floats) -> Floats:
    unit: Floats = vector / (np.linalg.norm(vector) or 1)
    return unit


BATCH = 64
MOST_PASSAGES = 32
"""Of one message. The rest of a longer one is found by its words."""


class Progress(NamedTuple):
    embedded: int
    more: bool


class _Waiting(NamedTuple):
    space: Space | None
    items: list[Item]
    reaches: int
    """No other message up to this position is waiting."""


def embed_batch(services: Services, embedder: Embedder, scope: Scope) -> Progress:
    """Raises ModelError if the embedder fails. A room with another model's vectors is left as it is."""
    room = scope.room
    with services.db.write(room) as tx:
        before = _waiting(tx, room) if _claim(tx, embedder, scope) else None
    if before is None or not before.items:
        return Progress(0, more=False)
    made = _embed(services, embedder, before.items)
    dimensions = made[before.items[0]].shape[1]
    with services.db.write(room) as tx:
        # Read again: whatever was edited or removed meanwhile must not get the vector of its old text.
        now = _waiting(tx, room)
        if now.space and not fits(embedder, now.space.model, same_size=dimensions == now.space.dimensions):
            return Progress(0, more=False)
        ready = [(item, made[item]) for item in now.items if item in made]
        left = [item for item in now.items if item not in made]
        reached = min((item.position - 1 for item in left if item.position), default=now.reaches)
        if ready:
            vectors.add(tx, room, ready)
            vectors.set_space(tx, room, Space(embedder.name, dimensions, reached))
        last = journal.head(tx, room).position
        return Progress(len(ready), more=bool(left or reached < last or len(now.items) >= BATCH))


def _claim(tx: Tx, embedder: Embedder, scope: Scope) -> bool:
    """Whether this embedder may work on the room. A hub has one embedder, so that two workers cannot take turns."""
    recorded = vectors.model_of_hub(tx, scope.hub)
    if recorded is None:
        vectors.set_model_of_hub(tx, scope.hub, embedder.name, replace=False)
        recorded = vectors.model_of_hub(tx, scope.hub)
    if not fits(embedder, str(recorded)):
        return False
    space = vectors.space(tx, scope.room)
    return space is None or fits(embedder, space.model)


def _embed(services: Services, embedder: Embedder, items: list[Item]) -> dict[Item, Floats]:
    texts = [passages(item.text)[:MOST_PASSAGES] if item.position else [item.text] for item in items]
    try:
        found = embedder.documents([text for some in texts for text in some])
    except ModelError:
        services.metrics.model_errors.labels("embeddings").inc()
        raise
    return dict(zip(items, np.split(found, list(accumulate(map(len, texts)))), strict=False))


def _waiting(tx: Tx, room: int) -> _Waiting:
    """Small talk gets no vector: it would be near every other greeting, and tell nothing."""
    space = vectors.space(tx, room)
    items = vectors.memories_without(tx, room, BATCH)
    reached = space.position if space else 0
    while len(items) < BATCH:
        batch = vectors.messages_without(tx, room, reached, BATCH)
        items += [item for item in batch if not all(map(is_small_talk, content_words(item.text)))]
        if len(batch) < BATCH:
            return _Waiting(space, items, journal.head(tx, room).position)
        reached = batch[-1].position
    return _Waiting(space, items, reached)
