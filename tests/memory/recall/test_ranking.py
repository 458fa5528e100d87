"""What `recall` finds among a room's messages. The people are invented."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from akira import Conversation, InputError, Message
from tests.support.recall import ASKER, LONG_AGO, fill, found, say

SECONDS = timedelta(seconds=20)


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("As inscrições fecham cedo", "inscricao"),
        ("we bought two kayaks", "who is buying a kayak?"),
        ("o canalizador vem depois", "canalisador"),
        ("o canalziador vem depois", "canalizador"),
        ("I started paintng again", "painting"),
        ("Я купил велосипед", "велосипед"),
        ("我住在北京市", "北京"),
    ],
)
def test_a_message_is_found_by_other_forms_of_its_words(chat, said, query):
    say(chat, "Rui: que fila enorme no banco", f"Ana: {said}", "Rui: the bus is late")
    assert found(chat, query) == [said]


def test_the_word_as_spelt_comes_before_a_look_alike(chat):
    say(chat, "Ana: o concerto demorou", "Ana: o conserto demorou")
    assert found(chat, "concerto")[0] == "o concerto demorou"


def test_a_number_matches_only_itself(chat):
    say(chat, "Ana: fatura 48213", "Ana: fatura 48214")
    assert found(chat, "48213") == ["fatura 48213"]


def test_an_answer_is_found_by_the_words_of_its_question(chat):
    say(chat, "Rui: onde vai ser o casamento?", "Ana: hmm", "Ana: no Mussulo, ao pôr do sol", apart=SECONDS)
    say(chat, "Ana: no Kilamba, de tarde", at=LONG_AGO + timedelta(days=1))
    results = found(chat, "Onde é o casamento?")
    assert results[0] == "no Mussulo, ao pôr do sol"
    assert "no Kilamba, de tarde" not in results


def test_a_stored_question_is_found_by_its_paraphrase(chat):
    asked = ["Como renovo o passaporte?", "Quanto custa o visto de 90 dias para a Namíbia?", "Onde fica o consulado?"]
    say(
        chat,
        *(f"Ana: {text}" for text in asked),
        "Rui: perdi o passaporte em Windhoek em 2019",
        apart=timedelta(hours=1),
    )
    assert found(chat, "o que faço para renovar o passaporte?")[0] == asked[0]


@pytest.mark.parametrize("name", ["Muhammad", "muhammad", "Sadiq", "Muhammad Sadiq", "Muhhamed", "Muha"])
def test_a_speaker_is_known_by_any_part_or_spelling_of_their_name(chat, name):
    say(chat, "Lia Sadiq Neto: rented a cabin", "Muhammad Sadiq: rented a van", "Kate: rented a flat")
    results = found(chat, f"What did {name} rent?")
    assert "rented a van" in results[: 2 if name == "Sadiq" else 1]


def test_a_surname_tells_two_people_of_one_first_name_apart(chat):
    say(chat, "Rui: vendi o sofá", "Ana Lopes: vendi a mota", "Ana Costa: vendi o fogão")
    assert found(chat, "o que vendeu a Ana Lopes?")[0] == "vendi a mota"


def test_what_others_said_about_a_member_is_found_too(chat):
    say(chat, "Ana: cheguei", "Rui: a festa da Ana é no terraço", "Rui: a festa do Beto é na praia")
    assert found(chat, "onde é a festa da Ana?")[0] == "a festa da Ana é no terraço"


def test_eu_is_whoever_asks(chat):
    say(chat, "Ana: encomendei pizza", "Rui: encomendei sushi")
    assert found(chat, "o que é que eu encomendei?", Conversation(user="ana", group="g"))[0] == "encomendei pizza"
    assert found(chat, "o que é que eu encomendei?", Conversation(user="rui", group="g"))[0] == "encomendei sushi"


@pytest.mark.parametrize(
    ("when", "dish"), [("em abril", "funge"), ("25.01.2024", "calulu"), ("ontem", "mufete"), ("in May 2025", "sopa")]
)
def test_a_date_picks_among_equal_matches(chat, clock, when, dish):
    for cooked, day in [("calulu", (2024, 1, 25)), ("funge", (2024, 4, 9)), ("sopa", (2025, 5, 2))]:
        say(chat, f"Ana: cozinhei {cooked}", at=datetime(*day, 12, tzinfo=UTC))
    say(chat, "Ana: cozinhei mufete", at=clock.now - timedelta(days=1))
    say(chat, "Ana: cozinhei arroz", at=clock.now)
    assert found(chat, f"o que se cozinhou {when}?")[0] == f"cozinhei {dish}"


def test_a_date_alone_gives_that_day(chat):
    say(chat, "Ana: faltou a luz", "Ana: voltou a água", apart=timedelta(days=1))
    assert found(chat, "06/01/2025") == ["faltou a luz"]


@pytest.mark.parametrize("query", ["", "   ", "?!", "astrofísica", "'; DROP TABLE messages; --", "\x00\ud800"])
def test_a_query_that_nothing_bears_on_finds_nothing(chat, query):
    say(chat, "Ana: faltou a luz")
    assert chat.recall(ASKER, query) == []


def test_the_longest_message_is_found_by_its_last_word(chat):
    text = " ".join(f"w{number}" for number in range(10_000)) + " imbondeiro"
    chat.listen(ASKER, Message(text=text, id="long"))
    assert found(chat, "imbondeiro") == found(chat, text) == [text]


def test_other_rooms_change_neither_results_nor_scores(chat):
    say(chat, "Ana: o gerador avariou", "Rui: o gerador novo chegou ontem")
    alone = chat.recall(ASKER, "gerador novo")
    say(chat, "Ana: gerador", "Rui: gerador novo", "Rui: geradro", group="other")
    say(chat, "Ana: o meu gerador novo", group=None)
    assert chat.recall(ASKER, "gerador novo") == alone
    assert chat.recall(Conversation(user="ana", group="g", hub="other"), "gerador") == []


def test_per_member_recalls_nothing_of_other_members(open_chat):
    chat = open_chat(group_memory="per_member")
    say(chat, "Ana: o cofre fica atrás do quadro", "Rui: comprei um cofre", apart=SECONDS)
    rui = Conversation(user="rui", group="g")
    assert found(chat, "cofre", rui) == ["comprei um cofre"]
    assert found(chat, "o quadro da Ana", rui) == []
    assert found(chat, "cofre") == []


def test_a_large_room_still_gives_old_messages_by_word_date_and_member(chat):
    say(chat, "Ana: a chuva estragou o violoncelo", "Ana: chuva miudinha", apart=timedelta(days=30))
    fill(chat, 3000)
    assert found(chat, "o que aconteceu ao violoncelo com a chuva?")[0] == "a chuva estragou o violoncelo"
    assert found(chat, "05.02.2025") == ["chuva miudinha"]
    chat.configure(hub="default", group="g", group_memory="per_member")
    assert len(found(chat, "chuva", Conversation(user="ana", group="g"))) == 2


def test_kinds_are_mixed_best_first_and_can_be_narrowed(chat):
    ana = Conversation(user="ana")
    chat.listen(ana, "Trabalho como enfermeira")
    chat.listen(ana, "o trabalho hoje foi puxado")
    mixed = chat.recall(ana, "qual é o meu trabalho?")
    assert mixed[0].kind == "fact"
    assert "message" in {item.kind for item in mixed}
    assert [item.score for item in mixed] == sorted((item.score for item in mixed), reverse=True)
    assert all(0 <= item.score <= 1 for item in mixed)
    assert {item.kind for item in chat.recall(ana, "qual é o meu trabalho?", kinds={"fact"})} == {"fact"}
    assert asyncio.run(chat.arecall(ana, "qual é o meu trabalho?", limit=1))[0].id == mixed[0].id
    assert chat.recall(ana, "trabalho", limit=0) == chat.recall(ana, "trabalho", kinds=[]) == []


@pytest.mark.parametrize("bad", [{"query": None}, {"limit": -1}, {"kinds": "message"}, {"kinds": ["messages"]}])
def test_a_bad_argument_is_named(chat, bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}"):
        chat.recall(ASKER, **{"query": "x", **bad})
