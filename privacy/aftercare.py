"""What a worker does after a removal: search the rest of a long room for echoes, and later drop the clues."""

from akira.memory.services import Services
from akira.privacy.clues import Loss
from akira.privacy.echoes import late_changes
from akira.privacy.messages import EARLY_EDITS_KEPT
from akira.privacy.removal import CLUES_KEPT, take_out
from akira.privacy.sweeping import AFTER_EXPIRY, scrub, sweep
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import jobs, removal, tombstones
from akira.storage.jobs import Job

STRETCH = 2000
"""Positions that one run searches. Other rooms' work gets its turn between runs."""


def search_for_echoes(services: Services, scope: Scope) -> None:
    """Search one stretch, from the newest down. Writers wait only while an echo is being blanked."""
    room = scope.room
    with services.db.read() as tx:
        waiting = tombstones.unfinished_removals(tx, room)
        last = max((each.unread for each in waiting.values()), default=0)
        first = max(last - STRETCH + 1, 1)
        found = late_changes(tx, scope, waiting, removal.repeaters_between(tx, room, first, last))
    for start in range(0, len(found), removal.BATCH):
        with services.db.write(room) as tx:
            entries = removal.repeaters_at(tx, room, [old.position for old, _ in found[start : start + removal.BATCH]])
            take_out(services, tx, scope, Loss(), late_changes(tx, scope, waiting, entries))
    if found:
        sweep(services, [room])
    with services.db.write(room) as tx:
        for key, each in waiting.items():
            if each.unread >= first:
                tombstones.set_unread(tx, key, first - 1 if first > each.first else 0)
        kind = "echoes" if tombstones.any_unfinished(tx, room) else "clues"
        jobs.schedule(tx, Job(kind, room, WHOLE_ROOM), services.now())


def drop_clues(services: Services, scope: Scope) -> None:
    """Drop the clues, and the early edits, whose time is over."""
    room, now = scope.room, services.now()
    with services.db.write(room) as tx:
        oldest_clues = tombstones.expire_removals(tx, room, now - CLUES_KEPT)
        edits_dropped, oldest_edit = tombstones.expire_early_edits(tx, room, now - EARLY_EDITS_KEPT)
        for oldest, kept in ((oldest_clues, CLUES_KEPT), (oldest_edit, EARLY_EDITS_KEPT)):
            if oldest and oldest + kept > now:  # else its search is not over, and asks for this job when it is
                jobs.schedule(tx, Job("clues", room, WHOLE_ROOM), oldest + kept)
    if edits_dropped:
        scrub(services, AFTER_EXPIRY)
