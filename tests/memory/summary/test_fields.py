import logging

import pytest

from akira import Conversation, Message
from akira.state.summary import MOST_IN_PATH, MOST_ITEMS, MentalSummary

ANA = Conversation(user="ana")
EXPLANATION = "É uma doença viral muito contagiosa, que dá febre e manchas."


def talk(chat, *texts):
    for text in texts:
        chat.listen(ANA, text)
    return chat.summary(ANA)


def test_question_stays_open_in_self_contained_form_until_it_is_answered(chat):
    chat.process_message(ANA, "O que é o sarampo?")
    assert talk(chat, "tem vacina?").open_questions == ["tem vacina? (sarampo)"]
    chat.record_reply(ANA, "Tem, sim: são duas doses, dadas na infância.")
    summary = chat.summary(ANA)
    assert (summary.open_questions, summary.known) == ([], ["tem vacina? (sarampo)"])


@pytest.mark.parametrize("answer", ["Não sei, desculpa.", "Em que país?", "I don't have that information."])
def test_reply_that_gives_no_answer_leaves_the_question_open(chat, model, answer):
    model.answer = answer
    chat.process_message(ANA, "Quanto custa um passaporte?")
    assert chat.summary(ANA).open_questions == ["Quanto custa um passaporte?"]


def test_reply_from_memory_alone_answers_nothing(open_chat):
    chat = open_chat(model="none")
    chat.process_message(ANA, "Quem pintou a Guernica?")
    chat.process_message(ANA, "quando?")
    summary = chat.summary(ANA)
    assert summary.open_questions == ["Quem pintou a Guernica?", "quando? (Guernica)"]
    assert summary.known == []


def test_user_can_withdraw_a_question(chat):
    assert talk(chat, "Onde fica o Soyo?", "deixa estar, já descobri").open_questions == []


def test_rendering_shows_at_most_three_open_questions(chat):
    summary = talk(chat, *(f"Onde fica {place}?" for place in ["Soyo", "Dundo", "Uíge", "Sumbe", "Luena"]), "ok")
    [line] = [line for line in summary.render().splitlines() if line.startswith("Still unanswered")]
    assert line.count("Onde fica") == 3


def test_key_message_passes_over_chatter(chat):
    assert talk(chat, "O que é o sarampo?", "ah ok", "👍").key_message == "O que é o sarampo?"


def test_what_the_user_has_tried_is_known(chat):
    assert talk(chat, "A minha impressora não imprime", "já tentei reiniciar").known == [
        "já tentei reiniciar (impressora)"
    ]


@pytest.mark.parametrize(
    ("first", "then"), [("moro em Luanda", "moro no Lobito"), ("quero o azul", "enganei-me, o verde")]
)
def test_going_against_an_earlier_statement_is_noted(chat, first, then):
    assert talk(chat, first).contradictions == []
    [note] = talk(chat, then).contradictions
    assert then.split()[-1] in note


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("estou muito preocupada com o exame", "worried"),
        ("não estou preocupada", "neutral"),
        ("n entendi", "confused"),
        ("não foi isso que perguntei", "frustrated"),
        ("😭", "sad"),
        ("I'm so excited", "happy"),
        (Message(text="estou muito triste", forwarded=True), "neutral"),
    ],
)
def test_emotion_is_read_from_the_users_own_words(chat, text, emotion):
    assert talk(chat, text).emotion == emotion


def test_emotion_outlasts_its_message_and_then_fades(chat):
    assert talk(chat, "estou com medo", "e agora?").emotion == "worried"
    assert talk(chat, *["ok"] * 5).emotion == "neutral"


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("Onde fica o Soyo?", "asks"),
        ("Escreve um poema", "requests"),
        ("Ontem fui à praia", "narrates"),
        ("oi", "chats"),
    ],
)
def test_pattern_is_what_the_user_mostly_does(chat, text, pattern):
    assert talk(chat, text, text, text, "és inútil").pattern == pattern


def test_persona_follows_the_user_and_leaves_the_operators_alone(open_chat, model):
    chat = open_chat(persona="You are Zé.")
    for text in ["kkkk mano vc é demais", "blz, responde mais curto pfv", "oq vc acha do kuduro"]:
        chat.process_message(ANA, text)
    summary = chat.summary(ANA)
    assert (summary.language, summary.tone, summary.formality) == ("pt", "playful", "casual")
    assert model.prompt.startswith("You are Zé.\n\n")
    assert "Prefer short answers." in model.prompt

    chat.process_message(Conversation(user="rui"), "Dear Sir, could you please explain tides in detail?")
    assert "formally" in model.prompt
    assert "detailed answers" in model.prompt


def test_every_field_stays_bounded(chat, model):
    model.answer = EXPLANATION
    for number in range(20):
        chat.process_message(ANA, f"Enganei-me, já sei. O que é o Projeto{number}? {'e o preço? ' * 200}")
        chat.listen(ANA, f"Onde fica Cidade{number}?")
    summary = chat.summary(ANA)
    assert len(summary.path) == MOST_IN_PATH
    assert {len(summary.open_questions), len(summary.known), len(summary.contradictions)} == {MOST_ITEMS}
    assert len(summary.render()) < 2500
    assert MentalSummary.model_validate(summary.model_dump(mode="json")) == summary


def test_commands_bring_in_no_topic(chat):
    chat.process_message(ANA, "O que é o sarampo?")
    chat.process_message(ANA, "o que sabes sobre mim?")
    assert chat.summary(ANA).path == ["sarampo"]


def test_logs_hold_no_message_text(chat, caplog):
    with caplog.at_level(logging.DEBUG, logger="akira"):
        chat.process_message(ANA, "O que é o sarampo?")
    assert "changed the topic" in caplog.text
    assert "sarampo" not in caplog.text


@pytest.mark.parametrize(
    "text", ["tudo bem?", "quando chegar eu aviso", "podes parar de usar emojis?", "Escreve um poema"]
)
def test_only_real_questions_wait_for_an_answer(chat, text):
    assert talk(chat, text).open_questions == []


@pytest.mark.parametrize(
    ("answer", "sides"),
    [
        ("É uma doença genética que altera a hemoglobina e causa muita dor.", ["doença genética", "hemoglobina"]),
        ("Vamos por partes.\n**Genética:** vem dos pais.\n## Hemoglobina\nFica rígida.", ["Genética", "Hemoglobina"]),
    ],
)
def test_subtopics_come_from_the_answer_and_from_follow_ups(chat, model, answer, sides):
    model.answer = answer
    chat.process_message(ANA, "Fale tudo sobre anemia falciforme")
    subtopics = talk(chat, "cura? tratamento?").subtopics
    assert (subtopics[:2], subtopics[-2:]) == (sides, ["cura", "tratamento"])
