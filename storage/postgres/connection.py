"""A connection that gives up on a server which has stopped answering, and a check for transaction poolers."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.abc import PQGen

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
