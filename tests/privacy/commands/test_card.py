"""The card's lines are listed, forgotten and exported like facts."""

from akira import Conversation
from tests.support.privacy import holds

ANA = Conversation(user="ana")
INSTRUCTION = "Responde sempre em tópicos e sem emojis"


def card_texts(chat):
    return [line.text for line in chat.card(ANA)]


def test_lines_are_listed_after_the_facts_and_go_by_number(chat):
    for text in (INSTRUCTION, "Sou alérgica a amendoim"):
        chat.listen(ANA, text)
    listing = chat.process_message(ANA, "o que sabes sobre mim?").text
    assert listing.count("amendoim") == 1  # a fact and a line that say the same are one item
    number, last = listing.splitlines()[-2].split(". ")
    assert last == INSTRUCTION
    exported = chat.export_user("ana", hub="default")["card"]
    assert [line["text"] for line in exported] == card_texts(chat) == [INSTRUCTION, "Sou alérgica a amendoim"]

    assert INSTRUCTION in chat.process_message(ANA, f"esquece {number}").text

    assert card_texts(chat) == ["Sou alérgica a amendoim"]
    assert not holds(chat, "emoji")


def test_a_line_that_the_operator_reworded_goes_by_its_new_words(chat):
    chat.listen(ANA, INSTRUCTION)
    chat.edit_card(ANA, chat.card(ANA)[0].id, "Prefere alíneas")
    chat.process_message(ANA, "o que sabes sobre mim?")
    assert chat.forget(ANA, matching="alíneas")
    assert card_texts(chat) == []
    assert not holds(chat, "alínea")


def test_forgetting_a_line_does_not_revive_the_one_that_it_replaced(chat):
    for text in (INSTRUCTION, f"{INSTRUCTION}, com cordialidade"):
        chat.listen(ANA, text)
    assert len(card_texts(chat)) == 1
    chat.process_message(ANA, "esquece o que eu disse sobre cordialidade")
    chat.process_message(ANA, "sim")
    assert card_texts(chat) == []
