"""Finding what bears on a query, among all kinds of memory."""

from akira.memory.recall.indexing import current_analyser, index, unindex
from akira.memory.recall.messages import within
from akira.memory.recall.rebuilding import embed_waiting, index_block, rebuild, reconsider
from akira.memory.recall.searching import KINDS, search
from akira.memory.recall.similarity import schedule_vectors

__all__ = [
    "KINDS",
    "current_analyser",
    "embed_waiting",
    "index",
    "index_block",
    "rebuild",
    "reconsider",
    "schedule_vectors",
    "search",
    "unindex",
    "within",
]
