"""Locks between processes, as PostgreSQL's advisory locks."""

import logging
import threading
from contextlib import AbstractContextManager
from typing import Any

import psycopg

from akira.state.errors import StorageError
from akira.storage.locks import held_within
from akira.storage.postgres.address import WAIT, Address

_TRY = "SELECT pg_try_advisory_lock(%s)"
_UNLOCK = "SELECT pg_advisory_unlock(%s)"

log = logging.getLogger(__name__)


class AdvisoryLocks:
    """All of a process's locks, on one connection outside the pool; the server frees them if the process is killed.

    No call waits for a lock, so one connection serves any number of turns that are waiting for a model.
    """

    def __init__(self, address: Address) -> None:
        self._address = address
        self._connection: psycopg.Connection[Any] | None = None
        self._held: set[int] = set()
        self._guard = threading.Lock()
        self._closed = False

    def try_acquire(self, name: str) -> bool:
        key = self._address.lock_key(name)
        with self._our_turn(), self._address.explaining():
            if self._closed:
                raise StorageError("the database is closed: the manager was shut down")
            taken = self._on_open_connection(_TRY, key)
            if taken is None:
                self._reconnect()
                taken = self._ask(_TRY, key)
            if taken:
                self._held.add(key)
            return taken

    def release(self, name: str) -> None:
        """Never fails: a lock whose connection broke is free already."""
        key = self._address.lock_key(name)
        with self._guard:
            if key in self._held:
                self._held.remove(key)
                self._on_open_connection(_UNLOCK, key)

    def close(self) -> None:
        with self._guard:
            self._closed = True
            self._disconnect()

    def _our_turn(self) -> AbstractContextManager[None]:
        """While the server does not answer, each caller in the queue would add its own wait for a connection."""
        return held_within(self._guard, WAIT, f"{self._address}: no answer for {WAIT} seconds")

    def _on_open_connection(self, query: str, key: int) -> bool | None:
        try:
            return self._ask(query, key) if self._connection else None
        except psycopg.Error:
            self._disconnect()
            return None

    def _ask(self, query: str, key: int) -> bool:
        assert self._connection is not None
        return bool(self._connection.execute(query, [key]).fetchall()[0][0])

    def _reconnect(self) -> None:
        """Take again what the turns and jobs under way were holding, unless another worker was quicker."""
        self._connection = self._address.connect()
        if lost := {key for key in self._held if not self._ask(_TRY, key)}:
            log.warning("%d locks went to other workers while the database was away", len(lost))
            self._held -= lost

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
