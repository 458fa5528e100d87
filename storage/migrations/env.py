"""Alembic's entry point. The caller owns the connection and its transaction."""

from alembic import context

from akira.storage.migrations import VERSION_TABLE
from akira.storage.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
)
context.run_migrations()
