"""What every removal does: change the journal and all that is derived from it, then wipe the copies."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from akira.memory import derived, episodes, summary
from akira.memory.services import NOBODY, Services
from akira.privacy.echoes import Echoes, Loss
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.ownership import Removed
from akira.storage import jobs, journal, removal, threads, wiping
from akira.storage.jobs import Job
from akira.storage.sql import Tx
from akira.storage.threads import Thread

SWEEP_AGAIN_AFTER = timedelta(minutes=1)


class _RehearsalOver(Exception):
    """Rolls a dry run back."""


def removing(
    services: Services, conversation: Conversation, work: Callable[[Tx, Scope], Removed], *, dry_run: bool = False
) -> Removed:
    """Run `work` in one transaction with the conversation's room locked, and sweep if it found anything."""
    removed = Removed()
    with suppress(_RehearsalOver), services.writing(conversation, create=False) as (tx, scope):
        if NOBODY not in (scope.room, scope.person):
            removed = work(tx, scope)
        if dry_run:
            raise _RehearsalOver
    return removed + sweep(services, [scope.room]) if removed and not dry_run else removed


def take_out(
    services: Services, tx: Tx, scope: Scope, loss: Loss, edits: Sequence[tuple[Entry, Entry]] = ()
) -> Removed:
    """Delete the loss's messages, apply `edits` (old and new) and blank the echoes. The caller sees to facts."""
    changes = {old.key: (old, new) for old, new in Echoes(tx, scope, loss).rewritten()}
    for old, new in edits:
        _, blanked = changes.get(old.key, (old, old))
        text = blanked.text if new.text == old.text else new.text
        changes[old.key] = old, replace(blanked, text=text, name=new.name)
    return carry_through(services, tx, scope, loss.deleted, list(changes.values()))


def carry_through(
    services: Services, tx: Tx, scope: Scope, deleted: Sequence[Entry], changes: Sequence[tuple[Entry, Entry]] = ()
) -> Removed:
    before, after = [old for old, _ in changes], [new for _, new in changes]
    derived.remove(services, tx, scope, [*deleted, *before])
    removal.bury(tx, scope.room, [entry.key for entry in deleted])
    removal.delete_messages(tx, scope.room, deleted)
    removal.rewrite(tx, after)
    derived.add(services, tx, scope, after)
    episodes.revise(services, tx, scope, [*deleted, *after])
    summary.reset(services, tx, scope)
    announce(services, tx, scope.room)
    return Removed(messages=len(deleted), rewritten=len(changes))


def announce(services: Services, tx: Tx, room: int) -> None:
    """Outdate the room's checkpoints and slow writers. Should this process die before it sweeps, a worker will."""
    journal.revise(tx, room)
    jobs.schedule(tx, Job("sweep", room, WHOLE_ROOM), services.now() + SWEEP_AGAIN_AFTER)


def sweep(
    services: Services,
    rooms: Collection[int],
    rewrite_up_to: int = wiping.REMOVAL,
    unbind: Callable[[Thread], bool] = lambda thread: False,
) -> Removed:
    """After the commit: delete the rooms' checkpoints, and wipe the database's own copies.

    No conversation lock is taken. A turn under way sees the new revision and deletes its own checkpoint.
    """
    with services.db.read() as tx:
        found = [thread for room in rooms for thread in threads.in_room(tx, room)]
    for thread in found:
        services.db.checkpointer.delete_thread(thread.id)
    with services.db.write() as tx:
        for thread in filter(unbind, found):
            threads.unbind(tx, thread.id)
    wiping.wipe(services.db, rewrite_up_to)
    with services.db.write() as tx:
        for room in rooms:
            removal.cancel(tx, Job("sweep", room, WHOLE_ROOM))
    unreached = tuple(sorted(thread.id for thread in found if thread.held_elsewhere))
    return Removed(threads=len(found) - len(unreached), unreached=unreached)
