"""Stores messages and, in the same transaction, all that is derived from them. Only `privacy` calls it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from akira.memory import card, changes, episodes, facts, hubs, recall, summary
from akira.memory.notes import writer as notes
from akira.memory.services import Services
from akira.state.journal import Draft, Entry, Scope
from akira.storage import directory, index, journal, memories
from akira.storage.sql import Tx

LIVE_AHEAD = timedelta(minutes=5)
"""A message dated further ahead than this is filed under the present. It would otherwise stay the room's latest."""
IMPORTED_AHEAD = timedelta(hours=26)
"""An export that is read in the wrong time zone keeps its order."""

Tied = Callable[[list[Entry]], list[Entry]]
"""Links the entries of one batch to one another, once they have keys."""


class Taken(NamedTuple):
    entries: list[Entry]
    contradictions: list[str]


def take(
    services: Services,
    tx: Tx,
    scope: Scope,
    drafts: Sequence[Draft],
    occurrences: Sequence[int] | None = None,
    tied: Tied = list,
) -> Taken:
    """Journal redacted, new messages of the scope's room. They may be different people's, and from any time."""
    prints = [journal.fingerprint(tx, draft) for draft in drafts]  # of the time given, which a copy will also have
    now = services.now()
    drafts = [
        replace(draft, sent_at=now)
        if draft.sent_at - now > (LIVE_AHEAD if occurrences is None else IMPORTED_AHEAD)
        else draft
        for draft in drafts
    ]
    entries = tied(journal.append(tx, scope.room, drafts, prints, occurrences))
    last_said = {entry.person: entry for entry in entries if entry.author is not None}
    for entry in last_said.values():
        directory.note_speaker(
            tx, scope.room, directory.Member(entry.person, entry.author or "", entry.name), entry.sent_at
        )
    episodes.extend(services, tx, scope, entries)
    derive(services, tx, scope, entries)
    summary.schedule_digest(services, tx, scope, entries)
    hubs.schedule_expiry(services, tx, scope, entries)
    return Taken(entries, facts.learn(services, tx, scope, entries))


MESSAGES_A_WRITE = 250


def derive(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Derive from new or edited entries of the scope's room, whoever sent them."""
    recall.index(services, tx, scope, entries)
    _add_context(tx, scope, entries)


def underive(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Take back what was derived from entries, which are given with the text that they had.

    What they state as facts is left to `facts.unlearn` or `facts.detach`, since a cleared history keeps its facts.
    """
    recall.unindex(services, tx, scope, entries)
    keys = {entry.key for entry in entries}
    notes.before_removal(services, tx, scope, keys)
    memories.erase(tx, scope.room, keys, ("cites", "borrows", "corrects"))


def rebuild_next(services: Services, scope: Scope) -> bool:
    """Redo the next block of a room whose analyser has changed, and say whether more may follow.

    The cursor moves last and each step can be repeated, so an interruption loses nothing.
    """
    with services.db.write(scope.room) as tx:
        if index.state_of(tx, scope.room) is None:  # the room was erased meanwhile
            return False
        recall.current_analyser(services, tx, scope)
        state = index.state_of(tx, scope.room)
    if state is None or state.next_block is None:
        return False
    entries = recall.index_block(services, scope, state.next_block)
    keys = [entry.key for entry in entries or ()]
    for start in range(0, len(keys), MESSAGES_A_WRITE):
        with services.db.write(scope.room) as tx:
            batch = journal.by_keys(tx, scope, keys[start : start + MESSAGES_A_WRITE])
            _add_context(tx, scope, sorted(batch, key=lambda entry: entry.position))
    done = state._replace(former_language=None, next_block=None)
    with services.db.write(scope.room) as tx:
        if index.state_of(tx, scope.room) == state:
            index.save_state(
                tx, scope.room, state._replace(next_block=state.next_block + 1) if entries is not None else done
            )
    return entries is not None


def _add_context(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    card.learn(tx, scope, entries)
    changes.link(tx, scope, entries)
