"""Lasting things about people: finding them in messages, following their changes and choosing among them."""

from akira.memory.facts.choosing import matching, search, stated_in
from akira.memory.facts.learning import learn, remember, restore, unlearn
from akira.memory.facts.ledger import drop, line, resettle
from akira.memory.facts.listing import listed, note_use, own, unused_since
from akira.storage.facts import detach

__all__ = [
    "detach",
    "drop",
    "learn",
    "line",
    "listed",
    "matching",
    "note_use",
    "own",
    "remember",
    "resettle",
    "restore",
    "search",
    "stated_in",
    "unlearn",
    "unused_since",
]
