"""What is derived from single messages and names them as its source. A new kind of such memory is added here."""

from collections.abc import Sequence

from akira.memory import card, changes, recall
from akira.memory.notes import writer as notes
from akira.memory.services import Services
from akira.state.journal import Entry, Scope
from akira.storage import index_states, journal, memories
from akira.storage.sql import Tx

MESSAGES_A_WRITE = 250


def add(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Derive from new or edited entries of the scope's room, whoever sent them."""
    recall.index(services, tx, scope, entries)
    _add_context(tx, scope, entries)


def remove(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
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
        if index_states.find(tx, scope.room) is None:  # the room was erased meanwhile
            return False
        recall.current_analyser(services, tx, scope)
        state = index_states.find(tx, scope.room)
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
        if index_states.find(tx, scope.room) == state:
            index_states.save(
                tx, scope.room, state._replace(next_block=state.next_block + 1) if entries is not None else done
            )
    return entries is not None


def _add_context(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    card.learn(tx, scope, entries)
    changes.link(tx, scope, entries)
