"""An open database: its transactions, its locks and its checkpointer."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Engine, select

from akira.state.errors import StorageError
from akira.state.settings import Settings
from akira.storage import migrations
from akira.storage.checkpointer import Checkpointer
from akira.storage.locks import Locks
from akira.storage.sql import Tx
from akira.storage.tables.directory import secrets

Redact = Callable[[str], str]


class Database(ABC):
    """What SQLite and PostgreSQL have in common. Every failure surfaces as a StorageError."""

    locks: Locks
    checkpointer: Checkpointer

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.new_work = threading.Event()
        """Set after a commit that scheduled a job."""
        self._secret = b""
        self._closed = False

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """A transaction that sees one snapshot and writes nothing."""
        with self._connection() as tx:
            self._begin_read(tx)
            tx.info["secret"] = self._secret
            yield tx

    @contextmanager
    def write(self, room: int | None = None, *, alone: bool = False) -> Iterator[Tx]:
        """A transaction that commits unless it raises. Never nest two, or hold one across a model call.

        SQLite runs one at a time. PostgreSQL does not, so a transaction that changes a `room` names it and holds its
        lock, and one that changes who is who, or many rooms at once, asks to run `alone`.
        """
        with self._turn_to_write(), self._connection() as tx:
            self._begin_write(tx, alone)
            if room is not None:
                self.lock_room(tx, room)
            tx.info["secret"] = self._secret
            yield tx
            tx.commit()
            if tx.info.pop("new_work", False):
                self.new_work.set()

    def holds(self, checkpointer: object) -> bool:
        """Whether this checkpointer writes here, where erasure reaches."""
        return getattr(checkpointer, "database_id", None) is self.checkpointer.database_id

    def close(self) -> None:
        self._closed = True
        self.engine.dispose()

    @abstractmethod
    def lock_room(self, tx: Tx, room: int) -> None:
        """Keep other writers out of the room until the transaction ends. `write` and `Services.writing` call it."""

    @abstractmethod
    def scrub(self) -> None:
        """After a removal has committed: wipe the copies that the database keeps for itself, as far as it can."""

    @abstractmethod
    def explaining(self) -> AbstractContextManager[None]:
        """Turns the driver's errors, which may quote a statement's values, into StorageErrors that do not."""

    @abstractmethod
    def _turn_to_write(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def _begin_read(self, tx: Tx) -> None: ...

    @abstractmethod
    def _begin_write(self, tx: Tx, alone: bool) -> None: ...

    @contextmanager
    def _connection(self) -> Iterator[Tx]:
        if self._closed:
            raise StorageError("the database is closed: the manager was shut down")
        with self.explaining(), self._connect() as tx:
            yield tx

    def _connect(self) -> Tx:
        return self.engine.connect()

    def _is_current(self) -> bool:
        with self.read() as tx:
            return migrations.is_current(tx)

    def _load_secret(self) -> None:
        with self.read() as tx:
            self._secret = tx.execute(select(secrets.c.value).where(secrets.c.name == "marks")).scalar_one()


def is_postgres(location: str) -> bool:
    return location.startswith(("postgresql://", "postgres://", "postgresql+"))


def open_database(location: str, settings: Settings, redact: Redact) -> Database:
    """Open a SQLite path or a PostgreSQL URL, creating or migrating it as needed."""
    if is_postgres(location):
        from akira.storage.postgres import PostgresDatabase

        return PostgresDatabase(location, settings, redact)
    from akira.storage.sqlite import SqliteDatabase

    return SqliteDatabase(location, settings, redact)
