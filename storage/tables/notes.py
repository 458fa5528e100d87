"""Notes, what they rest on, and what the models that write them cost."""

from sqlalchemy import BigInteger, Boolean, Column, Date, Index, Integer, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

# No column is named `person`: when two private rooms are merged, their notes must go together with their sources.
notes = Table(
    "notes",
    metadata,
    Column("key", Key, primary_key=True),
    Column("room", Key, nullable=False),
    Column("member", Key, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("words", Text, nullable=False),
    Column("author", Text),
    Column("said_by", Key),
    Column("said_at", Moment, nullable=False),
    Column("since", Moment),
    Column("replaced_by", Key),
    Column("in_log", Boolean, nullable=False),
    Index(None, "room", "member", "said_at"),
    Index(None, "room", "member", "in_log", "said_at"),
    Index(None, "room", "replaced_by"),
    sqlite_autoincrement=True,  # a removed note's id must never come to mean another
)

# A note goes when any of these messages changes: those that it cites, and those that it may have taken a word from.
note_sources = Table(
    "note_sources",
    metadata,
    Column("room", Key, primary_key=True),
    Column("message", Key, primary_key=True),
    Column("note", Key, primary_key=True, index=True),
    Column("cited", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

note_terms = Table(
    "note_terms",
    metadata,
    Column("room", Key, primary_key=True),
    Column("member", Key, primary_key=True),
    Column("term", BigInteger, primary_key=True),  # a keyed hash, as in the index of messages
    Column("note", Key, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

# Messages that the notes pass has gone by and must read again, because they were edited or lost a note.
note_rereads = Table(
    "note_rereads",
    metadata,
    Column("room", Key, primary_key=True),
    Column("message", Key, primary_key=True),
    sqlite_with_rowid=False,
)

# How many unusable answers in a row a pass has paid for.
bad_answers = Table(
    "bad_answers",
    metadata,
    Column("room", Key, primary_key=True),
    Column("member", Key, primary_key=True),
    Column("job", Text, primary_key=True),
    Column("count", Integer, nullable=False),
)

token_use = Table(
    "token_use",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("purpose", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("shard", Integer, primary_key=True),  # so that a hub's turns do not all wait for one row
    Column("calls", BigInteger, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("cached_tokens", BigInteger, nullable=False),
)
