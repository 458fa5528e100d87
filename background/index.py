"""Rebuilds a room's index and card after its analyser has changed, a block of messages at a time."""

from akira.memory import derived
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import jobs


def run(services: Services, scope: Scope) -> None:
    if derived.rebuild_next(services, scope):
        with services.db.write() as tx:
            jobs.schedule(tx, jobs.Job("index", scope.room, WHOLE_ROOM), services.now())
