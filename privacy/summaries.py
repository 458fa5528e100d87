"""Taking removed text out of mental summaries, and leaving the rest of them alone."""

from collections.abc import Sequence, Set
from dataclasses import replace

from akira.memory.summary.following import REPLAYED
from akira.privacy.masking import Finder, value_terms
from akira.state.journal import Entry, Scope
from akira.storage import summaries
from akira.storage.sql import Tx

Changes = Sequence[tuple[Entry, Entry]]
"""Messages as they are and as they will be."""


def revise(tx: Tx, scope: Scope, deleted: Sequence[Entry], changes: Changes, values: Set[str]) -> None:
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
            latest = summaries.own_latest(tx, replace(scope, person=person), REPLAYED)
            if state.refined or any(entry.key in keys for entry in latest):
                outdated.append(person)
    summaries.drop(tx, scope.room, outdated)
