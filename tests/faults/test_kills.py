"""AKIRA_TEST_KILLS sets how many."""

import os
import random
import time

import pytest
from sqlalchemy import func, select

from akira.storage.tables.journal import jobs, messages
from akira.storage.tables.recall import message_vectors
from tests.support import load
from tests.support.load import TALKERS, notes, wait_until

KILLS = int(os.environ.get("AKIRA_TEST_KILLS", "6"))

pytestmark = pytest.mark.slow


def kill_at_random(database, chance, *, under_load):
    bot = load.PROCESSES.Process(target=load.talk_for_ever, args=[database])
    before = len(notes("acknowledged"))
    bot.start()
    try:
        wait_until(lambda: not under_load or len(notes("acknowledged")) > before or not bot.is_alive())
        time.sleep(chance.uniform(0, 0.4))
        assert bot.is_alive(), notes("errors")
    finally:
        bot.kill()
        bot.join()


def test_kills_lose_no_acknowledged_turn_and_background_work_catches_up(database):
    chance = random.Random(9)
    for number in range(KILLS):
        if number % 5 == 0:  # also while it creates, or recovers, the database
            kill_at_random(database, chance, under_load=False)
        kill_at_random(database, chance, under_load=True)

    acknowledged = notes("acknowledged")
    assert (len(acknowledged) >= KILLS, notes("errors")) == (True, [])
    with load.open_bot(database, embeddings=load.Embedder()) as chat:
        for index, talker in enumerate(TALKERS):
            turns = [(word, reply) for who, word, reply in acknowledged if int(who) == index]
            said = [each for each in chat.history(talker, limit=10_000) if f"t{index}n" in each.text]
            expected = [(word, load.numbered(word).text, reply, f"eco-{word}") for word, reply in turns]
            stored = [(a.id, a.text, b.id, b.text) for a, b in zip(said[::2], said[1::2], strict=False)]
            assert stored[: len(turns)] == expected
            assert len(said) <= 2 * (len(turns) + 1), "only the turn under way may be there unacknowledged"
            for word, _ in turns:
                assert word in [item.id for item in chat.recall(talker, word, kinds=["message"])]
            assert chat.process_message(talker, f"cheguei fim{index}").text == f"eco-fim{index}"

        assert chat.flush(120)
        with chat.engine.services("default").db.read() as tx:
            embedded = tx.scalars(select(message_vectors.c.message))
            assert sorted(embedded) == sorted(tx.scalars(select(messages.c.key)))
            assert tx.scalar(select(func.count()).where(jobs.c.due_at.is_(None) | (jobs.c.failures > 0))) == 0
            if tx.dialect.name == "sqlite":
                assert tx.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
    print(f"{KILLS} kills under load, {len(acknowledged)} acknowledged turns")
