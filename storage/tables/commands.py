"""The last list or question that a memory command put to each person. It holds keys, and no text."""

from sqlalchemy import JSON, Column, Integer, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

offers = Table(
    "offers",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("memories", JSON, nullable=False),
    Column("messages", JSON, nullable=False),
    Column("language", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("made_at", Moment, nullable=False),
)
