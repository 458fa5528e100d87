"""Taking removed text out of mental summaries, and leaving the rest of them alone."""

import time
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from akira.memory import episodes, intake
from akira.memory.services import NOBODY, Services
from akira.memory.summary.following import REPLAYED
from akira.privacy.clues import Loss, clues_of, first_affected
from akira.privacy.echoes import Echoes, late_changes
from akira.privacy.masking import Finder, telling_terms, value_terms
from akira.privacy.sweeping import announce, sweep
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.reports import Removed
from akira.storage import jobs, journal, reminders, removal, summaries, tombstones
from akira.storage.jobs import Job
from akira.storage.sql import Tx
from akira.storage.tombstones import Hashed, Removal

Changes = Sequence[tuple[Entry, Entry]]
"""Messages as they are and as they will be."""


def revise_summaries(tx: Tx, scope: Scope, deleted: Sequence[Entry], changes: Changes, values: Set[str]) -> None:
    """Call it while the journal still has the old messages. `values` are the terms of the facts that go."""
    lost = {*values, *(term for entry in deleted for term in _terms(entry))}
    lost |= {term for old, new in changes for term in _terms(old) - _terms(new)}
    finder = Finder(lost)
    _drop_summaries(tx, scope, [*deleted, *(old for old, _ in changes)], finder)


def _terms(entry: Entry) -> set[str]:
    return value_terms([entry.text, entry.name or "", (entry.quote or {}).get("text", "")])


def _drop_summaries(tx: Tx, scope: Scope, touched: Sequence[Entry], lost: Finder) -> None:
    """A summary that is dropped is rebuilt from its conversation's latest messages when it is next needed."""
    keys, people = {entry.key for entry in touched}, {scope.person, *(entry.person for entry in touched)}
    outdated = []
    for person, state in summaries.in_room(tx, scope.room).items():
        if person not in people and not state.borrowed:
            continue
        if lost.found_in(state.model_dump(mode="json", exclude_defaults=True)):
            outdated.append(person)
        elif person in people:
            # A model may have put the text in other words, and a recent message shapes even what does not quote it.
            latest = journal.latest_of_person(tx, replace(scope, person=person), REPLAYED, state.thread)
            if state.refined or any(entry.key in keys for entry in latest):
                outdated.append(person)
    summaries.drop(tx, scope.room, outdated)


LATEST_READ = 500
"""A removal reads this many of the room's latest messages. Of the older ones it reads those that the index points to,
and a worker reads the rest."""
MOST_POINTED_TO = 2000
RARE = 8
"""A term with so few occurrences is followed without asking who else has used it."""
FEW_SOURCES = 20
CLUES_KEPT = timedelta(days=1)
SEARCH_AFTER = timedelta(seconds=5)
"""The batches of one erasure share one search."""
GIVE_WAY = 0.01
"""Seconds between two batches, in which other writers get their turn."""


class Rollback(Exception):
    """Rolls a dry run back."""


def removing(
    services: Services,
    conversation: Conversation,
    work: Callable[[Tx, Scope], Removed],
    *,
    dry_run: bool = False,
    create: bool = False,
) -> Removed:
    """Run `work` in one transaction with the conversation's room locked, and sweep if it found anything."""
    removed = Removed()
    with suppress(Rollback), services.writing(conversation, create=create) as (tx, scope):
        if NOBODY not in (scope.room, scope.person):
            removed = work(tx, scope)
        if dry_run:
            removed += left_to_a_worker(tx, scope)
            raise Rollback
    return removed + sweep(services, [scope.room]) if removed and not dry_run else removed


def left_to_a_worker(tx: Tx, scope: Scope) -> Removed:
    """What the search of a long room would go on to rewrite."""
    waiting = tombstones.unfinished_removals(tx, scope.room)
    last = max((each.unread for each in waiting.values()), default=0)
    changes = late_changes(tx, scope, waiting, removal.repeaters_between(tx, scope.room, 1, last))
    return _rewritten(changes)


def _rewritten(changes: Changes) -> Removed:
    ids = tuple(old.id for old, new in changes if replace(old, topic=new.topic) != new)
    return Removed(rewritten=len(ids), rewritten_ids=ids)


def in_batches(
    services: Services,
    room: int,
    person: int,
    step: Callable[[Tx, Scope, list[Entry]], Removed],
    before: int | None = None,
) -> Removed:
    """Give `step` a person's exchanges to remove, the newest first, each batch in a transaction of its own."""
    removed = Removed()
    while True:
        with services.db.write(room) as tx:
            entries = removal.latest_exchanges(tx, room, person, before)
            removed += step(tx, services.scope_of(tx, room, person), entries)
        if len(entries) < removal.BATCH:
            return replace(removed, message_ids=(), rewritten_ids=())
        time.sleep(GIVE_WAY)


