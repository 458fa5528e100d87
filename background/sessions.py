"""Ends a session once it has been idle for long enough."""

from akira.memory import sessions
from akira.memory.services import Services
from akira.state.journal import Scope


def run(services: Services, scope: Scope) -> None:
    with services.db.write(scope.room) as tx:
        sessions.expire(services, tx, scope)
