"""What a worker does after a removal: search the rest of a long room for echoes, and later drop the clues."""

from collections import defaultdict
from collections.abc import Mapping

from akira.memory.services import Services
from akira.privacy.clues import Loss
from akira.privacy.echoes import Echoes
from akira.privacy.messages import EARLY_EDITS_KEPT
from akira.privacy.removal import CLUES_KEPT, take_out
from akira.privacy.summaries import Changes
from akira.privacy.sweeping import AFTER_EXPIRY, scrub, sweep
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import early_edits, jobs, removal, removals
from akira.storage.jobs import Job
from akira.storage.removals import Removal
from akira.storage.sql import Tx

STRETCH = 2000
"""Positions that one run searches. Other rooms' work gets its turn between runs."""


def search_for_echoes(services: Services, scope: Scope) -> None:
    """Search one stretch, from the newest down. Writers wait only while an echo is being blanked."""
    room = scope.room
    with services.db.read() as tx:
        waiting = removals.unfinished(tx, room)
        last = max((each.unread for each in waiting.values()), default=0)
        first = max(last - STRETCH + 1, 1)
        found = _changes(tx, scope, waiting, removal.repeaters_between(tx, room, first, last))
    for start in range(0, len(found), removal.BATCH):
        with services.db.write(room) as tx:
            entries = removal.repeaters_at(tx, room, [old.position for old, _ in found[start : start + removal.BATCH]])
            take_out(services, tx, scope, Loss(), _changes(tx, scope, waiting, entries))
    if found:
        sweep(services, [room])
    with services.db.write(room) as tx:
        for key, each in waiting.items():
            if each.unread >= first:
                removals.set_unread(tx, key, first - 1 if first > each.first else 0)
        kind = "echoes" if removals.any_unfinished(tx, room) else "clues"
        jobs.schedule(tx, Job(kind, room, WHOLE_ROOM), services.now())


def drop_clues(services: Services, scope: Scope) -> None:
    """Drop the clues, and the early edits, whose time is over."""
    room, now = scope.room, services.now()
    with services.db.write(room) as tx:
        oldest_clues = removals.expire(tx, room, now - CLUES_KEPT)
        edits_dropped, oldest_edit = early_edits.expire(tx, room, now - EARLY_EDITS_KEPT)
        for oldest, kept in ((oldest_clues, CLUES_KEPT), (oldest_edit, EARLY_EDITS_KEPT)):
            if oldest and oldest + kept > now:  # else its search is not over, and asks for this job when it is
                jobs.schedule(tx, Job("clues", room, WHOLE_ROOM), oldest + kept)
    if edits_dropped:
        scrub(services, AFTER_EXPIRY)


def _changes(tx: Tx, scope: Scope, waiting: Mapping[int, Removal], entries: list[Entry]) -> Changes:
    """Each message is held against the removals that have yet to see it, and never against one made before it."""
    by_removals: defaultdict[tuple[int, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        keys = tuple(key for key, each in waiting.items() if each.first <= entry.position <= each.unread)
        by_removals[keys].append(entry)
    by_removals.pop((), None)
    changes = []
    for keys, group in by_removals.items():
        echoes = Echoes.of_earlier(tx, scope, [waiting[key] for key in keys])
        changes += [(old, new) for old in group if (new := echoes.without(old)) is not old]
    return changes
