"""Brings a database to this release's format, or refuses it untouched."""

from pathlib import Path

from sqlalchemy import inspect, text

from akira.state.errors import StorageError
from akira.storage.sql import Tx
from akira.storage.tables import metadata

VERSION_TABLE = "akira_version"
_FOLDER = Path(__file__).parent


def is_current(tx: Tx) -> bool:
    """Whether no migration is due. Only reads, and raises StorageError for a database that we must not touch."""
    formats = sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))
    tables = set(inspect(tx).get_table_names())
    found = tx.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) if VERSION_TABLE in tables else None
    if found is None:
        if taken := sorted(tables & set(metadata.tables)):
            raise StorageError(f"the database belongs to another program: it has its own table {taken[0]!r}")
    elif found not in formats:
        raise StorageError(f"the database was written by a newer release of Akira (format {found}); upgrade Akira")
    return found == formats[-1]


def upgrade(tx: Tx, to: str = "head") -> None:
    # Importing Alembic takes a quarter of a second, and nearly every start finds nothing to upgrade.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, to)
