"""Bringing back the few things, of all four kinds of memory, that bear on a query."""

from akira.memory.recall.indexing import index, unindex
from akira.memory.recall.mixing import KINDS, for_prompt, search
from akira.memory.recall.rebuilding import rebuild
from akira.memory.recall.similarity import schedule_vectors

__all__ = ["KINDS", "for_prompt", "index", "rebuild", "schedule_vectors", "search", "unindex"]
