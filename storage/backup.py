"""A copy of a SQLite database, taken while others write to it."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from akira.state.errors import InputError, StorageError
from akira.storage.database import Database
from akira.storage.sqlite import SqliteDatabase


def back_up(db: Database, path: Path) -> None:
    """Write one snapshot to a new file that only its owner can read. The file appears whole or not at all."""
    if not isinstance(db, SqliteDatabase):
        raise InputError("database: only a SQLite file can be backed up this way; use pg_dump for PostgreSQL")
    if os.path.lexists(path):
        raise InputError(f"path: {path} exists already")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}-") as folder:
            draft = Path(folder) / path.name
            draft.touch(mode=0o600)
            with db.explaining(), closing(db.connect()) as connection:
                connection.execute("PRAGMA synchronous=FULL")
                # Unlike a copy of the pages, this takes along nothing but live rows.
                connection.execute("VACUUM INTO ?", (str(draft),))
            draft.rename(path)
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror}") from error
