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


def test_a_follow_up_quotes_what_was_said_on_its_topic(chat):
    chat.listen(RUI, "My uncle got over throat cancer with radiotherapy")
    chat.process_message(ANA, "What is throat cancer?")
    assert "with radiotherapy”" in chat.process_message(ANA, "Is it treatable?").text
