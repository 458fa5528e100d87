"""Finishes a removal whose process died, or was kept waiting, between its commit and the wiping of the copies."""

from akira.memory.core import Core
from akira.memory.ownership import sweep
from akira.state.journal import Scope


def run(core: Core, scope: Scope) -> None:
    sweep(core, [scope.room])
