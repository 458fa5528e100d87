"""Giving vectors to the messages and facts that have none."""

from typing import NamedTuple

from akira.language.terms import content_words
from akira.memory.recall.question import is_small_talk
from akira.memory.recall.similarity import fits
from akira.memory.services import Services
from akira.models.embeddings import Embedder
from akira.state.errors import ModelError
from akira.storage import journal, vectors
from akira.storage.sql import Tx
from akira.storage.vectors import Item, Space

BATCH = 64


class Progress(NamedTuple):
    embedded: int
    more: bool


class _Waiting(NamedTuple):
    space: Space | None
    items: list[Item]
    reaches: int
    """No other message up to this position is waiting."""


def embed_batch(services: Services, embedder: Embedder, room: int) -> Progress:
    """Raises ModelError if the embedder fails. A room with another model's vectors is left as it is."""
    with services.db.read() as tx:
        before = _waiting(tx, room)
    if not before.items or (before.space and not fits(embedder, before.space)):
        return Progress(0, more=False)
    try:
        found = embedder.documents([item.text for item in before.items])
    except ModelError:
        services.metrics.model_errors.labels("embeddings").inc()
        raise
    made = dict(zip(before.items, found, strict=True))
    with services.db.write(room) as tx:
        last = journal.head(tx, room).position
        # Read again: whatever was edited or removed meanwhile must not get the vector of its old text.
        now = _waiting(tx, room)
        if now.space and not fits(embedder, now.space, found.shape[1]):
            return Progress(0, more=False)
        ready = [(item, made[item]) for item in now.items if item in made]
        left = [item for item in now.items if item not in made]
        reached = min((item.position - 1 for item in left if item.kind == "message"), default=now.reaches)
        if ready:
            vectors.add(tx, room, ready)
            vectors.set_space(tx, room, Space(embedder.name, found.shape[1], reached))
        return Progress(len(ready), more=bool(left or reached < last or len(now.items) >= BATCH))


def _waiting(tx: Tx, room: int) -> _Waiting:
    """Small talk gets no vector: it would be near every other greeting, and tell nothing."""
    space = vectors.space(tx, room)
    items = vectors.facts_without(tx, room, BATCH)
    reached = space.position if space else 0
    while len(items) < BATCH:
        batch = vectors.messages_without(tx, room, reached, BATCH)
        items += [item for item in batch if not all(map(is_small_talk, content_words(item.text)))]
        if len(batch) < BATCH:
            return _Waiting(space, items, journal.head(tx, room).position)
        reached = batch[-1].position
    return _Waiting(space, items, reached)
