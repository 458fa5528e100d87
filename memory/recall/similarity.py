"""Nearness in meaning, where an embedder is set. Whatever goes wrong here, recall goes on by words."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from akira.memory.services import Services
from akira.models.embeddings import Embedder
from akira.state.errors import ModelError
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import jobs, vectors
from akira.storage.sql import Tx

MESSAGES_COMPARED = 96
FACTS_COMPARED = 256
PAGES_BY_MEANING = 12
# Models differ in what unrelated texts score, from near 0 to near 0.8. This many ordinary messages show it.
ORDINARY_SAMPLE = 16
FEWEST_TO_JUDGE_BY = 3

log = logging.getLogger(__name__)


class Similar(NamedTuple):
    """Similarities by key: 0 is that of an unrelated text, and 1 that of the query itself."""

    messages: Mapping[int, float] = {}
    facts: Mapping[int, float] = {}
    positions: tuple[int, ...] = ()
    """Where the nearest few messages are."""


def schedule_vectors(services: Services, tx: Tx, scope: Scope, *, answered: bool = False) -> None:
    """Have the room's new messages and facts embedded, if the embedder may see this room."""
    embedder = services.models.embedder
    if embedder and (answered or sees_every_room(services, embedder)):
        jobs.schedule(tx, jobs.Job("vectors", scope.room, WHOLE_ROOM), services.now())


def sees_every_room(services: Services, embedder: Embedder) -> bool:
    return embedder.chosen or services.settings.enrich_listened


def fits(embedder: Embedder, space: vectors.Space, dimensions: int | None = None) -> bool:
    """Whether a room's vectors are this model's. If not, it is logged, once."""
    if space.model == embedder.name and dimensions in (None, space.dimensions):
        return True
    if space.model not in embedder.mismatches:
        embedder.mismatches.add(space.model)
        log.warning(
            "stored vectors come from %s (%d dimensions), which is not the embedding model now set (%s); "
            "those rooms are recalled by words alone until you run `akira reindex`",
            space.model,
            space.dimensions,
            embedder.name,
        )
    return False


def embed_query(services: Services, scope: Scope, query: str) -> vectors.Floats | None:
    """The query's vector, if the room has any to compare it with. Call it outside a transaction."""
    embedder = services.models.embedder
    if embedder is None or embedder.resting:
        return None
    with services.db.read() as tx:
        space = vectors.space(tx, scope.room)
    if space is None or not fits(embedder, space):
        return None
    try:
        vector = embedder.query(services.redactor(query))
    except ModelError as error:
        services.metrics.model_errors.labels("embeddings").inc()
        log.warning("recalling by words alone for now: %s", error)
        return None
    return vector if fits(embedder, space, len(vector)) else None


def compare(tx: Tx, scope: Scope, vector: vectors.Floats | None) -> Similar:
    if vector is None:
        return Similar()
    nearest = vectors.by_nearness(tx, scope, vector)
    positions = dict(nearest[["key", "position"]][:MESSAGES_COMPARED].tolist())
    ordinary = nearest["key"][len(nearest) // 2 :][:ORDINARY_SAMPLE].tolist()
    messages = _cosines(vector, vectors.by_keys(tx, scope.room, "message", {*positions, *ordinary}))
    facts = _cosines(vector, vectors.of_facts(tx, scope, FACTS_COMPARED))
    usual = [messages[key] for key in ordinary if key in messages] if len(nearest) >= FEWEST_TO_JUDGE_BY else []
    floor = max(float(np.median(usual)), 0.0) if usual else 0.0
    closest = sorted(positions.keys() & messages.keys(), key=messages.__getitem__, reverse=True)[:PAGES_BY_MEANING]
    return Similar(_above(floor, messages), _above(floor, facts), tuple(positions[key] for key in closest))


def _cosines(vector: vectors.Floats, others: Mapping[int, vectors.Floats]) -> dict[int, float]:
    return {key: min(float(other @ vector), 1.0) for key, other in others.items() if len(other) == len(vector)}


def _above(floor: float, cosines: Mapping[int, float]) -> dict[int, float]:
    return {key: (cosine - floor) / (1 - floor) for key, cosine in cosines.items() if cosine > floor}
