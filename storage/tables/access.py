"""Who may use the HTTP service. These tables count in the main database only."""

from sqlalchemy import Boolean, Column, LargeBinary, Table, Text

from akira.storage.tables.base import Moment, metadata

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hub", Text, nullable=False, index=True),
    Column("name", Text),
    Column("created_at", Moment, nullable=False),
    Column("digest", LargeBinary, nullable=False, unique=True),
    # These are set on a key that is bound to one conversation.
    Column("user_id", Text),
    Column("group_id", Text),
)

# One row, from the first key on. It outlives the keys, so that revoking or erasing the last one opens nothing.
access_mode = Table("access_mode", metadata, Column("keyed", Boolean, primary_key=True))
