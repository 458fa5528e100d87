"""One schema for SQLite and PostgreSQL. A change here needs a migration; a test compares the two.

Whatever belongs to a room has a column named `room`, and to one person a column named `person`.
"""

from akira.storage.tables import channels, directory, hubs, journal, memories, recall
from akira.storage.tables.base import metadata

__all__ = ["channels", "directory", "hubs", "journal", "memories", "metadata", "recall"]
