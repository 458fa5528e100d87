"""Who is who, and where: people, rooms, conversations, their threads, settings and keys."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from akira.storage.tables.base import Key, Moment, metadata

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

people = Table(
    "people",
    metadata,
    Column("key", Key, primary_key=True),
    Column("hub", Text, nullable=False, index=True),
    sqlite_autoincrement=True,
)

rooms = Table(
    "rooms",
    metadata,
    Column("key", Key, primary_key=True),
    Column("hub", Text, nullable=False, index=True),
    Column("in_group", Boolean, nullable=False),
    Column("group_id", Text),
    Column("last_position", Integer, nullable=False, default=0),
    # Raised by whatever is not a plain append: an edit, a removal, an import.
    Column("revision", Integer, nullable=False, default=0),
    Column("last_removal", Integer, nullable=False, default=0),  # the revision at which text last left the room
    sqlite_autoincrement=True,
)

# A user's alias leads to a person and their private room; a group's to its room. Rows are found by their mark, so
# erasure can blank `alias` and the room's tombstones still apply if the same id comes back.
aliases = Table(
    "aliases",
    metadata,
    Column("mark", LargeBinary, primary_key=True),
    Column("alias", Text),
    Column("person", Key, index=True),
    Column("room", Key, nullable=False, index=True),
)

conversations = Table(
    "conversations",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True, index=True),
    Column("user_id", Text, nullable=False),
    # The display name is kept by room, because the one used in private is not a group's to know.
    Column("name", Text),
    Column("last_at", Moment, nullable=False),
)

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("room", Key, nullable=False),
    Column("person", Key, nullable=False),
    # Its checkpoints are held by a parent graph, a server or a checkpointer that is not ours.
    Column("held_elsewhere", Boolean, nullable=False),
    Index(None, "room", "person"),
)

profiles = Table(
    "profiles",
    metadata,
    Column("hub", Text, primary_key=True),
    Column("group_id", Text, primary_key=True),  # empty for the hub itself
    Column("settings", JSON, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("room", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("id", Text, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("used_at", Moment, nullable=False),
    Column("overrides", JSON, nullable=False),
)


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
