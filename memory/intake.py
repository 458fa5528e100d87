"""Stores messages, and in the same transaction all that is derived from them at once. Only `privacy.gate` calls it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from akira.memory import derived, episodes, facts, retention, summary
from akira.memory.services import Services
from akira.state.journal import Draft, Entry, Scope
from akira.storage import directory, journal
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
    derived.add(services, tx, scope, entries)
    summary.schedule_digest(services, tx, scope, entries)
    retention.schedule(services, tx, scope, entries)
    return Taken(entries, facts.learn(services, tx, scope, entries))
