"""Mental summaries and digests. Both can be rebuilt from the journal."""

from sqlalchemy import Column, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

summaries = Table(
    "summaries",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("sent_at", Moment, nullable=False),  # of the last message in it
    Column("body", Text, nullable=False),
)

digests = Table(
    "digests",
    metadata,
    Column("room", Key, primary_key=True),
    Column("member", Key, primary_key=True),
    Column("body", Text, nullable=False),
)
