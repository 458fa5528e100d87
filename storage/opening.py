"""Opening a database by its location. PostgreSQL's code is imported only when it is needed."""

from akira.state.settings import Settings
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
