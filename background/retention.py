"""Expires the messages of a room that are older than its retention period. Their facts stay."""

import time
from datetime import datetime, timedelta

from akira.memory import facts, retention
from akira.memory.services import Services
from akira.privacy.removal import GIVE_WAY, delete_and_rewrite
from akira.privacy.sweeping import AFTER_EXPIRY, sweep
from akira.state.journal import Scope
from akira.storage import removal, summaries

PAUSE = timedelta(hours=1)
"""Each expiry rebuilds the room's checkpoints, so a busy room's messages expire in bunches."""


def run(services: Services, scope: Scope) -> None:
    kept_for = retention.period(scope)
    if kept_for is None:
        return
    cutoff, expired = services.now() - kept_for, 0
    while count := _expire_batch(services, scope, cutoff):
        expired += count
        time.sleep(GIVE_WAY)
    if expired:
        with services.db.write(scope.room) as tx:
            summaries.drop_unfounded_topics(tx, scope)
        sweep(services, [scope.room], within=AFTER_EXPIRY)
    with services.db.write() as tx:
        retention.schedule_oldest(tx, scope, not_before=services.now() + PAUSE if expired else services.now())


def _expire_batch(services: Services, scope: Scope, cutoff: datetime) -> int:
    with services.db.write(scope.room) as tx:
        if entries := removal.sent_before(tx, scope.room, cutoff):
            facts.detach(tx, scope.room, [entry.key for entry in entries])
            delete_and_rewrite(services, tx, scope, entries)
    return len(entries)
