"""Lasting things about people: finding them in messages, following their changes and choosing among them."""

from akira.memory.facts.choosing import matching, search, terms_held
from akira.memory.facts.learning import add, correct, learn, remember, restore
from akira.memory.facts.ledger import detach, drop, drop_all, history, resettle, unlearn
from akira.memory.facts.listing import current_in, listed, note_use, of_person, own, recalled, stated_in, unused_since
from akira.memory.facts.sincerity import own_words, retracted

__all__ = [
    "add",
    "correct",
    "current_in",
    "detach",
    "drop",
    "drop_all",
    "history",
    "learn",
    "listed",
    "matching",
    "note_use",
    "of_person",
    "own",
    "own_words",
    "recalled",
    "remember",
    "resettle",
    "restore",
    "retracted",
    "search",
    "stated_in",
    "terms_held",
    "unlearn",
    "unused_since",
]
