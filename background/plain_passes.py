"""The passes that need no chat model. Each does a batch, and asks to be run again if more is left."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from akira.memory import episodes, facts, hubs, intake, sessions
from akira.memory.recall.similarity import embed_batch
from akira.memory.services import Services
from akira.privacy import aftercare, sweeping
from akira.privacy.removal import GIVE_WAY, delete_and_rewrite
from akira.privacy.sweeping import AFTER_EXPIRY, sweep
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import episodes as stored
from akira.storage import jobs, removal, summaries

EPISODES_A_RUN = 50


def summarise_episodes(services: Services, scope: Scope) -> None:
    """Summarise a batch, and ask to be run again when the next episode will have fallen silent."""
    room = scope.room
    with services.db.read() as tx:
        closed = stored.to_summarise(tx, room, episodes.silent_since(services), EPISODES_A_RUN)
        told = [(episode, episodes.tell(tx, room, episode)) for episode in closed]
    with services.db.write(room) as tx:
        for episode, account in told:
            stored.set_account(tx, room, episode, *account)
        if stored.to_summarise(tx, room, episodes.silent_since(services), 1):
            episodes.schedule(tx, room, services.now())
        elif ended_at := stored.first_to_fall_silent(tx, room):
            episodes.schedule(tx, room, ended_at + episodes.silence(services) + timedelta.resolution)
        if services.models.background is not None:
            episodes.schedule_notes(services, tx, room)


def rebuild_index(services: Services, scope: Scope) -> None:
    if intake.rebuild_next(services, scope):
        with services.db.write() as tx:
            jobs.schedule(tx, jobs.Job("index", scope.room, WHOLE_ROOM), services.now())


def embed(services: Services, scope: Scope) -> None:
    """One batch, and then another job, so that a long backlog takes turns with other rooms."""
    if services.models.embedder and embed_batch(services, services.models.embedder, scope).more:
        with services.db.write() as tx:
            jobs.schedule(tx, jobs.Job("vectors", scope.room, WHOLE_ROOM), services.now())


def end_idle_session(services: Services, scope: Scope) -> None:
    with services.db.write(scope.room) as tx:
        sessions.expire(services, tx, scope)


PAUSE = timedelta(hours=1)
"""Each expiry rebuilds the room's checkpoints, so a busy room's messages expire in bunches."""


def expire_messages(services: Services, scope: Scope) -> None:
    kept_for = hubs.retention_period(scope)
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
        hubs.schedule_oldest_expiry(tx, scope, not_before=services.now() + PAUSE if expired else services.now())


def _expire_batch(services: Services, scope: Scope, cutoff: datetime) -> int:
    with services.db.write(scope.room) as tx:
        if entries := removal.sent_before(tx, scope.room, cutoff):
            facts.detach(tx, scope.room, [entry.key for entry in entries])
            delete_and_rewrite(services, tx, scope, entries)
    return len(entries)


def _sweep(services: Services, scope: Scope) -> None:
    """For a removal whose process died, or was kept waiting, between its commit and the wiping of the copies."""
    sweeping.sweep(services, [scope.room])


REMOVING: dict[str, Callable[[Services, Scope], None]] = {
    "retention": expire_messages,
    "sweep": _sweep,
    "echoes": aftercare.search_for_echoes,
    "scrub": lambda services, _: sweeping.finish_scrub(services),
    "clues": aftercare.drop_clues,
}

PENDING = ("echoes", "scrub")
"""These wait a while, so that several removals share one run. A flush or shutdown runs them now, in order."""
