"""A look at a database that, unlike opening it, does not upgrade it."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import NullPool, create_engine, inspect
from sqlalchemy.exc import SQLAlchemyError

from akira.storage import migrations
from akira.storage.opening import is_postgres


def is_upgrade_due(location: str) -> bool:
    """Whether an earlier release wrote it. Where it cannot be read, opening it will say why."""
    connect: Callable[[], Any]
    if is_postgres(location):
        from akira.storage.postgres.address import Address

        dialect, connect = "postgresql+psycopg://", Address(location).connect
    else:
        uri = f"{Path(location).expanduser().absolute().as_uri()}?mode=rw"
        dialect, connect = "sqlite://", lambda: sqlite3.connect(uri, uri=True)
    try:
        with create_engine(dialect, creator=connect, poolclass=NullPool).connect() as tx:
            return inspect(tx).has_table(migrations.VERSION_TABLE) and not migrations.is_current(tx)
    except SQLAlchemyError:
        return False
