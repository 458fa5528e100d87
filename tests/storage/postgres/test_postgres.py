import random
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from akira import BusyError, Conversation, InputError, Message, StorageError
from akira.storage import locations
from tests.support.databases import new_schema
from tests.support.models import Gate
from tests.support.processes import free_port

psycopg = pytest.importorskip("psycopg")
from akira.storage.postgres.connection import Address  # noqa: E402
from akira.storage.postgres.database import CONNECTIONS  # noqa: E402

ANA = Conversation(user="ana")
THREAD = {"configurable": {"thread_id": ANA.id}}


def sql(url, statement):
    with Address(url).connect() as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.mark.slow
def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['psycopg'] = None; import akira; akira.ChatManager(database='postgresql:///x')"
    assert "`postgres` extra" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana:{secret}@127.0.0.1:{port}/akira",
        "postgresql+psycopg://ana:{secret}@127.0.0.1:{port}/akira?schema=bot",
        "postgres://127.0.0.1:{port}/akira?password={secret}",
        "postgresql://ana:x@{secret}@127.0.0.1:{port}/akira",
        "postgresql://ana:{secret}/x@127.0.0.1:{port}/akira",
        "postgresql://ana:{secret}%zz@127.0.0.1:{port}/akira",
        "postgresql://ana:{secret}@127.0.0.1:{port}/akira?unknown=1",
        "postgresql://ana:{secret}@127.0.0.1:{port}/akira?schema=a;b",
    ],
)
def test_no_error_shows_the_password(open_chat, url):
    secret = "s3gredo"
    with pytest.raises((InputError, StorageError), match=r"PostgreSQL|schema") as failure:
        open_chat(database=url.format(secret=secret, port=free_port()))
    assert secret not in "".join(traceback.format_exception(failure.value))


def test_no_error_shows_a_row(postgres, chat):
    sql(postgres, "ALTER TABLE messages ADD CHECK (length(text) < 5)")
    text = "o meu diagnóstico"
    with pytest.raises(StorageError, match="CheckViolation") as failure:
        chat.listen(ANA, text)
    assert text not in "".join(traceback.format_exception(failure.value))


def test_workers_that_start_together_migrate_once(postgres, open_chat):
    with ThreadPoolExecutor() as pool:
        chats = list(pool.map(lambda _: open_chat(), range(4)))
    for number, chat in enumerate(chats):
        chat.listen(ANA, f"m{number}")
    assert len(chats[0].history(ANA)) == 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE akira_version SET version_num = '9999'", "newer release"),
        ("DROP TABLE akira_version", "another program"),
    ],
)
def test_a_database_that_is_not_ours_to_change_is_refused_untouched(postgres, open_chat, change, cause):
    open_chat().shutdown()
    sql(postgres, f"{change}; DROP TABLE checkpoint_migrations")
    with pytest.raises(StorageError, match=cause):
        open_chat()
    assert sql(postgres, "SELECT to_regclass('checkpoint_migrations')") == [(None,)]


def test_a_role_that_may_create_nothing_but_tables_is_enough(own_server, open_chat):
    sql(own_server.url, "CREATE ROLE bot LOGIN PASSWORD 'x'; CREATE SCHEMA akira AUTHORIZATION bot")
    sql(own_server.url, "CREATE TABLE public.messages (theirs text)")
    url = f"postgresql://bot:x@{own_server.url.partition('@')[2]}"
    with open_chat(database=url) as chat:
        assert chat.process_message(ANA, "olá").text == "Ok."


def test_each_hub_has_a_schema_that_is_found_again(postgres, open_chat):
    chat = open_chat(database_per_hub=True)
    for hub in ("loja", 'a"; DROP SCHEMA x --', "東京"):
        chat.process_message(Conversation(user="ana", hub=hub), "olá")
    found = locations.of_hubs(postgres)
    assert [sql(url, "SELECT count(*) FROM messages") for url in (postgres, *found)] == [[(0,)], *[[(2,)]] * 3]


