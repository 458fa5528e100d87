"""The passes that finish a removal. They change the room themselves, so the worker does not guard them."""

from collections.abc import Callable

from akira.background import retention
from akira.memory.services import Services
from akira.privacy import aftercare, sweeping
from akira.state.journal import Scope


def _sweep(services: Services, scope: Scope) -> None:
    """For a removal whose process died, or was kept waiting, between its commit and the wiping of the copies."""
    sweeping.sweep(services, [scope.room])


REMOVING: dict[str, Callable[[Services, Scope], None]] = {
    "retention": retention.run,
    "sweep": _sweep,
    "echoes": aftercare.search_for_echoes,
    "scrub": lambda services, _: sweeping.finish_scrub(services),
    "clues": aftercare.drop_clues,
}

PENDING = ("echoes", "scrub")
"""These wait a while, so that several removals share one run. A flush or shutdown runs them now, in order."""
