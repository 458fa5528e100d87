"""What is remembered for a turn."""

from datetime import timedelta

import pytest

from akira import Conversation
from tests.support.recall import LONG_AGO, fill, say

ANA = Conversation(user="ana")


def items(chat, query):
    return chat.preview(ANA, query).recalled


def texts(chat, query):
    return [item.text for item in items(chat, query)]


def tell(chat, *lines, **options):
    say(chat, *(f"Ana: {line}" for line in lines), group=None, **options)
    for _ in range(24):  # so that they are no longer among the latest messages
        chat.listen(ANA, "ok")


def test_something_said_2000_messages_and_a_restart_ago_comes_back(open_chat, model):
    chat = open_chat()
    tell(chat, "A chave suplente ficou debaixo do vaso azul")
    fill(chat, 2000, user="ana", group=None)
    chat.shutdown()

    chat = open_chat()
    chat.process_message(ANA, "Bom dia!")
    assert "vaso azul" not in model.prompt
    chat.process_message(ANA, "Onde ficou a chave suplente?")
    assert "debaixo do vaso azul" in model.prompt
    chat.shutdown()

    assert "debaixo do vaso azul" in open_chat(model="none").process_message(ANA, "Onde ficou a chave suplente?").text


@pytest.mark.parametrize(
    "chatter", ["bom dia, tudo bem?", "obrigadaaaa", "kkkkk", "hahaha ok", "I'm fine, thanks", "👍"]
)
def test_chatter_recalls_nothing(chat, chatter):
    tell(chat, "bom dia, moro em Benguela", "obrigada, tudo bem", "kkkkk hahaha ok", "I'm fine, thanks")
    assert items(chat, chatter) == []


def test_one_shared_word_does_not_make_a_message_relevant_to_a_general_question(chat):
    tell(chat, "o capital da loja acabou")
    assert items(chat, "Qual é a capital da Mongólia?") == []
    assert texts(chat, "quanto capital tem a loja?") == ["o capital da loja acabou"]


def test_who_and_when_are_enough_for_a_question_about_what_was_said(chat, clock):
    tell(chat, "o teto pinga", at=clock.now - timedelta(days=1))
    tell(chat, "a porta range", at=clock.now - timedelta(days=3))
    assert [item.text for item in items(chat, "o que é que eu disse ontem?") if item.kind == "message"] == [
        "o teto pinga"
    ]


def test_a_message_in_the_window_is_not_recalled_as_well(chat, model):
    chat.process_message(ANA, "o elevador encravou no sétimo")
    chat.process_message(ANA, "onde encravou o elevador?")
    assert model.prompt.count("o elevador encravou no sétimo") == 1


def test_the_same_question_asked_before_is_not_a_memory(chat):
    tell(chat, "onde encravou o elevador?", "o elevador encravou no sétimo")
    assert [item.text for item in items(chat, "onde encravou o elevador?") if item.kind == "message"] == [
        "o elevador encravou no sétimo"
    ]


def test_a_fact_does_not_bring_its_own_message_along(chat):
    tell(chat, "Moro no Lubango")
    assert [item.kind for item in items(chat, "onde é que eu moro?") if item.kind != "episode"] == ["fact"]


def test_an_outdated_fact_does_not_return_as_a_message(chat):
    tell(chat, "Moro no Lubango", "Agora moro no Namibe")
    remembered = " ".join(texts(chat, "onde é que eu moro?"))
    assert "Namibe" in remembered
    assert "Lubango" not in remembered


def test_many_messages_stay_within_the_limit_and_leave_room_for_a_fact(open_chat):
    chat = open_chat(recall_limit=5)
    chat.remember(ANA, "O aquário é de água salgada")
    tell(chat, *(f"limpei o filtro do aquário pela {n}ª vez" for n in range(20)), at=LONG_AGO)
    kinds = [item.kind for item in items(chat, "o filtro do meu aquário")]
    assert len(kinds) == 5
    assert {"fact", "message"} <= set(kinds)
