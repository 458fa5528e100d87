import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import pytest

from akira import Conversation, Message, StorageError
from akira.privacy import sweeping
from akira.storage.locks import WriteLock
from akira.storage.sqlite import SqliteDatabase
from akira.storage.tables.journal import jobs
from tests.support.privacy import holds

pytestmark = pytest.mark.sqlite_only
ANA = Conversation(user="ana")
HOLDER = """
import sys, pathlib
from akira.storage.locks import WriteLock
with WriteLock(pathlib.Path(sys.argv[1]), "a.db", 30).held(for_long=sys.argv[2] == "True"):
    print(flush=True)
    input()
"""


def enter(lock):
    with lock.held():
        return True


@pytest.mark.parametrize("is_rewriting", [False, True])
def test_a_writer_gives_up_on_another_process_unless_that_rewrites_the_file(tmp_path, is_rewriting):
    lock, command = WriteLock(tmp_path, "a.db", 0.1), [sys.executable, "-c", HOLDER, tmp_path, str(is_rewriting)]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
        ThreadPoolExecutor() as pool,
    ):
        holder.stdout.readline()
        waiter = pool.submit(enter, lock)
        wait([waiter], 1 if is_rewriting else 30)
        was_done = waiter.done()
        holder.kill()
    assert was_done != is_rewriting
    assert waiter.result() if is_rewriting else isinstance(waiter.exception(), StorageError)
    assert enter(lock)


def test_every_write_and_checkpoint_holds_the_lock(open_chat, database, monkeypatch):
    """That is what makes SQLite's race between the two impossible."""
    connect, seen = SqliteDatabase.connect, set()

    def watched(db):
        def note(statement):
            for kind in ("BEGIN IMMEDIATE", "PRAGMA wal_checkpoint", "VACUUM"):
                if statement.startswith(kind):
                    seen.add((kind, db._writing._in_process.locked()))

        (connection := connect(db)).set_trace_callback(note)
        return connection

    monkeypatch.setattr(SqliteDatabase, "connect", watched)
    chat = open_chat()
    chat.process_message(ANA, Message("Moro em Benguela", id="m1"))
    chat.delete_message(ANA, "m1")
    assert seen == {("BEGIN IMMEDIATE", True), ("PRAGMA wal_checkpoint", True), ("VACUUM", True)}


def test_a_commit_waits_for_the_disk(chat):
    with chat.engine.main.db.write() as tx:
        assert tx.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_the_largest_files_are_rewritten_too_at_the_quiet_hour(open_chat, database, clock, monkeypatch):
    for limit in ("AT_ONCE_UP_TO", "SOON_UP_TO", "LATER_UP_TO"):
        monkeypatch.setattr(sweeping, limit, 0)
    chat = open_chat(timezone="Africa/Luanda")
    chat.listen(ANA, Message("Moro em Benguela " * 3000, id="m1"))
    assert chat.delete_message(ANA, "m1").pending
    with chat.engine.main.db.read() as tx:
        due_at = tx.scalar(jobs.select().with_only_columns(jobs.c.due_at).filter_by(kind="scrub"))
    assert (due_at.hour, due_at - clock.now < timedelta(days=1)) == (3, True)
    chat.flush()
    assert not holds(chat, "benguel")
    with chat.engine.main.db.read() as tx:
        assert tx.exec_driver_sql("PRAGMA freelist_count").scalar() == 0
