"""Lasting things about people: finding them in messages, following their changes and choosing among them."""

from collections.abc import Mapping, Sequence

from akira.memory.core import Core
from akira.memory.facts.ledger import drop, line, resettle, withdraw
from akira.memory.facts.listing import listed, note_use, own, unused_since
from akira.state.facts import StoredFact
from akira.state.journal import Entry, Scope
from akira.state.results import Recalled
from akira.storage.facts import detach
from akira.storage.sql import Tx

__all__ = [
    "detach",
    "drop",
    "learn",
    "line",
    "listed",
    "matching",
    "note_use",
    "own",
    "resettle",
    "search",
    "unlearn",
    "unused_since",
]


def learn(core: Core, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> list[str]:
    return []


def unlearn(core: Core, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> int:
    return withdraw(tx, scope.room, [entry.key for entry in entries])


def search(core: Core, tx: Tx, scope: Scope, query: str, limit: int, similarity: Mapping[int, float]) -> list[Recalled]:
    return []


def matching(core: Core, tx: Tx, scope: Scope, query: str) -> list[StoredFact]:
    return []
