"""Finishes a removal whose process died, or was kept waiting, between its commit and the wiping of the copies."""

from akira.memory.services import Services
from akira.privacy import sweep
from akira.state.journal import Scope


def run(services: Services, scope: Scope) -> None:
    sweep(services, [scope.room])
