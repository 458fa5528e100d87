"""The card: the few quotations that are in every prompt of a conversation, whatever is asked."""

from akira.memory.card.view import add_note, candidates, edit, listed, quotations, retire
from akira.memory.card.writer import LONGEST_LINE, add, learn, of_messages

__all__ = [
    "LONGEST_LINE",
    "add",
    "add_note",
    "candidates",
    "edit",
    "learn",
    "listed",
    "of_messages",
    "quotations",
    "retire",
]
