"""The index of a room's messages, and their vectors."""

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Table, Text

from akira.storage.tables.base import Key, metadata

# Where a term occurs within one block of positions. The block leads the key, so writes stay in the newest one.
index_postings = Table(
    "index_postings",
    metadata,
    Column("room", Key, primary_key=True),
    Column("block", Integer, primary_key=True),
    Column("term", BigInteger, primary_key=True),  # a keyed hash: databases keep stray copies of their keys
    Column("data", LargeBinary, nullable=False),
)

# What ranking needs to know of a few neighbouring messages, other than their words.
index_pages = Table(
    "index_pages",
    metadata,
    Column("room", Key, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The room's terms of one initial and length, for finding other spellings.
index_spellings = Table(
    "index_spellings",
    metadata,
    Column("room", Key, primary_key=True),
    Column("shelf", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# Half-precision numbers. No index of the database's is used, so PostgreSQL needs no extension for them.
message_vectors = Table(
    "message_vectors",
    metadata,
    Column("room", Key, primary_key=True),
    Column("message", Key, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

# The signs of the message vectors of one block of positions, small enough to scan.
vector_sketches = Table(
    "vector_sketches",
    metadata,
    Column("room", Key, primary_key=True),
    Column("block", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The model that all of a room's vectors come from.
vector_spaces = Table(
    "vector_spaces",
    metadata,
    Column("room", Key, primary_key=True, autoincrement=False),
    Column("model", Text, nullable=False),
    Column("dimensions", Integer, nullable=False),
    Column("position", Integer, nullable=False),  # no message up to here is waiting for a vector
)

# How a room's messages were analysed for its index, and how far a rebuild has come.
index_states = Table(
    "index_states",
    metadata,
    Column("room", Key, primary_key=True, autoincrement=False),
    Column("language", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("former_language", Text),  # that of the blocks which are not rebuilt yet
    Column("next_block", Integer),  # None unless a rebuild is under way
)

# The one model that may embed a hub's rooms.
hub_embedders = Table(
    "hub_embedders",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("model", Text, nullable=False),
)
