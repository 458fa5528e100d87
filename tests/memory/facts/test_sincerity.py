import json
from datetime import timedelta

import pytest

from akira import Conversation, Message, Quote

ANA = Conversation(user="ana")
ANA_IN_GROUP, RUI_IN_GROUP = (Conversation(user=name, group="turma") for name in ("ana", "rui"))
GAME = "Bora fazer um roleplay, tu és o ferreiro e eu sou uma fada"
LETTER = "Boa tarde,\nSou advogado e moro em Braga. Escrevo a propósito do anúncio de ontem.\nCom os cumprimentos"


def facts_after(chat, *messages, conversation=ANA):
    for message in messages:
        chat.listen(conversation, message)
    return [fact.text for fact in chat.facts(conversation)]


@pytest.mark.parametrize(
    "messages",
    [
        [f"Traduz isto para francês:\n{LETTER}"],
        [f"{LETTER}\n\npodes traduzir isto?"],
        ["corrige este texto", LETTER],
        ["> moro em Braga\nque sorte"],
        ["Finish my story. I live in Cork. I am a pilot."],
        [GAME, "ok", "Moro em Avalon"],
    ],
)
def test_pasted_and_invented_text_gives_no_fact(chat, messages):
    assert facts_after(chat, "Tenho asma", *messages) == ["Tenho asma"]


def test_what_comes_before_a_paste_is_the_senders_own(chat):
    assert facts_after(chat, f"Sou enfermeira. Traduz esta carta:\n{LETTER}") == ["Sou enfermeira"]


def test_a_role_play_ends_when_it_is_left_or_falls_silent(chat, clock):
    assert facts_after(chat, GAME, "Moro em Avalon", "chega de roleplay", "Tenho asma", GAME) == ["Tenho asma"]
    clock.advance(hours=1)
    assert facts_after(chat, "Moro em Tete") == ["Tenho asma", "Moro em Tete"]


def test_one_members_role_play_silences_no_other(chat):
    chat.listen(RUI_IN_GROUP, GAME)
    assert facts_after(chat, "Moro em Tete", conversation=ANA_IN_GROUP) == ["Moro em Tete"]


def test_a_retraction_brings_back_what_the_joke_replaced(chat):
    assert facts_after(chat, "Moro em Tete", "Moro em Paris", "kkkk", "tava zoando") == ["Moro em Tete"]


def test_a_retraction_reaches_an_old_message_only_by_quoting_it(chat, clock):
    chat.listen(ANA, Message("Sou piloto", id="joke"))
    clock.advance(days=1)
    assert facts_after(chat, "era mentira") == ["Sou piloto"]
    assert facts_after(chat, Message("era mentira", quote=Quote(message_id="joke"))) == []


@pytest.mark.parametrize(("between", "left"), [("a sério?", []), ("O Zeca ganhou a lotaria", ["Sou piloto"])])
def test_calling_another_members_news_a_lie_retracts_nothing(chat, between, left):
    chat.listen(ANA_IN_GROUP, "Sou piloto")
    chat.listen(RUI_IN_GROUP, between)
    assert facts_after(chat, "mentira", conversation=ANA_IN_GROUP) == left


def test_an_import_is_read_as_live_messages_are(chat, clock, tmp_path):
    said = ["Tenho asma", "Sou piloto", "era brincadeira", GAME, "Moro em Avalon", "fim do roleplay", "Adoro semba"]
    times = [(clock.now - timedelta(minutes=60 - number)).isoformat() for number in range(len(said))]
    records = [{"text": text, "author": "ana", "sent_at": at} for text, at in zip(said, times, strict=True)]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, records)))
    chat.import_chat(tmp_path / "chat.jsonl", user="ana")
    assert facts_after(chat) == ["Tenho asma", "Adoro semba"]


@pytest.mark.parametrize(
    "text", ["bati a meta do trimestre", "tenho 12.300 seguidores", "prefiro calls à terça de manhã"]
)
def test_a_lasting_thing_of_any_kind_is_a_fact(chat, text):
    assert facts_after(chat, "que calor", f"@kira {text}") == [text]
