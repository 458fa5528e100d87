"""Lasting things about people: finding them in messages, following their changes and choosing among them."""

from akira.memory.facts.choosing import matching, search, stated_in
from akira.memory.facts.learning import add, correct, learn, remember, restore, unlearn
from akira.memory.facts.ledger import drop, line, resettle
from akira.memory.facts.listing import listed, note_use, own, unused_since
from akira.memory.facts.sincerity import own_words, retracted
from akira.storage.facts import detach

__all__ = [
    "add",
    "correct",
    "detach",
    "drop",
    "learn",
    "line",
    "listed",
    "matching",
    "note_use",
    "own",
    "own_words",
    "remember",
    "resettle",
    "restore",
    "retracted",
    "search",
    "stated_in",
    "unlearn",
    "unused_since",
]
