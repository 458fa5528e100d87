"""A hub's knowledge. Entities go by their folded names, so a relation may be loaded before its target."""

from sqlalchemy import JSON, Boolean, Column, Index, Table, Text

from akira.storage.tables.base import metadata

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
