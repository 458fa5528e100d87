"""Expires the messages of a room that are older than its retention period. Their facts stay."""

from datetime import datetime, timedelta

from akira.memory import facts, retention
from akira.memory.core import Core
from akira.memory.ownership.removal import carry_through, sweep
from akira.state.journal import Scope
from akira.storage import journal, removal, wiping

PAUSE = timedelta(hours=1)
"""Each expiry rebuilds the room's summaries and checkpoints, so a busy room's messages expire in bunches."""


def run(core: Core, scope: Scope) -> None:
    kept_for = retention.period(scope)
    if kept_for is None:
        return
    cutoff, expired = core.now() - kept_for, 0
    while count := _expire_batch(core, scope, cutoff):
        expired += count
    if expired:
        sweep(core, [scope.room], wiping.EXPIRY)
    with core.db.write() as tx:
        retention.schedule_oldest(tx, scope, not_before=core.now() + PAUSE if expired else core.now())


def _expire_batch(core: Core, scope: Scope, cutoff: datetime) -> int:
    with core.db.write() as tx:
        journal.lock_room(tx, scope.room)
        if entries := removal.sent_before(tx, scope.room, cutoff):
            facts.detach(tx, scope.room, [entry.key for entry in entries])
            carry_through(core, tx, scope, entries)
    return len(entries)
