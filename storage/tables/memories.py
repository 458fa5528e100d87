"""The one store of derived memory, and how far the passes that write to it have read."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
    text,
)

from akira.storage.tables.base import Key, Moment, metadata

_REPLACED = text("replaced_by IS NOT NULL")
_UNSUMMARISED = text("NOT summarised")
_UNMINED = text("for_model AND mined_to < last_position")

# `akira.state.memories` says what each column means. An item's sources, terms and vector go with its row.
memories = Table(
    "memories",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("view", Text, nullable=False),
    Column("person", Key, nullable=False),
    Column("member", Key, nullable=False),
    Column("kind", Text, nullable=False),
    Column("slot", Text, nullable=False),
    Column("sense", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("said_at", Moment, nullable=False),
    Column("first_said_at", Moment),
    Column("used_at", Moment),
    Column("replaced_by", Key),
    Column("replaced_at", Moment),
    Column("weight", Float, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("details", JSON, nullable=False),
    Column("vector", LargeBinary),
    Index(None, "room", "view", "person", "slot", "weight"),
    Index(None, "room", "view", "member", "said_at"),
    Index(None, "room", "member", "pinned", "said_at"),
    Index(None, "replaced_by", sqlite_where=_REPLACED, postgresql_where=_REPLACED),
    sqlite_autoincrement=True,  # a removed item's id must never come to mean another
)

memory_sources = Table(
    "memory_sources",
    metadata,
    Column("key", Key, primary_key=True),
    Column("memory", Key, ForeignKey(memories.c.key, ondelete="CASCADE"), nullable=False),
    Column("message", Key, index=True),
    Column("role", Text, nullable=False),
    Column("span", JSON(none_as_null=True)),
    Column("said_at", Moment),
    Column("wording", JSON(none_as_null=True)),
    Index(None, "memory", "said_at"),
)

memory_terms = Table(
    "memory_terms",
    metadata,
    Column("room", Key, primary_key=True),
    Column("owner", Key, primary_key=True),
    Column("term", BigInteger, primary_key=True),  # a keyed hash, as in the index of messages
    Column("memory", Key, ForeignKey(memories.c.key, ondelete="CASCADE"), primary_key=True, index=True),
    sqlite_with_rowid=False,
)

episodes = Table(
    "episodes",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("member", Key, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("ended_at", Moment, nullable=False),
    Column("first_position", Integer, nullable=False),
    Column("last_position", Integer, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("for_model", Boolean, nullable=False),
    Column("mined_to", Integer, nullable=False),
    Column("summarised", Boolean, nullable=False, server_default=false()),
    Index(None, "room", "member", "started_at"),
    Index("ix_episodes_unsummarised", "room", sqlite_where=_UNSUMMARISED, postgresql_where=_UNSUMMARISED),
    Index("ix_episodes_unmined", "room", sqlite_where=_UNMINED, postgresql_where=_UNMINED),
    sqlite_autoincrement=True,
)

# Messages that the notes pass has gone by and must read again, because they were edited or lost a note.
note_rereads = Table(
    "note_rereads",
    metadata,
    Column("room", Key, primary_key=True),
    Column("message", Key, primary_key=True),
    sqlite_with_rowid=False,
)

# A mental summary can be rebuilt from the journal.
summaries = Table(
    "summaries",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("sent_at", Moment, nullable=False),  # of the last message in it
    Column("body", Text, nullable=False),
)

# How far each digest has been folded.
digests = Table(
    "digests",
    metadata,
    Column("room", Key, primary_key=True),
    Column("member", Key, primary_key=True),
    Column("body", Text, nullable=False),
)
