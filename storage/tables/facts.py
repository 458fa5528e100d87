"""Facts, the statements that they follow from, and their index."""

from sqlalchemy import JSON, Boolean, Column, Index, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

# What a person said about themselves, once. The statements of one slot, in the order sent, decide its facts.
fact_statements = Table(
    "fact_statements",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("message", Key),  # None if it came from `remember`, or if the message was cleared and its facts kept
    Column("said_at", Moment, nullable=False),
    Column("origin", Text, nullable=False),
    Column("slot", Text, nullable=False),
    Column("sense", Text, nullable=False),
    Column("denies", Boolean, nullable=False),
    Column("adds", Boolean, nullable=False),
    Column("text", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("tags", JSON, nullable=False),
    Index(None, "room", "person", "slot"),
    Index(None, "room", "message"),
)

# One row for each sense that a slot has had.
facts = Table(
    "facts",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("slot", Text, nullable=False),
    Column("sense", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("origin", Text, nullable=False),
    Column("permanent", Boolean, nullable=False),
    Column("first_said_at", Moment, nullable=False),
    Column("said_at", Moment, nullable=False),
    Column("superseded_at", Moment),
    Column("used_at", Moment, nullable=False),
    Index(None, "room", "person", "slot"),
    sqlite_autoincrement=True,  # a forgotten fact's id must never come to mean another
)

# The terms and tags of the facts that are not superseded.
fact_terms = Table(
    "fact_terms",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("fact", Key, primary_key=True, index=True),
    sqlite_with_rowid=False,
)
