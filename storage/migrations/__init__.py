"""Brings a database to this release's format, or refuses it untouched."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from akira.state.errors import StorageError
from akira.storage.sql import Tx
from akira.storage.tables import metadata

VERSION_TABLE = "akira_version"


def _config(tx: Tx) -> Config:
    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def is_current(tx: Tx) -> bool:
    """Whether no migration is due. Only reads, and raises StorageError for a database that we must not touch."""
    scripts = ScriptDirectory.from_config(_config(tx))
    found = MigrationContext.configure(tx, opts={"version_table": VERSION_TABLE}).get_current_revision()
    if found is None:
        if taken := sorted(set(inspect(tx).get_table_names()) & set(metadata.tables)):
            raise StorageError(f"the database belongs to another program: it has its own table {taken[0]!r}")
    elif found not in {script.revision for script in scripts.walk_revisions()}:
        raise StorageError(f"the database was written by a newer release of Akira (format {found}); upgrade Akira")
    return found == scripts.get_current_head()


def upgrade(tx: Tx) -> None:
    command.upgrade(_config(tx), "head")
