"""What is remembered for a turn."""

from datetime import timedelta

import pytest

from akira import Conversation, Message, Quote
from tests.support.prompts import bury, shown
from tests.support.recall import LONG_AGO, fill, say

ANA = Conversation(user="ana")


def items(chat, query):
    return chat.preview(ANA, query).recalled


def texts(chat, query):
    return [item.text for item in items(chat, query)]


def tell(chat, *lines, **options):
    say(chat, *(f"Ana: {line}" for line in lines), group=None, **options)
    bury(chat, ANA)


def test_something_said_2000_messages_and_a_restart_ago_comes_back(open_chat, model):
    chat = open_chat()
    tell(chat, "A chave suplente ficou debaixo do vaso azul")
    fill(chat, 2000, user="ana", group=None)
    chat.shutdown()

    chat = open_chat()
    assert items(chat, "Bom dia!") == []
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


def test_a_general_question_that_nothing_bears_on_recalls_nothing(chat):
    tell(chat, "o capital da loja acabou", "sou dona de uma padaria em Viana")
    assert items(chat, "Como se formam os vulcões?") == []
    assert texts(chat, "quanto capital tem a loja?")[0] == "o capital da loja acabou"


def test_who_and_when_are_enough_for_a_question_about_what_was_said(chat, clock):
    tell(chat, "o teto pinga", at=clock.now - timedelta(days=1))
    tell(chat, "a porta range", at=clock.now - timedelta(days=3))
    assert (
        next(item.text for item in items(chat, "o que é que eu disse ontem?") if item.kind == "message")
        == "o teto pinga"
    )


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


@pytest.mark.parametrize("limit", [1, 2, None])
def test_an_outdated_fact_never_comes_without_the_newer(open_chat, limit):
    chat = open_chat(recall_limit=limit)
    tell(chat, "Moro no Lubango", "Agora moro no Namibe")
    remembered = " ".join(texts(chat, "que tal o Lubango?"))
    assert "Namibe" in remembered if "Lubango" in remembered else limit == 1


@pytest.mark.parametrize("limit", [1, 2, None])
@pytest.mark.parametrize(
    ("said", "apart"),
    [
        (["a renda do armazém é 800", "afinal são 950, enganei-me"], timedelta(minutes=1)),
        (
            ["a renda do armazém Kikolo é 800", "vi um filme ótimo", "correção: o Kikolo passou para 950"],
            timedelta(days=9),
        ),
    ],
)
def test_an_old_value_never_comes_without_its_correction(open_chat, limit, said, apart):
    chat = open_chat(recall_limit=limit)
    tell(chat, *said, apart=apart)
    memory = "\n".join(shown(chat, ANA, "quanto é a renda?").values())
    assert "950" in memory if "800" in memory else limit == 1


def test_a_burst_an_answer_and_a_quote_come_with_what_they_belong_to(chat, clock):
    ana, rui = (Conversation(user=user, group="g") for user in ("ana", "rui"))
    chat.listen(ana, Message("quem trata do gerador?", name="Ana"))
    for text in ["eu", "só que é depois das seis"]:
        chat.listen(rui, Message(text, name="Rui"))
    clock.advance(days=1)
    chat.listen(ana, Message("preciso de alguém para o bolo", id="m1", name="Ana"))
    clock.advance(days=1)
    chat.listen(rui, Message("fica comigo", name="Rui", quote=Quote(message_id="m1")))
    clock.advance(days=1)
    bury(chat, ana)
    assert (
        '"Ana": "quem trata do gerador?"\n"Rui": "eu"\n"Rui": "só que'
        in shown(chat, ana, "e o gerador, quem vê isso?")["memory"]
    )
    recalled = [item.text for item in chat.preview(ana, "quem faz o bolo?").recalled]
    assert {"preciso de alguém para o bolo", "fica comigo"} <= set(recalled)


def test_a_long_message_is_shown_by_the_passage_that_answers(chat):
    padding = " ".join(f"A parede {number} precisa de tinta branca." for number in range(70))
    tell(chat, f"{padding} A chave do contador ficou com o Anacleto. {padding}")
    [text] = [item.text for item in items(chat, "quem tem a chave do contador?") if item.kind == "message"]
    assert "branca. A chave do contador ficou com o Anacleto." in text or "Anacleto. A parede" in text
    assert len(text) < 1200


def test_a_follow_up_searches_with_the_turn_before(chat, clock):
    tell(chat, "o cupão da papelaria dá desconto e acaba a 30 de junho", "comprei alface", "o autocarro atrasou")
    clock.advance(hours=2)
    chat.process_message(ANA, "ainda tenho o cupão da papelaria?")
    assert texts(chat, "e vale até quando?")[0].endswith("30 de junho")


def test_the_bots_name_is_no_search_word(open_chat):
    chat = open_chat(bot_names=["Soba"])
    tell(chat, "o Soba é esperto", "o jantar é no Imbondeiro")
    assert texts(chat, "Soba, onde é o jantar?") == texts(chat, "onde é o jantar?")
    assert [item.text for item in chat.recall(ANA, "soba jantar", kinds=["message"])] == ["o jantar é no Imbondeiro"]


def test_memory_tokens_bounds_what_is_recalled_for_a_hub_too(chat):
    tell(chat, *(f"limpei o filtro do aquário pela {n}ª vez" for n in range(60)))
    assert len(items(chat, "quantas vezes limpei o aquário?")) >= 60
    chat.configure(hub="default", memory_tokens=200)
    assert 300 < len(shown(chat, ANA, "quantas vezes limpei o aquário?")["memory"].encode()) <= 600
    chat.configure(hub="default", memory_tokens=0)
    assert items(chat, "quantas vezes limpei o aquário?") == []


def test_a_remark_recalls_a_few_lines_and_a_question_all_that_it_may_need(chat):
    tell(chat, *(f"limpei o filtro do aquário pela {n}ª vez" for n in range(60)))
    assert 0 < len(items(chat, "o filtro do aquário ficou muito barulhento")) < 20
    assert len(items(chat, "o filtro do aquário ficou muito barulhento?")) >= 60
    assert len(items(chat, "no aquário quando é que ficou limpo o filtro")) >= 60


def test_a_full_prompt_stays_within_its_budget(chat, model):
    fill(chat, 1500, user="ana", group=None)
    chat.process_message(ANA, "o que é que eu disse da chuva, do trânsito e da novela?")
    assert 8000 < len(model.prompt) <= 16_000


def test_a_preview_stores_nothing(chat, model):
    prepared = chat.preview(Conversation(user="new", group="g"), Message("Moro em Malanje", name="Zé"))
    assert prepared.messages[-1].text == '"Zé": "Moro em Malanje"'
    assert (chat.conversations(hub="default"), model.calls) == ([], [])


def test_many_messages_stay_within_the_limit_and_leave_room_for_a_fact(open_chat):
    chat = open_chat(recall_limit=5)
    chat.remember(ANA, "O aquário é de água salgada")
    tell(chat, *(f"limpei o filtro do aquário pela {n}ª vez" for n in range(20)), at=LONG_AGO)
    kinds = [item.kind for item in items(chat, "o filtro do meu aquário")]
    assert len(kinds) == 5
    assert {"fact", "message"} <= set(kinds)
