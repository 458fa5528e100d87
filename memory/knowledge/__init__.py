"""A hub's entities and relations: loading them from files, and finding those that a message names."""

from akira.memory.knowledge.finding import search
from akira.memory.knowledge.loading import Source, load

__all__ = ["Source", "load", "search"]
