"""One SQLite file, shared by threads and processes."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from sqlalchemy import QueuePool, create_engine
from sqlalchemy.exc import SQLAlchemyError

from akira.state.errors import InputError, StorageError
from akira.state.settings import Settings
from akira.storage import migrations
from akira.storage.checkpointer import SqliteCheckpointer
from akira.storage.database import Database, Redact
from akira.storage.locks import FileLocks, Locks, WriteLock
from akira.storage.sql import Tx

WRITE_WAIT = 30.0
RETRY_PAUSE = 0.002
IDLE_CONNECTIONS = 8
READER_WAIT_MS = 100
"""How long emptying the write-ahead log waits for readers, and so keeps writers waiting, at each of a few tries."""
LOG_TRIES = 4

OLDEST_VERSION = (3, 35, 0)
"""The first with RETURNING."""

log = logging.getLogger(__name__)

_CAUSES = {
    sqlite3.SQLITE_BUSY: f"another process kept it busy for more than {WRITE_WAIT:.0f} seconds",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened",
    sqlite3.SQLITE_CORRUPT: "the file is corrupt; restore a backup",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk failed or is full",
    sqlite3.SQLITE_NOTADB: "the file is corrupt or is not a SQLite database",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
}


class SqliteDatabase(Database):
    def __init__(self, location: str, settings: Settings, redact: Redact) -> None:
        if not location.strip() or location == ":memory:" or "://" in location:
            raise InputError("database: must be the path of a SQLite file or a postgresql:// URL")
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            found = ".".join(map(str, sqlite3.sqlite_version_info))
            raise StorageError(f"this Python has SQLite {found}; Akira needs 3.35 or later, or PostgreSQL")
        self.path = Path(location).expanduser().absolute()
        self._folder = Path(f"{self.path.resolve()}-locks")
        self._writing = WriteLock(self._folder, str(self.path), WRITE_WAIT)
        super().__init__(
            create_engine(
                "sqlite://",
                creator=self.connect,
                poolclass=QueuePool,
                pool_size=IDLE_CONNECTIONS,
                max_overflow=-1,
                pool_use_lifo=True,
                hide_parameters=True,
            )
        )
        try:
            with self.explaining():
                self._create_private_file()
                self._migrate()
                self._load_secret()
                self._saver = self._open_saver(settings, redact)
        except BaseException:
            self.engine.dispose()
            raise
        self.checkpointer = self._saver
        self.locks = Locks(FileLocks(self._folder), settings.lock_timeout)

    def connect(self) -> sqlite3.Connection:
        """A new connection that starts no transaction by itself."""
        # SQLite would open it for reading and make side files as read-only as it is: both would outlast the cause.
        if not os.access(self.path, os.W_OK) and self.path.exists():
            raise StorageError(f"{self.path}: {_CAUSES[sqlite3.SQLITE_READONLY]}")
        connection = sqlite3.connect(self.path, timeout=WRITE_WAIT, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA secure_delete=ON")
        connection.execute("PRAGMA foreign_keys=ON")
        # A commit is on the disk when it returns. On macOS only the second setting makes that so.
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA fullfsync=ON")
        return connection

    def _open_saver(self, settings: Settings, redact: Redact) -> SqliteCheckpointer:
        saver = SqliteCheckpointer(self.connect, self._saving, settings.checkpoints_kept, redact)
        saver.conn.execute("PRAGMA synchronous=NORMAL")  # a checkpoint that a power cut takes is rebuilt
        return saver

    def close(self) -> None:
        self._saver.close()
        super().close()

    def lock_room(self, tx: Tx, room: int) -> None:
        """A write transaction holds the whole file already."""

    def scrub(self, *, rewrite_up_to: int = 0) -> bool:
        """`secure_delete` zeroes a row where it is, and the log keeps the page as it was until the log is emptied.

        When SQLite rebalances a b-tree it can also leave an older copy of a row in the unused part of a page. Only
        rewriting the file removes that.
        """
        with self.explaining(), closing(self.connect()) as connection:
            # Behind a long reader, each rewrite would only add another copy of the file to the log.
            if not self._empty_log(connection) or self.size() > rewrite_up_to:
                return False
            return self._rewrite(connection) and self._empty_log(connection)

    def size(self) -> int:
        with self.read() as tx:
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return int(tx.exec_driver_sql(query).scalar_one())

    def _empty_log(self, connection: sqlite3.Connection) -> bool:
        connection.execute(f"PRAGMA busy_timeout = {READER_WAIT_MS}")
        for _ in range(LOG_TRIES):
            with self._turn_to_write():
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                    return True
            time.sleep(READER_WAIT_MS / 2000)
        return False

    def _rewrite(self, connection: sqlite3.Connection) -> bool:
        connection.execute(f"PRAGMA busy_timeout = {WRITE_WAIT * 1000:.0f}")
        try:
            with self._writing.held(for_long=True):
                connection.execute("VACUUM")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise
            log.warning("%s: the disk has no room for the second copy that wiping a removal needs", self.path)
            return False
        return True

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, SQLAlchemyError) as error:
            cause = getattr(error, "orig", None) or error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            raise StorageError(f"{self.path}: {_CAUSES.get(code, cause)}") from cause

    def _turn_to_write(self) -> AbstractContextManager[None]:
        return self._writing.held()

    @contextmanager
    def _saving(self, writes: bool) -> Iterator[None]:
        with self.explaining():
            if writes:
                with self._turn_to_write():
                    yield
            else:
                yield

    def _begin_read(self, tx: Tx) -> None:
        _begin(tx, "BEGIN")

    def _begin_write(self, tx: Tx, room: int | None, alone: bool) -> None:
        # A deferred transaction that has read cannot wait for the write lock: it fails at once.
        _begin(tx, "BEGIN IMMEDIATE")

    def _create_private_file(self) -> None:
        """SQLite gives its side files the mode of the main one."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise StorageError(f"{self.path}: {error.strerror}") from error

    def _migrate(self) -> None:
        current = self._is_current()
        with closing(self.connect()) as connection:
            deadline = time.monotonic() + WRITE_WAIT
            while not _switch_to_wal(connection, deadline):
                time.sleep(RETRY_PAUSE)
        if not current:
            with self.write() as tx:
                migrations.upgrade(tx)


def _begin(tx: Tx, statement: str) -> None:
    tx.begin()
    tx.connection.cursor().execute(statement)


def _switch_to_wal(connection: sqlite3.Connection, deadline: float) -> bool:
    """Two processes that create one file race here, and this statement does not use the busy handler."""
    try:
        connection.execute("PRAGMA journal_mode=WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
            raise
        return False
    return True
