"""Where a database is, and a hub's own where each has one, and opening it. PostgreSQL's code is imported on demand."""

import hashlib
import re
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import NullPool, create_engine, inspect
from sqlalchemy.exc import SQLAlchemyError

from akira.state.settings import Settings
from akira.storage import migrations
from akira.storage.database import Database, Redact
from akira.storage.sqlite import SqliteDatabase


def is_postgres(location: str) -> bool:
    return location.startswith(("postgresql://", "postgres://", "postgresql+"))


def open_database(location: str, settings: Settings, redact: Redact) -> Database:
    """Open a SQLite path or a PostgreSQL URL, creating or migrating it as needed."""
    if is_postgres(location):
        from akira.storage.postgres import PostgresDatabase

        return PostgresDatabase(location, settings, redact)
    return SqliteDatabase(location, settings, redact)


def is_upgrade_due(location: str) -> bool:
    """Whether an earlier release wrote it. Where it cannot be read, opening it will say why."""
    connect: Callable[[], Any]
    if is_postgres(location):
        from akira.storage.postgres.connection import Address

        dialect, connect = "postgresql+psycopg://", Address(location).connect
    else:
        uri = f"{Path(location).expanduser().absolute().as_uri()}?mode=rw"
        dialect, connect = "sqlite://", lambda: sqlite3.connect(uri, uri=True)
    try:
        with create_engine(dialect, creator=connect, poolclass=NullPool).connect() as tx:
            return inspect(tx).has_table(migrations.VERSION_TABLE) and not migrations.is_current(tx)
    except SQLAlchemyError:
        return False


def hub_name(hub: str) -> str:
    """Readable, and safe in any file system or server. The hash keeps apart the hubs that read alike."""
    readable = re.sub(r"[^a-z0-9]+", "_", hub.lower())[:16]
    return f"{readable}_{hashlib.blake2b(hub.encode(), digest_size=10).hexdigest()}"


def of_hub(main: str, hub: str) -> str:
    if is_postgres(main):
        from akira.storage.postgres import hub_location

        return hub_location(main, hub_name(hub))
    return str(hubs_folder(main) / f"{hub_name(hub)}.db")


def hub_exists(main: str, hub: str) -> bool:
    """Another process may have made it since this one started."""
    own = of_hub(main, hub)
    return own in of_hubs(main) if is_postgres(main) else Path(own).exists()


def of_hubs(main: str) -> list[str]:
    if is_postgres(main):
        from akira.storage.postgres import hub_locations

        return hub_locations(main)
    return [str(path) for path in sorted(hubs_folder(main).glob("*.db"))]


def hubs_folder(main: str) -> Path:
    return Path(f"{Path(main).expanduser().absolute()}-hubs")
