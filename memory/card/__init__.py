"""The card: the few quotations that are in every prompt of a conversation, whatever is asked."""

from akira.memory.card.view import BY_THE_OPERATOR, Quotation, edit, listed, quotations
from akira.memory.card.writer import LONGEST_LINE, add, learn

__all__ = ["BY_THE_OPERATOR", "LONGEST_LINE", "Quotation", "add", "edit", "learn", "listed", "quotations"]
