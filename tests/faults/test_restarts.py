"""PostgreSQL goes away and comes back, and the manager stays."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from akira import StorageError
from tests.support import load
from tests.support.models import Gate

ANA = load.TALKERS[0]


def test_a_restart_between_turns_goes_unnoticed(own_server):
    with load.open_bot(own_server.url) as chat:
        chat.process_message(ANA, load.numbered("n0"))
        own_server.do("stop")
        own_server.do("start")
        assert chat.process_message(ANA, load.numbered("n1")).text == "eco-n1"


def test_a_crash_under_load_gives_clear_errors_and_loses_no_acknowledged_turn(own_server):
    done, errors = {talker: [] for talker in load.TALKERS}, []

    def talk(talker):
        while len(done[talker]) < 8:
            word = f"t{load.TALKERS.index(talker)}n{len(done[talker])}"
            try:
                chat.process_message(talker, load.numbered(word))
                done[talker].append(word)
            except StorageError as error:
                errors.append(str(error))
                assert len(errors) < 20
                load.wait_until(lambda: back)

    back = False
    with load.open_bot(own_server.url, embeddings=load.Embedder()) as chat, ThreadPoolExecutor() as pool:
        talking = [pool.submit(talk, talker) for talker in load.TALKERS]
        load.wait_until(lambda: all(done.values()))
        own_server.do("crash")
        try:
            load.wait_until(lambda: errors)
            own_server.do("start")
        finally:
            back = True
        for each in talking:
            each.result()
        assert all(error.startswith("PostgreSQL at 127.0.0.1:") for error in errors)
        for talker, words in done.items():
            said = [each.text.split()[-1] for each in chat.history(talker) if words[0][:3] in each.text]
            assert said == [text for word in words for text in (word, f"eco-{word}")]
        assert chat.flush(120)
        assert {word for words in done.values() for word in words} <= {word for word, _ in load.notes("embedded")}


def test_a_turn_that_waits_for_the_model_outlives_a_restart_and_gets_its_lock_back(own_server, open_chat, model):
    model.script = [gate := Gate("Ainda aqui.")]
    chat, other = open_chat(database=own_server.url), open_chat(database=own_server.url)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(chat.process_message, ANA, "olá")
        assert gate.reached.wait(60)
        own_server.do("crash")
        own_server.do("start")
        chat.process_message(load.TALKERS[2], "outra conversa")
        with other.engine.services("default").db.locks.attempt(ANA.id) as taken:
            gate.release.set()
    assert (taken, reply.result().text) == (False, "Ainda aqui.")


def test_a_read_only_server_is_named_and_reading_goes_on(own_server):
    def set_read_only(value):
        with chat.engine.services("default").db.address.connect() as connection:
            connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        own_server.do("stop")
        own_server.do("start")

    with load.open_bot(own_server.url) as chat:
        chat.process_message(ANA, load.numbered("n0"))
        set_read_only("on")
        with pytest.raises(StorageError, match="read-only"):
            chat.process_message(ANA, load.numbered("n1"))
        assert len(chat.history(ANA)) == 2
        set_read_only("off")
        assert chat.process_message(ANA, load.numbered("n1")).text == "eco-n1"
