"""Copying a SQLite database, and those of its hubs, into PostgreSQL."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.errors import LockNotAvailable
from sqlalchemy import Table, delete, func, insert, select, text
from sqlalchemy.exc import DBAPIError

from akira.state.errors import InputError
from akira.state.memories import StoredFact
from akira.state.settings import Settings
from akira.storage import locations
from akira.storage.locations import is_postgres
from akira.storage.postgres.checkpointer import driver_of
from akira.storage.postgres.connection import IN_USE, WAIT, hub_location
from akira.storage.postgres.database import PostgresDatabase
from akira.storage.sql import Tx
from akira.storage.sqlite import SqliteDatabase
from akira.storage.tables import metadata
from akira.storage.tables.directory import secrets
from akira.storage.tables.memories import memories

BATCH = 1000

_CONTENT = [*(name for name in metadata.tables if name != secrets.name), "checkpoints"]
_LAST_KEY_GIVEN = text("SELECT seq FROM sqlite_sequence WHERE name = :table")
_CONTINUE_FROM = text("SELECT setval(pg_get_serial_sequence(:table, :column), :last)")

_IN_THE_STORE = select(func.count().filter(memories.c.view == StoredFact.VIEW), func.count(memories.c.vector))


def move(source: str, target: str) -> Counter[str]:
    """Copy everything, or on an error nothing, and count the rows, facts and vectors. The files stay."""
    if is_postgres(source) or "://" in source:
        raise InputError("database: the source must be a SQLite file")
    if not Path(source).expanduser().is_file():
        raise InputError(f"database: there is no file {source}")
    if not is_postgres(target):
        raise InputError("target: must be a postgresql:// URL")
    targets = {source: target} | {path: hub_location(target, Path(path).stem) for path in locations.of_hubs(source)}
    counts: Counter[str] = Counter()
    with ExitStack() as undo:
        for path, location in targets.items():
            counts += _move_one(path, location)
            undo.callback(_empty, location)
        undo.pop_all()
    return counts


def _move_one(path: str, location: str) -> Counter[str]:
    # What is stored was redacted on its way in.
    with closing(SqliteDatabase(path, Settings(), str)) as source, _vacant(location) as into:
        with _unchanged(source):
            counts = Counter({table.name: _copy_table(source, into, table) for table in metadata.sorted_tables})
            facts, vectors = into.execute(_IN_THE_STORE).one()
            counts.update(facts=facts, vectors=vectors + counts["message_vectors"])
            _copy_checkpoints(source, into)
        into.exec_driver_sql(f"ANALYZE {', '.join(_CONTENT)}")
    return counts


@contextmanager
def _vacant(location: str) -> Iterator[Tx]:
    """A transaction on a database that holds nothing, not even its own key for marks: the source's replaces that."""
    with closing(PostgresDatabase(location, Settings(), str)) as target, target.write(alone=True) as tx:
        target.address.watch.is_patient = True
        where = f"target: schema {target.address.schema} of {target.address}"
        if any(tx.scalar(text(f"SELECT EXISTS (TABLE {name})")) for name in _CONTENT):
            raise InputError(f"{where} is not empty")
        try:  # a process that has it open would go on using the key that it read
            lock = f"SELECT pg_advisory_xact_lock({target.address.lock_key(IN_USE)})"
            tx.exec_driver_sql(f"SET LOCAL lock_timeout = '1s'; {lock}; SET LOCAL lock_timeout = '{WAIT}s'")
        except DBAPIError as error:
            if isinstance(error.orig, LockNotAvailable):
                raise InputError(f"{where} is open in another process; stop that first") from None
            raise
        tx.execute(delete(secrets))
        yield tx


@contextmanager
def _unchanged(source: SqliteDatabase) -> Iterator[None]:
    """What a running bot writes during the copy, or after it, would stay behind."""
    with closing(source.connect()) as watcher:
        before = watcher.execute("PRAGMA data_version").fetchall()
        yield
        if watcher.execute("PRAGMA data_version").fetchall() != before:
            raise InputError(f"database: {source.path} changed during the copy; stop the bot and run this again")


def _copy_table(source: SqliteDatabase, into: Tx, table: Table) -> int:
    count = 0
    for rows in _batches(source, table):
        into.execute(insert(table), rows)
        count += len(rows)
    if (key := table.autoincrement_column) is not None:
        # Not the highest key that is left: a removed message's key must never come to mean another.
        with source.read() as tx:
            last = max(tx.scalar(_LAST_KEY_GIVEN, {"table": table.name}) or 0, tx.scalar(select(func.max(key))) or 0)
        if last:
            into.execute(_CONTINUE_FROM, {"table": table.name, "column": key.name, "last": last})
    return count


def _batches(source: SqliteDatabase, table: Table) -> Iterator[list[dict[str, Any]]]:
    """A generator, so that an error of the target's is not explained as the source's."""
    with source.read() as tx:
        for rows in tx.execute(select(table)).mappings().partitions(BATCH):
            yield [dict(row) for row in rows]


def _copy_checkpoints(source: SqliteDatabase, into: Tx) -> None:
    """Through the two savers, whose tables differ."""
    saver = PostgresSaver(driver_of(into))
    with source.read() as tx:
        threads = tx.exec_driver_sql("SELECT DISTINCT thread_id FROM checkpoints").scalars().all()
    for thread in threads:
        for saved in source.checkpointer.list({"configurable": {"thread_id": thread}}):
            parent = saved.parent_config or {"configurable": {**saved.config["configurable"], "checkpoint_id": None}}
            saver.put(parent, saved.checkpoint, saved.metadata, saved.checkpoint["channel_versions"])
            by_task = defaultdict(list)
            for task, channel, value in saved.pending_writes or ():
                by_task[task].append((channel, value))
            for task, writes in by_task.items():
                saver.put_writes(saved.config, writes, task)


def _empty(location: str) -> None:
    with closing(PostgresDatabase(location, Settings(), str)) as target, target.write(alone=True) as tx:
        tx.exec_driver_sql(f"TRUNCATE {', '.join(_CONTENT)}, checkpoint_blobs, checkpoint_writes")
