"""The one way into the journal. Whatever is derived from a message at once is derived here, in its transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from akira.memory import derived, episodes, facts, retention, summary
from akira.memory.services import Services
from akira.state.journal import Draft, Entry, Scope
from akira.storage import directory, journal
from akira.storage.sql import Tx


class Taken(NamedTuple):
    entries: list[Entry]
    contradictions: list[str]


def take(
    services: Services, tx: Tx, scope: Scope, drafts: Sequence[Draft], occurrences: Sequence[int] | None = None
) -> Taken:
    """Journal redacted, new messages of the scope's room. They may be different people's, and from any time."""
    entries = journal.append(tx, scope.room, drafts, occurrences)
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
