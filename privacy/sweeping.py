"""After a removal has committed: deleting the checkpoints that hold its text, and wiping the database's own copies."""

import sys
from collections.abc import Callable, Collection
from datetime import datetime, time, timedelta

from akira.language import caches
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM
from akira.state.reports import Removed
from akira.storage import directory, handovers, jobs, journal, removal, tombstones, tool_calls, traces
from akira.storage.directory import Thread
from akira.storage.jobs import NO_ROOM, Job
from akira.storage.sql import Tx

SWEEP_AGAIN_AFTER = timedelta(minutes=1)
SCRUB = Job("scrub", NO_ROOM, WHOLE_ROOM)

# Writers wait while a SQLite file is rewritten, so the larger it is, the more removals share one rewrite.
MEGABYTE = 1 << 20
AT_ONCE_UP_TO = 2 * MEGABYTE
SOON_UP_TO = 64 * MEGABYTE
LATER_UP_TO = 1024 * MEGABYTE
QUIET_HOUR = time(4)
"""When a larger file is rewritten, in the manager's time zone."""
SOON = timedelta(minutes=1)
LATER = timedelta(hours=1)
AFTER_EXPIRY = timedelta(days=1)
"""Every room expires messages, all day long."""


def announce(services: Services, tx: Tx, room: int) -> None:
    """Outdate the room's checkpoints and slow writers. Should this process die before it sweeps, a worker will."""
    journal.revise(tx, room)
    traces.drop_arguments(tx, room)
    tool_calls.drop_texts(tx, room)
    handovers.drop_reasons(tx, room)
    jobs.schedule(tx, Job("sweep", room, WHOLE_ROOM), services.now() + SWEEP_AGAIN_AFTER)


def sweep(
    services: Services,
    rooms: Collection[int],
    *,
    unbind: Callable[[Thread], bool] = lambda thread: False,
    within: timedelta | None = None,
) -> Removed:
    """Delete the rooms' checkpoints, and scrub.

    No conversation lock is taken. A turn under way sees the new revision and deletes its own checkpoint.
    """
    with services.db.read() as tx:
        revisions = {room: journal.head(tx, room).revision for room in rooms}
        found = [thread for room in rooms for thread in directory.threads_in(tx, room)]
        searching = any(tombstones.any_unfinished(tx, room) for room in rooms)
    for thread in found:
        services.db.checkpointer.delete_thread(thread.id)
    if unbound := list(filter(unbind, found)):
        with services.db.write() as tx:
            for thread in unbound:
                directory.unbind_thread(tx, thread.id)
    is_clean = scrub(services, within)
    caches.empty()
    services.whole_replies.drop(rooms)
    with services.db.write() as tx:
        for room in rooms:
            if journal.head(tx, room).revision == revisions[room]:  # else the job is a later removal's too
                removal.cancel(tx, Job("sweep", room, WHOLE_ROOM))
    unreached = tuple(sorted(thread.id for thread in found if thread.held_elsewhere))
    return Removed(threads=len(found) - len(unreached), unreached=unreached, pending=searching or not is_clean)


def scrub(services: Services, within: timedelta | None = None) -> bool:
    """Wipe what takes no time, and leave the rest to a worker. True if nothing is left."""
    if services.db.scrub(rewrite_up_to=AT_ONCE_UP_TO):
        return True
    _scrub_later(services, within)
    return False


def finish_scrub(services: Services) -> None:
    """The worker's part. Behind another program's long read, or on a full disk, it keeps trying."""
    if not services.db.scrub(rewrite_up_to=sys.maxsize):
        _scrub_later(services, SOON if services.db.size() <= LATER_UP_TO else LATER)


def _scrub_later(services: Services, within: timedelta | None) -> None:
    now, size, zone = services.now(), services.db.size(), services.settings.zone
    if within is None and size > LATER_UP_TO:
        today = datetime.combine(now.astimezone(zone).date(), QUIET_HOUR, zone)
        within = (today - now) % timedelta(days=1)
    with services.db.write() as tx:
        jobs.schedule(tx, SCRUB, now + (within or (SOON if size <= SOON_UP_TO else LATER)))
