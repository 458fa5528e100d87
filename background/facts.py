"""The model's pass over closed episodes, for the facts that rules missed."""

from akira.memory import episodes, recall
from akira.memory.facts import ledger
from akira.memory.facts.proposals import propose
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import episodes as stored
from akira.storage import jobs, journal

MESSAGES_A_CALL = 40


def run(services: Services, scope: Scope) -> None:
    """Read one batch of one episode, and ask to be run again. Facts and cursor are written together."""
    if services.models.background is None:
        return
    with services.db.read() as tx:
        revision = journal.head(tx, scope.room).revision
        episode = stored.next_to_mine(tx, scope.room, episodes.silent_since(services))
        if episode is None:
            return
        entries = stored.unmined(tx, scope.room, episode, MESSAGES_A_CALL)
    said = propose(services, entries)
    with services.db.write(scope.room) as tx:
        if journal.head(tx, scope.room).revision == revision:
            reached = entries[-1].position if len(entries) == MESSAGES_A_CALL else episode.last_position
            stored.note_mined(tx, scope.room, episode.key, reached)
            if said:
                ledger.record(tx, scope.room, said, services.now())
                recall.schedule_vectors(services, tx, scope)
        jobs.schedule(tx, jobs.Job("facts", scope.room, WHOLE_ROOM), services.now())
