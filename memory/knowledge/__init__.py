"""What a hub's operator has told it: documents and entities. Loading them, and finding what a message asks about."""

from akira.memory.knowledge.finding import by_ids, search, standing
from akira.memory.knowledge.library import reconsider
from akira.memory.knowledge.loading import File, Source, listed, load, load_described, remove

__all__ = ["File", "Source", "by_ids", "listed", "load", "load_described", "reconsider", "remove", "search", "standing"]
