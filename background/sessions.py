"""Ends a session once it has been idle for long enough."""

from akira.memory import sessions
from akira.memory.core import Core
from akira.state.journal import Scope
from akira.storage import journal


def run(core: Core, scope: Scope) -> None:
    with core.db.write() as tx:
        journal.lock_room(tx, scope.room)
        sessions.expire(core, tx, scope)
