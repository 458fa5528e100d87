"""Where a PostgreSQL database is, how to connect to it, and how to say what went wrong without its password."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from akira.state.errors import AkiraError, BusyError, InputError, StorageError
from akira.storage.postgres.connection import Watch

DEFAULT_SCHEMA = "akira"
LONGEST_NAME = 63
WAIT = 30
"""Seconds that a transaction waits for a connection, and for each lock."""
IN_USE = "in use"
"""The lock that every connection shares, by which `akira migrate` can tell that it is not alone."""

# Both ends notice within about 25 seconds that the other has vanished. The server then frees that worker's locks.
_CLIENT_DEFAULTS = {
    "fallback_application_name": "akira",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_SESSION = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    f"SET lock_timeout = '{WAIT}s'; SET jit = off; SET client_encoding = 'UTF8'"
)

_SCHEME = re.compile(r"^postgresql\+\w+:")
_SCHEMA_OPTION = re.compile(r"(?<=[?&])schema=([^&@]*)(?:&|$)")
_SCHEMA = re.compile(rf"(?!pg_)[a-z_][a-z0-9_]{{0,{LONGEST_NAME - 1}}}")
_HUB = r"__[a-z0-9_]{1,16}_[0-9a-f]{20}"
_MALFORMED = "database: not a valid PostgreSQL URL; percent-encode any @, / or % in the password"

# The server's words for bad data and broken constraints quote the values.
_QUOTING_CLASSES = ("22", "23")


class Address:
    """A libpq URL, which may also name Akira's schema: `postgresql://user:password@host/database?schema=akira`."""

    def __init__(self, location: str) -> None:
        found = _SCHEMA_OPTION.search(location)
        self.schema = found[1] if found else DEFAULT_SCHEMA
        if not _SCHEMA.fullmatch(self.schema):
            raise InputError(f"database: a schema's name is at most {LONGEST_NAME} of a-z, 0-9 and _")
        self._url = _SCHEME.sub("postgresql:", _SCHEMA_OPTION.sub("", location)).rstrip("?&")
        try:
            self._given = conninfo_to_dict(self._url)
        except (psycopg.Error, UnicodeError):
            raise InputError(_MALFORMED) from None
        # Part of such a password would be taken for the host, the port or the database, and be shown.
        if "@" in str(self) or not re.fullmatch(r"[0-9,]*", str(self._given.get("port", ""))):
            raise InputError(_MALFORMED)
        self.watch = Watch({**_CLIENT_DEFAULTS, **self._given})

    def __str__(self) -> str:
        host, port, name = (self._given.get(part) for part in ("host", "port", "dbname"))
        return f"PostgreSQL at {host or 'its default host'}{f':{port}' if port else ''}{f'/{name}' if name else ''}"

    def with_schema(self, schema: str) -> str:
        return f"{self._url}{'&' if '?' in self._url.rpartition('/')[2] else '?'}schema={schema}"

    def lock_key(self, name: str) -> int:
        """Advisory locks are the whole database's, and each schema needs its own."""
        return int.from_bytes(hashlib.blake2b(f"{self.schema}:{name}".encode(), digest_size=8).digest(), signed=True)

    def connect(self) -> psycopg.Connection[Any]:
        """A new connection that sees only our schema and starts no transaction by itself."""
        connection = self.watch.connect()
        try:
            in_use = f"SELECT pg_advisory_lock_shared({self.lock_key(IN_USE)})"
            connection.execute(f'{_SESSION}; SET search_path = "{self.schema}"; {in_use}')
        except BaseException:
            connection.close()
            raise
        return connection

    def refuse_transaction_pooler(self) -> None:
        """The search path and the locks belong to a session, which such a pooler hands from client to client."""
        with self.explaining():
            if self.watch.is_transaction_pooler():
                raise StorageError(f"{self}: it is a pooler in transaction mode; use session mode, or connect directly")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, SQLAlchemyError) as error:
            # Not chained: a traceback would print the server's detail, which quotes rows.
            raise self._explained(getattr(error, "orig", None) or error) from None

    def _explained(self, cause: BaseException) -> AkiraError:
        if isinstance(cause, PoolTimeout):
            return StorageError(f"{self}: every connection stayed busy for {WAIT} seconds")
        if isinstance(cause, errors.LockNotAvailable):
            return StorageError(f"{self}: another transaction kept it busy for more than {WAIT} seconds")
        if isinstance(cause, errors.DeadlockDetected):
            return BusyError(f"{self}: two changes collided, and this one was undone")
        if isinstance(cause, errors.DiskFull):
            return StorageError(f"{self}: the disk is full")
        if isinstance(cause, psycopg.Error) and cause.sqlstate:
            quotes = cause.sqlstate.startswith(_QUOTING_CLASSES)
            return StorageError(f"{self}: {type(cause).__name__ if quotes else cause.diag.message_primary}")
        first_line = str(cause).partition("\n")[0]
        return StorageError(f"{self}: {first_line}")


def hub_location(main: str, name: str) -> str:
    """A hub's own database is a schema beside the main one, so that making it needs no right to create databases."""
    address = Address(main)
    if len(schema := f"{address.schema}__{name}") > LONGEST_NAME:
        raise InputError("database: with database_per_hub, the schema's name is at most 24 characters")
    return address.with_schema(schema)


def hub_locations(main: str) -> list[str]:
    address = Address(main)
    with address.explaining(), address.connect() as connection:
        query = "SELECT nspname FROM pg_namespace WHERE nspname ~ %s ORDER BY nspname"
        return [address.with_schema(name) for (name,) in connection.execute(query, [f"^{address.schema}{_HUB}$"])]
