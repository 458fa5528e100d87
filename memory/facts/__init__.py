"""Lasting things about people: finding them in messages, following their changes and choosing among them."""

from akira.memory.facts.ledger import detach, drop, drop_all, history, resettle, unlearn
from akira.memory.facts.sincerity import own_words, retracted
from akira.memory.facts.view import (
    current_in,
    listed,
    matching,
    note_use,
    of_person,
    own,
    recalled,
    search,
    stated_in,
    terms_held,
    unused_since,
)
from akira.memory.facts.writer import add, correct, learn, remember, restore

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
