import pytest

from akira import Conversation, Message

ANA = Conversation(user="ana", group="g")
RUI = Conversation(user="rui", group="g")


@pytest.fixture
def chat(open_chat):
    return open_chat(model="none")


def test_the_reply_names_the_topic_and_quotes_with_author_and_date(chat):
    chat.listen(RUI, Message(text="O casamento da Joana é em Benguela", name="Rui"))
    text = chat.process_message(ANA, "Onde é o casamento da Joana?").text
    assert "casamento da Joana" in text.splitlines()[0]
    assert "Rui, 6 de março de 2026: “O casamento da Joana é em Benguela”" in text


def test_it_says_so_in_the_users_language_when_it_has_nothing(chat):
    assert chat.process_message(ANA, "O que é um quasar?").text.endswith("Não tenho nada na memória sobre isso.")
    assert chat.process_message(RUI, "What is a mortgage?").text.endswith("I have nothing in memory about that.")


def test_neither_its_own_replies_nor_the_repeated_question_are_evidence(chat):
    chat.listen(RUI, Message(text="O casamento da Joana é em Benguela", id="m1"))
    first, *later = (chat.process_message(ANA, "Onde é o casamento da Joana?").text for _ in range(3))
    assert later == [first, first]
    replies = {message.id for message in chat.history(ANA) if message.role == "assistant"}
    assert replies.isdisjoint(item.id for item in chat.recall(ANA, "casamento Benguela memória"))


def test_a_catch_up_quotes_only_its_period(chat, clock):
    chat.listen(RUI, "Perdi um chinelo na praia")
    clock.advance(days=60)
    chat.listen(RUI, "O ensaio passou para o salão paroquial")
    clock.advance(days=7)
    text = chat.process_message(ANA, "o que perdi na semana passada?").text
    assert ("salão paroquial" in text, "chinelo" in text) == (True, False)


def test_a_follow_up_quotes_what_was_said_on_its_topic(chat):
    chat.listen(RUI, "My uncle got over throat cancer with radiotherapy")
    chat.process_message(ANA, "What is throat cancer?")
    assert "with radiotherapy”" in chat.process_message(ANA, "Is it treatable?").text


def test_it_says_what_it_noted_and_calls_the_speaker_you(chat):
    assert chat.process_message(ANA, "moro em Luanda").text == "Anotei: “moro em Luanda”"
    assert chat.process_message(ANA, "onde moro?").text.endswith("\n- Tu, 6 de março de 2026: “moro em Luanda”")


def test_a_statement_with_a_date_is_kept_and_not_answered_with_that_days_talk(chat):
    chat.listen(RUI, "My name is Sam")
    text = chat.process_message(ANA, "the wifi at the office is slow today").text
    assert text.endswith("I have kept your message, and have nothing else about that.")


def test_a_request_is_answered_as_a_question_and_is_no_answer_itself(chat):
    for text in ("tell me about quasars", "what are quasars?"):
        assert chat.process_message(ANA, text).text.endswith("I have nothing in memory about that.")


def test_only_the_few_best_lines_are_quoted(chat):
    for dish in ("funge", "calulu", "muamba", "mufete", "kizaca"):
        chat.listen(RUI, f"No almoço de domingo houve {dish}")
    chat.listen(RUI, "O almoço foi caro")
    chat.listen(RUI, "O carro avariou")
    quoted = chat.process_message(ANA, "O que houve no almoço de domingo?").text.split("\n- ")[1:]
    assert ["domingo" in line for line in quoted] == [True] * 3


def test_a_fact_of_the_kind_that_is_asked_for_needs_no_word_in_common(chat):
    for text in ("sou enfermeiro", "adoro funge"):
        chat.listen(RUI, Message(text, name="Rui"))
    for who, question in [(RUI, "qual é a minha profissão?"), (ANA, "qual é a profissão do Rui?")]:
        assert chat.process_message(who, question).text.split("\n- ")[1].endswith("“sou enfermeiro”")


def test_a_line_that_was_corrected_comes_with_its_correction(chat):
    chat.listen(RUI, "a reunião é na terça")
    chat.listen(RUI, "afinal a reunião passou para quinta")
    *_, first, later = chat.process_message(ANA, "quando é a reunião?").text.splitlines()
    assert "terça" in first
    assert later.startswith("  Depois: ")
    assert "quinta" in later


def test_a_question_that_leaves_the_topic_is_answered_by_its_own_words_or_not_at_all(chat):
    for text in ("Adotei um cão! O meu cão chama-se Bolacha", "Escondi o vestido na mala do carro"):
        chat.listen(RUI, Message(text, name="Rui"))
    chat.process_message(ANA, "Como se chama o cão do Rui?")
    assert chat.process_message(ANA, "onde esta o vestido").text.endswith("na mala do carro”")
    assert chat.process_message(ANA, "que remédio toma a avó?").text.endswith("nada na memória sobre isso.")


def test_a_question_that_was_asked_before_gets_the_answer_that_it_got(chat):
    chat.listen(ANA, "A que horas parte o autocarro?")
    chat.listen(RUI, "Às sete e meia")
    assert chat.process_message(ANA, "Quando parte o autocarro?").text.endswith("“Às sete e meia”")
