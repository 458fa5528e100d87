"""The card, and which messages correct which."""

from sqlalchemy import Boolean, Column, Float, Index, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

card_lines = Table(
    "card_lines",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("message", Key, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("said_at", Moment, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("by_bot", Boolean, nullable=False),
    Column("for_everyone", Boolean, nullable=False),
    Column("origin", Text, nullable=False),
    # The message that replaced the line, took it back or kept its promise. If that message goes, the line returns.
    Column("closed_by", Key),
    Index(None, "room", "person"),
    Index(None, "room", "message"),
    Index(None, "room", "closed_by"),
    Index(None, "room", "for_everyone"),
    sqlite_autoincrement=True,  # a removed line's id must never come to mean another
)

corrections = Table(
    "corrections",
    metadata,
    Column("room", Key, primary_key=True),
    Column("corrected", Key, primary_key=True),
    Column("message", Key, primary_key=True),
    Index(None, "room", "message"),
    sqlite_with_rowid=False,
)
