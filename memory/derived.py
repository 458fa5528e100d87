"""What is derived from single messages and names them as its source. A new kind of such memory is added here."""

from collections.abc import Sequence

from akira.memory import notes, recall
from akira.memory.services import Services
from akira.state.journal import Entry, Scope
from akira.storage.sql import Tx


def add(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Derive from new or edited entries of the scope's room, whoever sent them."""
    recall.index(services, tx, scope, entries)


def remove(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Take back what was derived from entries, which are given with the text that they had."""
    recall.unindex(services, tx, scope, entries)
    notes.remove(services, tx, scope, entries)
