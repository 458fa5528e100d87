"""Giving vectors to the messages and facts that have none."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from akira.language.passages import passages
from akira.language.terms import content_words
from akira.memory.recall.question import is_small_talk
from akira.memory.recall.similarity import fits
from akira.memory.services import Services
from akira.models.embeddings import Embedder
from akira.state.errors import ModelError
from akira.state.journal import Scope
from akira.storage import journal, vectors
from akira.storage.sql import Tx
from akira.storage.vectors import Floats, Item, Space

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
