"""Threads, tasks and processes on one database."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from akira import BusyError, Conversation, StorageError
from akira.storage import sqlite
from tests.support import load
from tests.support.models import Gate

ANA = load.TALKERS[0]
NAMES = ("a", "b", "c")
TURNS = 6

pytestmark = pytest.mark.slow


def assert_whole_and_in_order(chat):
    """Each message is followed by its own reply, each sender's are in order, and the window agrees."""
    history = chat.history(ANA)
    asked = [each.id for each in history[::2]]
    assert [each.text for each in history[1::2]] == [f"eco-{word}" for word in asked]
    for name in NAMES:
        assert [word for word in asked if word.startswith(name)] == [f"{name}n{number}" for number in range(TURNS)]
    window = chat.graph.get_state({"configurable": {"thread_id": ANA.id}}).values["window"]
    assert [line["text"] for line in window] == [each.text for each in history]


def test_threads_and_tasks_on_one_conversation_lose_nothing(database):
    def in_thread():
        for number in range(TURNS):
            chat.process_message(ANA, load.numbered(f"an{number}"))

    async def in_task(name):
        for number in range(TURNS):
            await chat.aprocess_message(ANA, load.numbered(f"{name}n{number}"))

    async def together():
        await asyncio.gather(asyncio.to_thread(in_thread), in_task("b"), in_task("c"))

    with load.open_bot(database) as chat:
        asyncio.run(together())
        assert_whole_and_in_order(chat)


def test_processes_that_create_one_database_and_share_one_conversation_lose_nothing(database):
    with load.processes(len(NAMES)) as pool:
        for each in [pool.submit(load.take_turns, database, name, TURNS, len(NAMES)) for name in NAMES]:
            each.result()
    with load.open_bot(database) as chat:
        assert_whole_and_in_order(chat)


def test_workers_store_each_message_once_and_claim_each_job_once(database):
    count = 35
    with load.processes(3) as pool:
        for each in [pool.submit(load.listen_to_all, database, count, 3) for _ in range(3)]:
            each.result()
    words = [f"n{number}" for number in range(count)]
    embedded = Counter(word for word, _ in load.notes("embedded"))
    assert [embedded[word] for word in words] == [1] * count
    with load.open_bot(database) as chat:
        for group in range(5):
            assert [each.id for each in chat.history(Conversation(user="u0", group=f"g{group}"))] == words[group::5]


def test_one_message_delivered_to_several_workers_is_answered_once(open_chat, model):
    workers = [open_chat() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda chat: chat.process_message(ANA, load.numbered("m1")), workers))
    assert (len(model.calls), len({reply.message_id for reply in replies})) == (1, 1)


def test_the_wait_for_another_workers_turn_is_bounded(open_chat, model):
    model.script = [gate := Gate()]
    slow, impatient = open_chat(), open_chat(lock_timeout=0.2)
    with ThreadPoolExecutor() as pool:
        pool.submit(slow.process_message, ANA, "primeira")
        assert gate.reached.wait(60)
        with pytest.raises(BusyError, match=r"busy for 0\.2 seconds"):
            impatient.process_message(ANA, "segunda")
        assert impatient.process_message(Conversation(user="rui"), "olá").text == "Ok."
        gate.release.set()
    assert [each.text for each in slow.history(ANA)] == ["primeira", "Ok."]


@pytest.mark.sqlite_only
def test_a_writer_waits_for_another_and_gives_up_in_plain_words(open_chat, monkeypatch):
    other, patient = open_chat(), open_chat()
    with ThreadPoolExecutor() as pool, other.engine.services("default").db.write():
        waiting = pool.submit(patient.listen, ANA, "esperou")
        with pytest.raises(TimeoutError):
            waiting.result(0.3)
    assert waiting.result()

    monkeypatch.setattr(sqlite, "WRITE_WAIT", 0.2)
    impatient = open_chat()
    with other.engine.services("default").db.write(), pytest.raises(StorageError, match="kept it busy"):
        impatient.listen(ANA, "desistiu")
    assert [each.text for each in impatient.history(ANA)] == ["esperou"]


def test_removals_links_and_loads_beside_live_talk_collide_with_nothing(open_chat):
    """PostgreSQL runs these transactions side by side."""
    chat, rounds = open_chat(embeddings=load.Embedder()), range(6)

    def talk(n, user, group):
        chat.process_message(Conversation(user=user, group=group), load.numbered(f"{user}{n}"))

    def arrive_and_link(n):
        for group in (None, "g"):
            chat.listen(Conversation(user=f"lid{n}", group=group), load.numbered(f"lid{n}"))
        chat.link_user(f"lid{n}", "ana", hub="default")

    def remove(n):
        chat.listen(Conversation(user="zeca", group="g"), load.numbered(f"zeca{n}"))
        chat.forget(Conversation(user="zeca", group="g"), matching="Luanda")
        chat.erase_user("zeca", hub="default")

    def administer(n, setting, value):
        chat.load_knowledge([{"name": "Kikolo", "kind": "mercado", "bancas": f"{setting} {n}"}], hub="default")
        chat.configure(hub="default", group=f"h{n}", **{setting: value})

    work = [(talk, "ana", None), (talk, "ana", "g"), (talk, "rui", "g"), (arrive_and_link,), (remove,)]
    work += [(administer, "timezone", "Africa/Luanda"), (administer, "commands", False)]
    with ThreadPoolExecutor(len(work)) as pool:
        list(pool.map(lambda piece: [piece[0](n, *piece[1:]) for n in rounds], work))

    assert chat.flush(120)
    for group, users in ((None, ["ana", "lid"]), ("g", ["ana", "lid", "rui"])):
        ids = [each.id for each in chat.history(Conversation(user="ana", group=group)) if each.role == "user"]
        assert sorted(ids) == [f"{user}{n}" for user in users for n in rounds]
    for n in rounds:
        assert chat.configure(hub="default", group=f"h{n}") == {"timezone": "Africa/Luanda", "commands": False}