def take_out(services: Services, tx: Tx, scope: Scope, loss: Loss, edits: Changes = ()) -> Removed:
    """Delete the loss's messages, apply `edits` (old and new) and blank the echoes. The caller sees to facts."""
    changes = {old.key: (old, new) for old, new in edits}
    _blank_echoes(services, tx, scope, loss, changes)
    # A quote was the only copy of its text here, and may have been repeated like any message.
    deleted = {entry.key for entry in loss.deleted}
    unquoted = [old for old, new in changes.values() if old.quote and "text" in old.quote and not new.quote]
    if unquoted:
        quotes = [replace(old, role="user", text=(old.quote or {})["text"]) for old in unquoted]
        _blank_echoes(services, tx, scope, Loss(edited=quotes, spared=loss.spared), changes)
    staying = [change for key, change in changes.items() if key not in deleted]
    return delete_and_rewrite(services, tx, scope, loss.deleted, staying, loss.values)


def delete_and_rewrite(
    services: Services,
    tx: Tx,
    scope: Scope,
    deleted: Sequence[Entry],
    changes: Changes = (),
    values: Set[str] = frozenset(),
) -> Removed:
    """The one place where stored messages are deleted or rewritten."""
    reworded = [(old, new) for old, new in changes if replace(old, topic=new.topic) != new]
    before, after = [old for old, _ in reworded], [new for _, new in reworded]
    revise_summaries(tx, scope, deleted, reworded, values)
    intake.underive(services, tx, scope, [*deleted, *before])
    bury(tx, scope.room, deleted)
    tombstones.add(tx, scope.room, [tombstones.of_text(tx, old) for old, new in reworded if old.text != new.text])
    removal.rewrite(tx, [new for _, new in changes])
    removal.delete_messages(tx, scope.room, deleted)
    intake.derive(services, tx, scope, after)
    episodes.revise(services, tx, scope, [*deleted, *after])
    announce(services, tx, scope.room)
    return Removed(messages=len(deleted), message_ids=tuple(entry.id for entry in deleted)) + _rewritten(reworded)


def bury(tx: Tx, room: int, entries: Sequence[Entry]) -> None:
    """Leave tombstones. An "ok" gets only the exact ones, so that no other "ok" is mistaken for it."""
    removal.bury(tx, room, [entry.key for entry in entries])
    telling = [entry for entry in entries if telling_terms([entry.text])]
    marks = (tombstones.of_text, tombstones.of_minute)
    tombstones.add(tx, room, [mark(tx, entry) for entry in telling for mark in marks])


def keep_clues(
    services: Services, tx: Tx, room: int, clues: Mapping[str, int], *, first: int = 0, unread: int = 0
) -> None:
    now, position = services.now(), journal.head(tx, room).position
    tombstones.add_removal(tx, room, Removal(now, position, first, unread, Hashed(tx, room).packed(clues)))
    kind, wait = ("echoes", SEARCH_AFTER) if unread else ("clues", CLUES_KEPT)
    jobs.schedule(tx, Job(kind, room, WHOLE_ROOM), now + wait)


def _blank_echoes(
    services: Services, tx: Tx, scope: Scope, loss: Loss, changes: dict[int, tuple[Entry, Entry]]
) -> None:
    """Add to `changes` the messages that repeat the loss, as far as they can be found at once."""
    room, sources, clues = scope.room, loss.sources, clues_of(tx, scope, loss)
    if not clues:
        return
    last = journal.head(tx, room).position
    first = first_affected(tx, scope, loss, clues)
    unread = last - LATEST_READ if last - LATEST_READ >= first else 0
    keep_clues(services, tx, room, clues, first=first, unread=unread)

    reworded = [old for old, new in changes.values() if old.text != new.text]
    echoes = Echoes(tx, scope, clues, [*sources, *reworded])
    for each in reminders.in_room(tx, room):
        if (text := echoes.without_in(each.text, each.person, each.messages)) != each.text:
            reminders.save(tx, replace(each, text=text))
    found = removal.repeaters_between(tx, room, max(first, unread + 1), last)
    if unread:
        found += removal.repeaters_at(tx, room, [at for at in _pointed_to(tx, echoes, loss) if first <= at <= unread])
    deleted = {entry.key for entry in loss.deleted}
    for old in (entry for entry in found if entry.key not in deleted):
        _, new = changes.get(old.key, (old, old))
        new = echoes.without(replace(new, quote=None, quoted=None) if new.quoted in deleted else new)
        if new is not old:
            changes[old.key] = old, new


def _pointed_to(tx: Tx, echoes: Echoes, loss: Loss) -> set[int]:
    """The positions of the sources, of what follows, answers or quotes them, and of the latest uses of their terms."""
    sources = loss.sources
    linked = removal.citing(tx, [entry.key for entry in sources])
    linked |= {entry.position + step for entry in sources for step in (0, 1)}
    lost = echoes.finder.found_in([entry.text for entry in sources]) | loss.values
    uses = {
        at
        for term, places in echoes.speakers.places(lost).items()
        if term in loss.values
        or len(places) <= RARE
        or (len(sources) <= FEW_SOURCES and not echoes.speakers.had_said([term]))
        for at in places
    }
    return linked.union(sorted(uses)[-MOST_POINTED_TO:])
