"""The journal, from which all other memory is derived, and what offers and removals keep beside it."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text, text

from akira.storage.tables.base import Key, Moment, metadata

messages = Table(
    "messages",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("position", Integer, nullable=False),
    Column("id", Text, nullable=False),
    Column("person", Key, nullable=False),
    Column("role", Text, nullable=False),
    Column("author", Text),
    Column("name", Text),
    Column("text", Text, nullable=False),
    Column("sent_at", Moment, nullable=False),
    Column("kind", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("forwarded", Boolean, nullable=False),
    Column("metadata", JSON, nullable=False),
    Column("quote", JSON(none_as_null=True)),
    Column("quoted", Key),
    Column("answers", Key),
    Column("fingerprint", BigInteger, nullable=False),
    Column("occurrence", Integer, nullable=False),
    Column("parent", Key),
    Column("topic", Text),
    Column("topic_changed", Boolean, nullable=False, default=False),
    Column("relevance", Float),
    Column("thread", BigInteger, nullable=False, server_default="0"),
    Index(None, "room", "position", unique=True),
    Index(None, "room", "sent_at", "position"),
    Index(None, "room", "person", "sent_at", "position"),
    Index(None, "room", "thread", "sent_at", "position"),
    Index(None, "room", "fingerprint"),
    Index(None, "answers", sqlite_where=text("answers IS NOT NULL"), postgresql_where=text("answers IS NOT NULL")),
    Index(None, "quoted", sqlite_where=text("quoted IS NOT NULL"), postgresql_where=text("quoted IS NOT NULL")),
    sqlite_autoincrement=True,  # a removed message's key must never come to mean another
)

# A reply gets its platform id only after it is sent, so a message may have several.
message_ids = Table(
    "message_ids",
    metadata,
    Column("room", Key, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("message", Key, nullable=False, index=True),
    sqlite_with_rowid=False,
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("room", Key, primary_key=True),
    Column("mark", LargeBinary, primary_key=True),
    sqlite_with_rowid=False,
)

# What the model was shown to answer a message: a Trace (storage/traces.py).
traces = Table(
    "traces",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("message", Key, primary_key=True),
    Column("items", JSON, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("due_at", Moment, index=True),  # None while it runs, unless it was asked for again meanwhile
    Column("failures", Integer, nullable=False, default=0),
)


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


# One row for each removal of the last day. See `akira.storage.tombstones.Removal`.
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

# A conversation's latest calls of the operator's tools. storage/tool_calls.py says what each column means.
tool_calls = Table(
    "tool_calls",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    Column("thread", BigInteger, nullable=False),
    Column("made_at", Moment, nullable=False),
    Column("position", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("mark", LargeBinary, nullable=False),
    Column("arguments", Text),
    Column("result", Text),
    Index(None, "room", "person"),
    sqlite_autoincrement=True,
)
