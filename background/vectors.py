"""Embedding a room's messages and facts, a batch at a time."""

from akira.memory.core import Core
from akira.memory.recall.embedding import embed_batch
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import jobs


def run(core: Core, scope: Scope) -> None:
    """One batch, and then another job, so that a long backlog takes turns with other rooms."""
    if core.models.embedder and embed_batch(core, core.models.embedder, scope.room).more:
        with core.db.write() as tx:
            jobs.schedule(tx, jobs.Job("vectors", scope.room, WHOLE_ROOM), core.now())
