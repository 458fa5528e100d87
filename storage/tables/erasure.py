"""What removals leave behind so that nothing returns, and edits that wait for their message."""

from sqlalchemy import Column, Integer, LargeBinary, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

# One row for each removal of the last day. See `akira.storage.removals.Removal`.
removals = Table(
    "removals",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False, index=True),
    Column("made_at", Moment, nullable=False),
    Column("position", Integer, nullable=False),
    Column("first", Integer, nullable=False),
    Column("unread", Integer, nullable=False),
    Column("clues", LargeBinary, nullable=False),
)

# When a person, a room, or a person in a room was last erased, under a keyed hash. It outlives every erasure.
cutoffs = Table(
    "cutoffs",
    metadata,
    Column("mark", LargeBinary, primary_key=True),
    Column("at", Moment, nullable=False),
)

early_edits = Table(
    "early_edits",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("text", Text, nullable=False),
    Column("made_at", Moment, nullable=False),
)
