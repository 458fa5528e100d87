"""PostgreSQL, shared by any number of machines. Importing this needs the `postgres` extra."""

from akira.state.errors import InputError

try:
    import langgraph.checkpoint.postgres  # noqa: F401
except ImportError as error:
    raise InputError(
        "database: PostgreSQL needs Akira's `postgres` extra; in Akira's folder, run: pip install '.[postgres]'"
    ) from error

from akira.storage.postgres.connection import hub_location, hub_locations
from akira.storage.postgres.database import PostgresDatabase

__all__ = ["PostgresDatabase", "hub_location", "hub_locations"]
