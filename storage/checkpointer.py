"""LangGraph's savers, made to serve sync and async calls, to prune as they go and to store no secret."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.sqlite import SqliteSaver

# Where text can arrive without passing the graph's guard: `update_state`, a parent graph's input, a node's error.
UNGUARDED_CHANNELS = frozenset({"__start__", "__error__", "__resume__", "messages", "quote", "instructions"})
# Keys whose values are matched exactly later, and so must not change.
IDENTIFIERS = frozenset({"id", "user", "group", "hub", "message_id", "author_id", "parents", "source", "owner"})
ADDRESS = frozenset({"thread_id", "checkpoint_ns", "checkpoint_id"})

# A trigger prunes within the stock saver's own transaction. A temporary one is this connection's, and not the file's.
_PRUNING = """
PRAGMA temp_store = MEMORY;
CREATE TEMP TRIGGER pruning AFTER INSERT ON main.checkpoints BEGIN
    DELETE FROM writes WHERE thread_id = new.thread_id AND checkpoint_id < ({oldest_kept});
    DELETE FROM checkpoints WHERE thread_id = new.thread_id AND checkpoint_id < ({oldest_kept});
END
"""
_OLDEST_KEPT = (
    "SELECT checkpoint_id FROM checkpoints WHERE thread_id = new.thread_id AND checkpoint_ns = ''"
    " ORDER BY checkpoint_id DESC LIMIT 1 OFFSET {others}"
)


def redacted(value: Any, redact: Callable[[str], str]) -> Any:
    """A copy of `value` with every piece of free text in it redacted."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, BaseMessage):
        return value.model_copy(update={"content": redacted(value.content, redact)})
    if isinstance(value, BaseException):
        return redact(repr(value))
    if isinstance(value, dict):
        return {key: item if _is_identifier(key) else redacted(item, redact) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(redacted(item, redact) for item in value)
    return value


def _is_identifier(key: object) -> bool:
    return key in IDENTIFIERS or str(key).endswith("_id")


class Checkpointer(BaseCheckpointSaver[str]):
    """Goes before a sync saver that prunes, among a class's bases."""

    redact: Callable[[str], str]
    database_id: object
    """Tells whose it is through a server's wrapper and LangGraph's copies, which pass attributes on."""

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        """Read all at once: the stock generator holds the connection for as long as its caller dawdles."""
        return iter([*super().list(config, filter=filter, before=before, limit=limit)])

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        values = checkpoint["channel_values"]
        if metadata.get("source") != "loop" or "binding" not in values:  # our own graph's steps passed its guard
            values = {name: self._safe(name, value) for name, value in values.items()}
        # The stock savers copy the run's config into the metadata, so they get only the checkpoint's address.
        metadata = redacted(get_checkpoint_metadata(config, metadata), self.redact)
        given = config["configurable"]
        address = {key: value for key, value in given.items() if key in ADDRESS}
        checkpoint = cast(Checkpoint, {**checkpoint, "channel_values": values})
        return super().put({"configurable": address}, checkpoint, metadata, new_versions)

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        super().put_writes(config, [(name, self._safe(name, value)) for name, value in writes], task_id, task_path)

    def _safe(self, channel: str, value: Any) -> Any:
        return redacted(value, self.redact) if channel in UNGUARDED_CHANNELS else value

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        for item in await asyncio.to_thread(lambda: self.list(config, filter=filter, before=before, limit=limit)):
            yield item

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await asyncio.to_thread(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)


class SqliteCheckpointer(Checkpointer, SqliteSaver):
    def __init__(
        self,
        connect: Callable[[], sqlite3.Connection],
        guard: Callable[[bool], AbstractContextManager[None]],
        kept: int,
        redact: Callable[[str], str],
    ) -> None:
        super().__init__(connect())
        self._guard = guard
        self.redact = redact
        self.database_id = object()
        with guard(True):
            self.setup()
        self.conn.executescript(_PRUNING.format(oldest_kept=_OLDEST_KEPT.format(others=kept - 1)))

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        """Unlike the stock one, this takes its turn among our writers and rolls back what failed."""
        with self._guard(transaction), self.lock:
            cursor = self.conn.cursor()
            try:
                cursor.execute("BEGIN IMMEDIATE" if transaction else "BEGIN")
                yield cursor
                self.conn.commit()
            finally:
                cursor.close()
                self.conn.rollback()

    def close(self) -> None:
        with self.lock:
            self.conn.close()
