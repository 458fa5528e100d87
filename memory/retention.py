"""When a room's messages are due to expire. `akira.background.retention` expires them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import jobs, removal
from akira.storage.jobs import Job
from akira.storage.packed import batches
from akira.storage.sql import Tx

LONGEST_PERIOD_DAYS = 300_000
"""Any longer would leave the calendar."""


def period(scope: Scope) -> timedelta | None:
    days = scope.profile.retention_days
    return timedelta(days=min(days, LONGEST_PERIOD_DAYS)) if days else None


def schedule(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Called for every stored batch."""
    if entries and (kept_for := period(scope)):
        _ask(tx, scope.room, min(entry.sent_at for entry in entries) + kept_for)


def schedule_oldest(tx: Tx, scope: Scope, not_before: datetime) -> None:
    if (kept_for := period(scope)) and (oldest := removal.oldest(tx, scope.room)):
        _ask(tx, scope.room, max(oldest + kept_for, not_before))


def reconsider(services: Services, hub: str | None = None) -> None:
    """At start-up and after `configure`: a period may have been set for rooms in which nobody speaks."""
    with services.db.read() as tx:
        hubs = removal.hubs(tx) if services.settings.retention_days else removal.hubs_with_retention(tx)
        rooms = [room for each in hubs if hub in (None, each) for room in removal.rooms_of_hub(tx, each)]
    for batch in batches(rooms):
        with services.db.write() as tx:
            for room in batch:
                schedule_oldest(tx, services.scope_of(tx, room, WHOLE_ROOM), not_before=services.now())


def _ask(tx: Tx, room: int, due_at: datetime) -> None:
    jobs.schedule(tx, Job("retention", room, WHOLE_ROOM), due_at)
