"""What is a whole hub's: its knowledge, and what its models cost."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Date, Float, Index, Integer, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

entities = Table(
    "entities",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("aliases", JSON, nullable=False),
    Column("fields", JSON, nullable=False),
)

# Every name and alias, folded.
entity_names = Table(
    "entity_names",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("entity", Text, primary_key=True),
    Index(None, "hub", "entity"),
    sqlite_with_rowid=False,
)

# Every value that is short enough to be a name, folded, so that relations can be followed backwards.
entity_links = Table(
    "entity_links",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("entity", Text, primary_key=True),
    Column("entity_name", Text, nullable=False),
    Column("target_name", Text, nullable=False),
    Column("is_name", Boolean, nullable=False),  # it stands for an entity even if no file describes one
    Index(None, "hub", "entity"),
    sqlite_with_rowid=False,
)


# storage/documents.py says what the columns of these three mean.
libraries = Table(
    "libraries",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("room", Key, nullable=False),
    Column("language", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("last_position", Integer, nullable=False),
    Column("passages", Integer, nullable=False),
    Column("mean_terms", Float, nullable=False),
    Column("size", Integer, nullable=False),
    Column("names", JSON, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("loaded_at", Moment, nullable=False),
    Column("digest", Text, nullable=False),
    Column("passages", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("is_described", Boolean, nullable=False),
)

passages = Table(
    "passages",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("document", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("heading", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("terms", Integer, nullable=False),
    Index(None, "hub", "document"),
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
