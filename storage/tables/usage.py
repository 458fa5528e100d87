"""What the models cost."""

from sqlalchemy import BigInteger, Column, Date, Integer, Table, Text

from akira.storage.tables.base import Key, metadata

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
