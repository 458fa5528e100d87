"""A removal reads and drops only what it must. A worker does the rest, and the caller is told."""

import sqlite3
from contextlib import closing

import pytest

from akira import Conversation, Message
from tests.support.load import wait_until
from tests.support.privacy import holds, import_lines, said_by

ANA, RUI, EVA = (Conversation(user=user, group="familia") for user in ("ana", "rui", "eva"))


def chatter(chat, count):
    import_lines(chat, [f"06/03/2026 14:31 - Rui: ok {number}" for number in range(count)])


def test_an_edit_leaves_other_topics_and_the_rest_of_the_digest(open_chat):
    chat = open_chat(verbatim_size=2, digest_every=2)
    chat.listen(ANA, "A reunião do condomínio ficou marcada para o salão paroquial")
    chat.listen(ANA, Message("Levo bolo de laranja", id="m1"))
    chat.process_message(RUI, "Fale tudo sobre anemia falciforme")
    for _ in range(62):  # more than a summary is rebuilt from
        chat.listen(RUI, "ok")
    chat.edit_message(ANA, "m1", "Levo bolo de cenoura")
    assert chat.summary(RUI).topic == "anemia falciforme"
    assert "paroquial" in chat.prepare(EVA, "bom dia").notes
    assert not holds(chat, "laranj")


def test_in_a_long_room_a_worker_finds_the_echoes_that_no_index_has_even_after_a_restart(
    open_chat, parrot, clock, monkeypatch
):
    monkeypatch.setattr("akira.privacy.removal.LATEST_READ", 4)
    monkeypatch.setattr("akira.privacy.aftercare.STRETCH", 5)
    chat = open_chat(model=parrot)
    chat.process_message(ANA, "Moro em Benguela")
    for parrot.script in ("Ela vive em Benguela.", "#AmoBenguela"):
        chat.process_message(RUI, "e ela?")
    clock.advance(minutes=2)
    chatter(chat, 12)

    assert chat.forget(ANA, matching="onde moro").pending
    assert [each.text for each in chat.history(RUI) if "Benguela" in each.text] == ["#AmoBenguela"]
    parrot.script = "Lobito e Benguela ficam no litoral."
    chat.process_message(EVA, "que cidades há?")
    chat.shutdown(timeout=0)

    chat = open_chat(model=parrot)
    chat.flush()
    assert [each.text for each in chat.history(RUI) if "Benguela" in each.text] == [parrot.script]
    assert not holds(chat, "amobenguel")


def test_an_erasure_in_batches_leaves_nothing(chat, parrot, monkeypatch):
    monkeypatch.setattr("akira.storage.removal.BATCH", 3)
    for text in ("comprei um xilofone", "Moro em Benguela", "o xilofone chegou", "que bom"):
        chat.process_message(ANA, Message(text, name="Zulmira"))
    parrot.script = "A Zulmira toca xilofone em Benguela."
    chat.process_message(RUI, "e ela?")
    assert chat.erase_user("ana", hub="default").messages == 8
    assert [each.text for each in chat.history(RUI)] == ["e ela?", "A […] toca […] em […]."]
    chatter(chat, 7)
    assert chat.erase_room(hub="default", group="familia").messages == 9
    assert [word for word in ("zulmir", "xilofon", "benguel", "familia") if holds(chat, word)] == []


@pytest.mark.sqlite_only
def test_behind_an_outside_reader_the_scrub_is_pending_and_done_by_its_deadline(chat, database, clock):
    chat.process_message(ANA, "Moro em Benguela")
    with closing(sqlite3.connect(database, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM messages").fetchall()
        assert chat.forget(ANA, matching="Benguela").pending
        assert chat.process_message(RUI, "olá").text
    assert said_by(chat, RUI) == ["olá"]
    assert holds(chat, "benguel")
    clock.advance(minutes=1, seconds=1)
    wait_until(lambda: not holds(chat, "benguel"))


def test_a_small_removal_is_complete_at_once_and_a_dry_run_names_its_messages(chat):
    for number, text in enumerate(["o divórcio correu mal", "vi um filme", "assinei o #divorcio"]):
        chat.listen(ANA, Message(text, id=f"m{number}"))
    assert chat.forget(ANA, matching="divórcio", dry_run=True).message_ids == ("m0", "m2")
    removed = chat.forget(ANA, matching="divórcio")
    assert (removed.message_ids, removed.pending) == (("m0", "m2"), False)
