"""One schema of a PostgreSQL database, with its locks between processes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import psycopg
from sqlalchemy import create_engine, text

from akira.state.errors import StorageError
from akira.state.settings import Settings
from akira.storage import journal, migrations
from akira.storage.database import Database, Redact
from akira.storage.locks import Locks, held_within
from akira.storage.postgres import checkpointer
from akira.storage.postgres.checkpointer import driver_of
from akira.storage.postgres.connection import WAIT, Address, NoAnswer
from akira.storage.sql import Tx

log = logging.getLogger(__name__)

_TRY = "SELECT pg_try_advisory_lock(%s)"
_UNLOCK = "SELECT pg_advisory_unlock(%s)"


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


CONNECTIONS = 10
"""The pool's limit. No transaction spans a model call, so a few serve all that one Python process can do."""
MIGRATION_LOCK = int.from_bytes(b"akira")

_LOCK_ROOM = "SELECT last_position, revision, last_removal FROM rooms WHERE key = %s FOR UPDATE"
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"


class PostgresDatabase(Database):
    def __init__(self, location: str, settings: Settings, redact: Redact) -> None:
        self.address = Address(location)
        self.address.refuse_transaction_pooler()
        super().__init__(
            create_engine(
                "postgresql+psycopg://",
                creator=self.address.connect,
                pool_size=CONNECTIONS,
                max_overflow=0,
                pool_timeout=WAIT,
                pool_use_lifo=True,
                hide_parameters=True,
                use_native_hstore=False,
            )
        )
        self._writers = self.address.lock_key("writers")
        self._advisory = AdvisoryLocks(self.address)
        self.locks = Locks(self._advisory, settings.lock_timeout)
        self.checkpointer = checkpointer.PostgresCheckpointer(
            self.read, self._changing_thread, settings.checkpoints_kept, redact
        )
        try:
            self._migrate()
            self._load_secret()
        except BaseException:
            self.engine.dispose()
            raise

    def close(self) -> None:
        self._advisory.close()
        super().close()

    def lock_room(self, tx: Tx, room: int) -> None:
        journal.note_head(tx, room, driver_of(tx).execute(_LOCK_ROOM, [room]).fetchone())

    def explaining(self) -> AbstractContextManager[None]:
        return self.address.explaining()

    def _turn_to_write(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _begin_read(self, tx: Tx) -> None:
        _begin(tx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _begin_write(self, tx: Tx, room: int | None, alone: bool) -> None:
        begin = f"{_BEGIN}; SELECT pg_advisory_xact_lock{'' if alone else '_shared'}({self._writers})"
        if room is None:
            _begin(tx, begin)
        else:  # in one round trip
            results = _begin(tx, f"{begin}; {_LOCK_ROOM % int(room)}")
            while results.nextset():
                pass
            journal.note_head(tx, room, results.fetchone())

    def _end_read(self, tx: Tx) -> None:
        tx.commit()  # after a rollback, psycopg would have the server plan every statement anew

    @contextmanager
    def _connection(self) -> Iterator[Tx]:
        with super()._connection() as tx:
            try:
                yield tx
            except psycopg.OperationalError:
                if not tx.invalidated and driver_of(tx).closed:
                    tx.invalidate()  # or the rollback would fail too, and hide the cause
                raise

    @contextmanager
    def _changing_thread(self, thread_id: str, *, durable: bool) -> Iterator[Tx]:
        hurry = "" if durable else "; SET LOCAL synchronous_commit = off"
        with self._connection() as tx:
            _begin(tx, f"{_BEGIN}; SELECT pg_advisory_xact_lock({self.address.lock_key(f'saver:{thread_id}')}){hurry}")
            yield tx
            tx.commit()

    def _migrate(self) -> None:
        with self.read() as tx:
            if migrations.is_current(tx) and checkpointer.is_set_up(tx):
                return
        self.address.watch.is_patient = True
        with self.write(alone=True) as tx:
            tx.exec_driver_sql(f"SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
            if not migrations.is_current(tx):  # another worker may have been first
                self._make_schema(tx)
                migrations.upgrade(tx)
            checkpointer.set_up(tx)
        self.address.watch.is_patient = False

    def _make_schema(self, tx: Tx) -> None:
        """It is looked for first: even IF NOT EXISTS needs the right to create."""
        if (encoding := tx.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise StorageError(f"{self.address}: its encoding is {encoding}; create the database with ENCODING 'UTF8'")
        if tx.scalar(text("SELECT to_regnamespace(:name)"), {"name": self.address.schema}) is None:
            tx.exec_driver_sql(f'CREATE SCHEMA "{self.address.schema}"')


def _begin(tx: Tx, statement: str) -> psycopg.Cursor[Any]:
    """BEGIN doubles as the pool's ping: after a restart it finds each old connection dead, until it gets a new one."""
    info = dict(tx.info)
    for _ in range(CONNECTIONS):
        tx.begin()
        driver = driver_of(tx)
        try:
            return driver.execute(statement, prepare=False)
        except psycopg.OperationalError as error:
            if isinstance(error, NoAnswer) or not driver.closed:
                raise
            tx.invalidate()
            tx.rollback()
            tx.info.update(info)  # it went with the dead connection
    tx.begin()
    return driver_of(tx).execute(statement, prepare=False)
