import asyncio
import random
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import pytest

from akira import Conversation, InputError, Message

ANA = Conversation(user="ana")


def texts(chat, conversation=ANA, status="active"):
    return [fact.text for fact in chat.facts(conversation, status=status)]


def say(chat, *messages):
    for message in messages:
        chat.listen(ANA, message)


def test_a_fact_has_tags_sources_and_times(chat, clock):
    first, second = clock.now - timedelta(days=2), clock.now - timedelta(days=1)
    say(chat, Message("Moro em Luanda", id="a", sent_at=first), Message("vivo em luanda", id="b", sent_at=second))
    [fact] = chat.facts(ANA)
    assert (fact.tags, fact.sources, fact.origin) == (("home",), ("a", "b"), "rule")
    assert (fact.first_said_at, fact.said_at, fact.superseded_at) == (first, second, None)


def test_a_contradiction_leaves_one_active_fact_and_the_old_as_history(chat):
    say(chat, "adoro sushi", "odeio sushi")
    assert texts(chat) == ["odeio sushi"]
    assert texts(chat, status="superseded") == ["adoro sushi"]
    assert texts(chat, status="all") == ["adoro sushi", "odeio sushi"]


def test_the_summary_notes_a_contradiction_without_the_old_value(chat):
    chat.process_message(ANA, "moro em Luanda")
    chat.process_message(ANA, "mudei-me para o Lobito")
    [note] = chat.summary(ANA).contradictions
    assert "Lobito" in note
    assert "Luanda" not in note


def test_where_a_sister_lives_changes_nothing(chat):
    say(chat, "moro em Luanda", "a minha irmã mora no Porto")
    assert texts(chat) == ["moro em Luanda"]


def test_a_members_fact_is_not_anothers_nor_another_rooms(chat):
    chat.listen(Conversation(user="ana", group="g"), "sou vegana")
    chat.listen(Conversation(user="rui", group="g"), "boa")
    assert texts(chat, Conversation(user="ana", group="g")) == ["sou vegana"]
    assert texts(chat, Conversation(user="rui", group="g")) == texts(chat) == []


def test_the_current_fact_follows_send_times_in_any_order_of_arrival(chat, clock):
    said = ["moro em Lisboa", "mudei para o Porto", "já não moro em Lisboa", "já não moro em Faro"]
    for number, order in enumerate(permutations(enumerate(said))):
        user = Conversation(user=f"u{number}")
        for minute, text in order:
            chat.listen(user, Message(text, sent_at=clock.now + timedelta(minutes=minute - 10)))
        assert texts(chat, user) == ["mudei para o Porto"]


@pytest.mark.parametrize("seed", range(5))
def test_facts_told_in_order_equal_those_told_backwards(chat, clock, seed):
    """In order, each statement is added to what stands; backwards, the whole slot is played again."""
    wordings = [
        *("moro em Lisboa", "moro em Lisboa com a Zuleica", "mudei para o Porto", "já não moro em Lisboa"),
        *("sou enfermeira", "sou enfermeira pediátrica", "também sou professora", "já não sou professora"),
        *("adoro sushi", "não gosto de sushi"),
    ]
    said = [
        Message(text, id=f"m{minute}", sent_at=clock.now + timedelta(minutes=minute - 30))
        for minute, text in enumerate(random.Random(seed).choices(wordings, k=20))
    ]
    found = []
    for user, order in [(Conversation(user="a"), said), (Conversation(user="b"), said[::-1])]:
        for message in order:
            chat.listen(user, message)
        found.append([replace(fact, id="") for fact in chat.facts(user, status="all")])
    assert found[0] == found[1]
    assert {fact.status for fact in found[0]} == {"active", "superseded"}


def test_going_back_revives_the_same_fact(chat):
    say(chat, "moro em Luanda")
    [first] = chat.facts(ANA)
    say(chat, "moro no Porto", "moro em Luanda")
    assert [fact.id for fact in chat.facts(ANA)] == [first.id]


@pytest.mark.parametrize("later", ["mudei-me para o Porto", "já não moro em Luanda"])
def test_deleting_what_ended_a_fact_makes_it_current_again(chat, later):
    say(chat, "moro em Luanda", Message(later, id="later"))
    assert "moro em Luanda" not in texts(chat)
    chat.delete_message(ANA, "later")
    assert texts(chat, status="all") == texts(chat) == ["moro em Luanda"]


