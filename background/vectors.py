"""Embedding a room's messages and facts, a batch at a time."""

from akira.memory.recall.embedding import embed_batch
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import jobs


def run(services: Services, scope: Scope) -> None:
    """One batch, and then another job, so that a long backlog takes turns with other rooms."""
    if services.models.embedder and embed_batch(services, services.models.embedder, scope).more:
        with services.db.write() as tx:
            jobs.schedule(tx, jobs.Job("vectors", scope.room, WHOLE_ROOM), services.now())
