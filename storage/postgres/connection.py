"""Where a PostgreSQL database is, and a connection to it that gives up on a server which has stopped answering."""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from akira.state.errors import AkiraError, BusyError, InputError, StorageError

T = TypeVar("T")

QUIET = 5
"""Seconds of silence after which the server is asked for a new connection, and then that it has to grant one."""
QUIET_AFTER_FREEZE, SHORTEST_CONNECT = 0.5, 2
"""The same two waits once the server was found frozen, so that a turn does not wait in full at each of its steps."""
LONGEST_STATEMENT = 40
"""For a server that takes new connections and leaves this one unanswered. It is longer than the wait for a lock."""
STATEMENTS_PREPARED = 300


class NoAnswer(psycopg.OperationalError):
    """The connection was closed for its silence."""


class Watch:
    """What the connections to one server know of its health."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self.is_frozen = False
        self.is_patient = False
        """Set during a migration, whose statements may take any time on a server that is alive."""

    def connect(self, timeout: int | None = None) -> "Watched":
        timeout = SHORTEST_CONNECT if self.is_frozen else timeout
        options: dict[str, Any] = self._options | ({"connect_timeout": timeout} if timeout else {})
        try:
            connection = Watched.connect(autocommit=True, **options)
        except errors.ConnectionTimeout:
            self.is_frozen = True
            raise
        self.is_frozen = False
        connection.watch, connection.prepared_max = self, STATEMENTS_PREPARED
        return connection

    def server_answers(self) -> bool:
        try:
            self.connect(QUIET).close()
        except psycopg.OperationalError as error:  # a refusal is an answer
            return not isinstance(error, errors.ConnectionTimeout)
        return True

    def is_transaction_pooler(self) -> bool:
        """Behind one, two clients share a server process, or one client has another whenever its own is taken."""

        def process(connection: Watched) -> object:
            return connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0]

        with closing(self.connect()) as one:
            first = process(one)
            if first == one.info.backend_pid:  # a pooler makes this number up
                return False
            with closing(self.connect()) as other, other.transaction():
                return process(other) == first or process(one) != first


class Watched(psycopg.Connection[Any]):
    """TCP keepalives notice a machine that has gone, but not a server that is stopped or stuck on a live one."""

    watch: Watch | None = None

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._timed(gen, self.watch) if self.watch else gen, *args, **kwargs)

    def _timed(self, exchange: PQGen[T], watch: Watch) -> PQGen[T]:
        """psycopg resumes an exchange with a false value several times a second while its socket is silent."""
        silence: Callable[[], None] | None = None
        try:
            wanted = next(exchange)
            while True:
                ready = yield wanted
                if ready:
                    silence = None
                else:
                    (silence := silence or self._silence(watch))()
                wanted = exchange.send(ready)
        except StopIteration as done:
            result: T = done.value
            return result

    def _silence(self, watch: Watch) -> Callable[[], None]:
        """A check to call for as long as a silence that begins now lasts."""
        began = asked = time.monotonic()

        def check() -> None:
            nonlocal asked
            now = time.monotonic()
            is_lost = now - began > LONGEST_STATEMENT and not watch.is_patient
            if not is_lost and now - asked > (QUIET_AFTER_FREEZE if watch.is_frozen else QUIET):
                is_lost, asked = not watch.server_answers(), time.monotonic()
            if is_lost:
                self.pgconn.finish()
                raise NoAnswer(f"no answer for {time.monotonic() - began:.0f} seconds")

        return check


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