def test_a_fact_loses_the_words_of_a_deleted_source(chat):
    say(chat, Message("moro em Luanda com a Zuleica", id="a"), "moro em Luanda")
    assert texts(chat) == ["moro em Luanda com a Zuleica"]
    chat.delete_message(ANA, "a")
    assert texts(chat) == ["moro em Luanda"]


def test_forgetting_one_of_two_jobs_keeps_the_other(chat):
    say(chat, "sou professora", "também sou tradutora")
    chat.forget(ANA, fact_id=chat.facts(ANA)[0].id)
    assert texts(chat, status="all") == ["também sou tradutora"]


def test_forwarded_text_and_the_bots_words_are_no_facts(chat, model):
    model.answer = "Sou professor e moro em Marte."
    chat.process_message(ANA, Message("sou diabética", forwarded=True))
    assert texts(chat, status="all") == []


KILLED = """
import os, signal, sys
from akira import ChatManager, Conversation, Message
chat = ChatManager(database=sys.argv[1], model="none")
chat.listen(Conversation(user="ana"), Message("tenho asma", id="m"))
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.slow
def test_a_process_killed_after_writing_a_fact_leaves_one_fact(database, open_chat):
    assert subprocess.run([sys.executable, "-c", KILLED, str(database)], check=False).returncode < 0
    chat = open_chat()
    assert texts(chat) == ["tenho asma"]
    chat.listen(ANA, Message("tenho asma", id="m"))
    assert [fact.sources for fact in chat.facts(ANA, status="all")] == [("m",)]


def test_unused_facts_are_archived_but_for_names_allergies_and_remembered_ones(chat, clock):
    say(chat, "chamo-me Ana", "sou alérgica a nozes", "moro em Luanda")
    chat.remember(ANA, "Cliente desde 2020")
    clock.advance(days=547)
    assert texts(chat, status="archived") == []
    clock.advance(days=2)
    [archived] = chat.facts(ANA, status="archived")
    assert archived.text == "moro em Luanda"
    assert chat.recall(ANA, "onde moro?", kinds=["fact"]) == []
    assert chat.restore_fact(ANA, archived.id).status == "active"
    assert [item.id for item in chat.recall(ANA, "onde moro?", kinds=["fact"])] == [archived.id]


def test_use_in_a_prompt_keeps_a_fact_active(chat, clock):
    say(chat, "gosto de xadrez", "moro em Luanda", *["pois"] * 20)
    clock.advance(days=400)
    chat.process_message(ANA, "em que cidade é que eu moro?")
    clock.advance(days=400)
    assert texts(chat) == ["moro em Luanda"]


def test_only_ones_own_unsuperseded_facts_can_be_restored(chat):
    say(chat, "moro em Luanda", "moro no Porto")
    old, new = chat.facts(ANA, status="all")
    for conversation, fact_id in [(ANA, old.id), (Conversation(user="rui"), new.id), (ANA, "x"), (ANA, "f" + "9" * 40)]:
        with pytest.raises(InputError, match="fact_id"):
            chat.restore_fact(conversation, fact_id)


def test_remember_keeps_any_text_once_and_supersedes_what_it_contradicts(chat):
    say(chat, "moro em Luanda")
    note = chat.remember(ANA, "Paga sempre em atraso", tags=["cobrança"])
    assert asyncio.run(chat.aremember(ANA, "paga sempre em atraso")).id == note.id
    assert (note.origin, note.sources, note.tags[0]) == ("manual", (), "cobrança")
    chat.remember(ANA, "Moro no Lobito")
    assert texts(chat) == ["paga sempre em atraso", "Moro no Lobito"]


def test_remember_redacts(chat):
    assert "hunter2!x" not in chat.remember(ANA, "a minha senha é hunter2!x").text


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({"text": " "}, "text"),
        ({"text": "x" * 2001}, "text"),
        ({"text": "x", "tags": "vip"}, "tags"),
        ({"text": "x", "tags": [""]}, "tags"),
    ],
)
def test_remember_names_a_bad_argument(chat, arguments, name):
    with pytest.raises(InputError, match=f"^{name}"):
        chat.remember(ANA, **arguments)


def test_an_unknown_status_is_refused(chat):
    with pytest.raises(InputError, match=r"^status"):
        chat.facts(ANA, status="old")
