"""LangGraph's PostgreSQL saver, on our pool and in our transactions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg import Connection, Cursor
from psycopg.rows import DictRow, dict_row

from akira.storage.checkpointer import Checkpointer
from akira.storage.sql import Tx

Reading = Callable[[], AbstractContextManager[Tx]]

# One statement sees one snapshot, so the blobs to keep are those of the checkpoints that it does not delete.
_DROP_OLDER = """
WITH oldest_kept AS (
    SELECT checkpoint_id FROM checkpoints WHERE thread_id = %(thread)s AND checkpoint_ns = ''
    ORDER BY checkpoint_id DESC LIMIT 1 OFFSET %(others)s
), old_checkpoints AS (
    DELETE FROM checkpoints WHERE thread_id = %(thread)s AND checkpoint_id < (TABLE oldest_kept) RETURNING 1
), old_writes AS (
    DELETE FROM checkpoint_writes WHERE thread_id = %(thread)s AND checkpoint_id < (TABLE oldest_kept)
)
DELETE FROM checkpoint_blobs
WHERE thread_id = %(thread)s AND EXISTS (TABLE old_checkpoints) AND (checkpoint_ns, channel, version) NOT IN (
    SELECT checkpoint_ns, key, value FROM checkpoints, jsonb_each_text(checkpoint -> 'channel_versions')
    WHERE thread_id = %(thread)s AND checkpoint_id >= (TABLE oldest_kept)
)
"""


class Changing(Protocol):
    def __call__(self, thread_id: str, *, durable: bool) -> AbstractContextManager[Tx]:
        """A transaction that has one thread's checkpoints to itself.

        A checkpoint that a crash loses is rebuilt from the journal, so only a deletion need wait for the disk.
        """


def driver_of(tx: Tx) -> Connection[Any]:
    return cast(Connection[Any], tx.connection.driver_connection)


def is_set_up(tx: Tx) -> bool:
    if tx.exec_driver_sql("SELECT to_regclass('checkpoint_migrations')").scalar() is None:
        return False
    done: int = tx.exec_driver_sql("SELECT count(*) FROM checkpoint_migrations").scalar_one()
    return done >= len(PostgresSaver.MIGRATIONS)


def set_up(tx: Tx) -> None:
    """The stock migrations, in this transaction: a concurrent index build would wait for workers that wait for us."""
    stock = PostgresSaver(driver_of(tx))
    stock.MIGRATIONS = [step.replace(" CONCURRENTLY", "") for step in stock.MIGRATIONS]
    stock.setup()


class _PooledSaver(PostgresSaver):
    """The stock saver runs one call at a time, even on a pool. This one runs each in a transaction of its own."""

    def __init__(self, reading: Reading, changing: Changing, kept: int) -> None:
        super().__init__(cast(Any, None))
        self._reading = reading
        self._changing = changing
        self._kept = kept

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread_id = str(config["configurable"]["thread_id"])
        with self._changing(thread_id, durable=False) as tx:
            # Every channel, and not only the changed ones: a removal may have deleted the thread since the run began.
            saved = self._stock(tx).put(config, checkpoint, metadata, checkpoint["channel_versions"])
            tx.exec_driver_sql(_DROP_OLDER, {"thread": thread_id, "others": self._kept - 1})
        return saved

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        with self._changing(str(config["configurable"]["thread_id"]), durable=False) as tx:
            self._stock(tx).put_writes(config, writes, task_id, task_path)

    def delete_thread(self, thread_id: str) -> None:
        with self._changing(str(thread_id), durable=True) as tx:
            self._stock(tx).delete_thread(thread_id)

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        raise NotImplementedError("this saver prunes as it goes: see the setting checkpoints_kept")

    def _stock(self, tx: Tx) -> PostgresSaver:
        return PostgresSaver(driver_of(tx), serde=self.serde)

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[Cursor[DictRow]]:
        with self._reading() as tx, driver_of(tx).cursor(binary=True, row_factory=dict_row) as cursor:
            yield cursor


class PostgresCheckpointer(Checkpointer, _PooledSaver):
    def __init__(self, reading: Reading, changing: Changing, kept: int, redact: Callable[[str], str]) -> None:
        super().__init__(reading, changing, kept)
        self.redact = redact
        self.database_id = object()
