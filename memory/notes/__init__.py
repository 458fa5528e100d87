"""Dated notes that a model writes on each sitting. Each names its messages, is checked by them and goes with them."""

from akira.memory.notes.keeping import listed, own, reindex, remove

__all__ = ["listed", "own", "reindex", "remove"]
