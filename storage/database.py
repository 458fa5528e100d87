"""An open database: its transactions, its locks and its checkpointer."""

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Self

from sqlalchemy import Engine, select

from akira.state.errors import StorageError
from akira.storage import journal, migrations
from akira.storage.checkpointer import Checkpointer
from akira.storage.locks import Locks
from akira.storage.sql import Tx
from akira.storage.tables.directory import secrets

Redact = Callable[[str], str]


class Outdated(Exception):
    """Text has left the room since the writer read it. Nothing was written, and the writer should start again."""


class Database(ABC):
    """What SQLite and PostgreSQL have in common. Every failure surfaces as a StorageError."""

    locks: Locks
    checkpointer: Checkpointer

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.new_work = threading.Event()
        """Set after a commit that scheduled a job."""
        self._secret = b""
        self._closed = threading.Event()
        self._read_at: tuple[int, int] | None = None

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """A transaction that sees one snapshot and writes nothing."""
        with self._connection() as tx:
            self._begin_read(tx)
            yield tx
            self._end_read(tx)

    @contextmanager
    def write(self, room: int | None = None, *, alone: bool = False) -> Iterator[Tx]:
        """A transaction that commits unless it raises. Never nest two, or hold one across a model call.

        SQLite runs one at a time. PostgreSQL does not, so a transaction that changes a `room` names it and holds its
        lock, and one that changes who is who, or many rooms at once, asks to run `alone`.
        """
        with self._turn_to_write(), self._connection() as tx:
            if self._read_at and room is None:
                room = self._read_at[0]
            self._begin_write(tx, room, alone)
            if self._read_at and journal.removed_since(tx, *self._read_at):
                raise Outdated
            yield tx
            tx.commit()
            if tx.info.pop("new_work", False):
                self.new_work.set()

    def unless_removed(self, room: int, revision: int) -> Self:
        """This database for a slow writer: its writes raise Outdated once text has left the room since `revision`."""
        guarded = copy.copy(self)
        guarded._read_at = room, revision
        return guarded

    def unguarded(self) -> Self:
        """This database for what a slow writer must store whatever was removed. It must hold no user's text."""
        plain = copy.copy(self)
        plain._read_at = None
        return plain

    def holds(self, checkpointer: object) -> bool:
        """Whether this checkpointer writes here, where erasure reaches."""
        return getattr(checkpointer, "database_id", None) is self.checkpointer.database_id

    def close(self) -> None:
        self._closed.set()
        self.engine.dispose()

    @abstractmethod
    def lock_room(self, tx: Tx, room: int) -> None:
        """Keep other writers out of the room until the transaction ends. `Services.writing` calls it."""

    def scrub(self, *, rewrite_up_to: int = 0) -> bool:
        """After a removal: wipe the copies that the database keeps for itself. False if there is more to wipe later.

        A file of more than `rewrite_up_to` bytes is not rewritten. A server's dead rows and log are beyond any client.
        """
        return True

    def size(self) -> int:
        """How many bytes a scrub has to rewrite."""
        return 0

    @abstractmethod
    def explaining(self) -> AbstractContextManager[None]:
        """Turns the driver's errors, which may quote a statement's values, into StorageErrors that do not."""

    @abstractmethod
    def _turn_to_write(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def _begin_read(self, tx: Tx) -> None: ...

    def _end_read(self, tx: Tx) -> None:
        tx.rollback()

    @abstractmethod
    def _begin_write(self, tx: Tx, room: int | None, alone: bool) -> None: ...

    @contextmanager
    def _connection(self) -> Iterator[Tx]:
        if self._closed.is_set():
            raise StorageError("the database is closed: the manager was shut down")
        with self.explaining(), self.engine.connect() as tx:
            tx.info.update(secret=self._secret, heads={}, new_work=False)  # `info` stays with the pooled connection
            yield tx

    def _is_current(self) -> bool:
        with self.read() as tx:
            return migrations.is_current(tx)

    def _load_secret(self) -> None:
        with self.read() as tx:
            self._secret = tx.execute(select(secrets.c.value).where(secrets.c.name == "marks")).scalar_one()
