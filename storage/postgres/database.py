"""One schema of a PostgreSQL database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from sqlalchemy import create_engine, text
from sqlalchemy.exc import DBAPIError

from akira.state.errors import StorageError
from akira.state.settings import Settings
from akira.storage import journal, migrations
from akira.storage.database import Database, Redact
from akira.storage.locks import Locks
from akira.storage.postgres import checkpointer
from akira.storage.postgres.address import WAIT, Address
from akira.storage.postgres.locks import AdvisoryLocks
from akira.storage.sql import Tx

CONNECTIONS = 10
"""The pool's limit. No transaction spans a model call, so a few serve all that one Python process can do."""
MIGRATION_LOCK = int.from_bytes(b"akira")
"""One for all schemas, because they share the extension."""

_LOCK_ROOM = "SELECT last_position, revision, last_removal FROM rooms WHERE key = {room:d} FOR UPDATE"
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
_VECTOR_SCHEMA = text("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")


class PostgresDatabase(Database):
    def __init__(self, location: str, settings: Settings, redact: Redact) -> None:
        self.address = Address(location)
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
        journal.note_head(tx, room, tx.exec_driver_sql(_LOCK_ROOM.format(room=room)).first())

    def explaining(self) -> AbstractContextManager[None]:
        return self.address.explaining()

    def _turn_to_write(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _begin_read(self, tx: Tx) -> None:
        _begin(tx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _begin_write(self, tx: Tx, room: int | None, alone: bool) -> None:
        _begin(tx, f"{_BEGIN}; SELECT pg_advisory_xact_lock{'' if alone else '_shared'}({self._writers})")
        if room is not None:
            self.lock_room(tx, room)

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
        with self.write(alone=True) as tx:
            tx.exec_driver_sql(f"SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
            if not migrations.is_current(tx):  # another worker may have been first
                self._make_room(tx)
                migrations.upgrade(tx)
            checkpointer.set_up(tx)

    def _make_room(self, tx: Tx) -> None:
        """The schema and the vector type. Each is looked for first: even IF NOT EXISTS needs the right to create."""
        if (encoding := tx.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise StorageError(f"{self.address}: its encoding is {encoding}; create the database with ENCODING 'UTF8'")
        if tx.scalar(text("SELECT to_regnamespace(:name)"), {"name": self.address.schema}) is None:
            tx.exec_driver_sql(f'CREATE SCHEMA "{self.address.schema}"')
        if tx.scalar(_VECTOR_SCHEMA) is None:
            try:
                tx.exec_driver_sql("CREATE EXTENSION vector SCHEMA public")
            except DBAPIError:
                raise StorageError(
                    f"{self.address}: it needs pgvector; install that, and run CREATE EXTENSION vector as a superuser"
                ) from None
        # The extension's schema stays off our search path, where another program's `messages` could pass for ours.
        if tx.scalar(text("SELECT to_regtype('vector')")) is None:
            tx.exec_driver_sql(f"CREATE DOMAIN vector AS {tx.scalar(_VECTOR_SCHEMA)}.vector")


def _begin(tx: Tx, statement: str) -> None:
    """BEGIN doubles as the pool's ping: after a restart it finds the connection dead, and all are made anew."""
    try:
        tx.exec_driver_sql(statement)
    except DBAPIError as error:
        if not error.connection_invalidated:
            raise
        tx.rollback()
        tx.exec_driver_sql(statement)
