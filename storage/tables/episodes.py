"""Episodes and their index."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, Table, Text, text

from akira.storage.tables.base import Key, Moment, metadata

_UNSUMMARISED = text("account IS NULL")
_UNMINED = text("for_model AND mined_to < last_position")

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
    Column("account", JSON(none_as_null=True)),
    Index(None, "room", "member", "started_at"),
    Index("ix_episodes_unsummarised", "room", sqlite_where=_UNSUMMARISED, postgresql_where=_UNSUMMARISED),
    Index("ix_episodes_unmined", "room", sqlite_where=_UNMINED, postgresql_where=_UNMINED),
    sqlite_autoincrement=True,
)

episode_terms = Table(
    "episode_terms",
    metadata,
    Column("room", Key, primary_key=True),
    Column("member", Key, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("episode", Key, primary_key=True, index=True),
    sqlite_with_rowid=False,
)
