"""A hub's entities and relations: loading them from files, and finding those that a message names."""

from akira.memory.knowledge.entities import Source, load
from akira.memory.knowledge.finding import search

__all__ = ["Source", "load", "search"]