def test_turns_that_wait_for_the_model_hold_no_connection(postgres, chat, model):
    crowd = 3 * CONNECTIONS
    together, holders = threading.Barrier(crowd + 1), "SELECT count(DISTINCT pid) FROM pg_locks WHERE objid = {}"
    model.answer = lambda _: (together.wait(60), together.wait(60), "Ok.")[-1]
    in_use = Address(postgres).lock_key("in use") & 0xFFFFFFFF
    with ThreadPoolExecutor(crowd) as pool:
        replies = [pool.submit(chat.process_message, Conversation(user=f"u{n}"), "olá") for n in range(crowd)]
        together.wait(60)
        [(connections,)] = sql(postgres, holders.format(in_use))
        together.wait(60)
    assert [reply.result().text for reply in replies] == ["Ok."] * crowd
    assert 2 < connections <= CONNECTIONS + 2  # the locks' connection, and this test's


def test_a_lock_keeps_out_other_managers_of_its_schema_only(postgres, open_chat):
    with new_schema() as elsewhere, open_chat(database=elsewhere) as stranger:
        first, second, third = (
            chat.engine.services("default").db.locks for chat in (open_chat(), open_chat(), stranger)
        )
        with first.hold("x"), second.attempt("x") as same, third.attempt("x") as other:
            assert (same, other) == (False, True)
        with second.attempt("x") as afterwards:
            assert afterwards


@pytest.mark.parametrize("durability", ["exit", "async"])
def test_pruning_leaves_no_blob_or_write_behind(postgres, open_chat, durability):
    chat, sizes = open_chat(checkpoints_kept=2), []
    for number in range(8):
        chat.graph.invoke({"messages": f"m{number}", "user": "ana"}, durability=durability)
        sizes += sql(postgres, "SELECT (SELECT count(*) FROM checkpoint_blobs), count(*) FROM checkpoint_writes")
    assert sizes[-1] == sizes[3]
    newest, older = chat.graph.get_state_history(THREAD)
    assert (len(newest.values["window"]), older.values["binding"]) == (16, newest.values["binding"])


def test_a_checkpoint_is_whole_though_its_thread_was_deleted_during_the_turn(postgres, chat, model):
    chat.process_message(ANA, "um")
    before = chat.graph.get_state(THREAD).values
    model.answer = gate = Gate()
    with ThreadPoolExecutor() as pool:
        pool.submit(chat.graph.invoke, {"messages": "dois", "user": "ana"}, durability="sync")
        assert gate.reached.wait(60)
        chat.graph.checkpointer.delete_thread(ANA.id)
        gate.release.set()
    assert chat.graph.get_state(THREAD).values.keys() == before.keys()


def test_a_writer_that_runs_alone_keeps_the_others_out(postgres, chat):
    with ThreadPoolExecutor() as pool, chat.engine.services("default").db.write(alone=True):
        listening = pool.submit(chat.listen, ANA, "olá")
        with pytest.raises(TimeoutError):
            listening.result(0.3)
    assert listening.result()


def test_a_deadlock_undoes_one_side_and_says_to_try_again(postgres, chat):
    for user in ("ana", "rui"):
        chat.listen(Conversation(user=user), "olá")
    both_hold_one = threading.Barrier(2)

    def lock(first, second):
        db = chat.engine.main.db
        with db.write(first) as tx:
            both_hold_one.wait(60)
            db.lock_room(tx, second)

    with ThreadPoolExecutor() as pool:
        sides = [pool.submit(lock, 1, 2), pool.submit(lock, 2, 1)]
    assert {type(side.exception()) for side in sides} == {BusyError, type(None)}


def test_the_longest_ids_words_and_names_fit_its_indexes(postgres, chat):
    chance = random.Random(1)

    def wide(length):
        """Four bytes a letter, and too random to compress."""
        return "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(length))

    who = Conversation(user=wide(256), group=wide(256), hub=wide(256))
    word = "".join(chance.choices("bcdfghjklmnpqrstvwxz", k=5000))
    chat.configure(hub=who.hub, group=who.group, commands=False)
    for text in (f"Moro em {wide(1500)}", f"Gosto de {word}", "nul \0 e \ud800"):
        chat.process_message(who, Message(text=text, id=wide(256), metadata={"nota": "a\0b"}))
    chat.remember(who, f"Gosto de {wide(900)}")
    chat.end_session(who)
    chat.load_knowledge([{"name": wide(100), wide(100): wide(100)}], hub=who.hub)
    assert chat.flush(60)
    assert len(chat.history(who)) == 6
