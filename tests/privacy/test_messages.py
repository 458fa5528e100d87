import asyncio

import pytest

from akira import Conversation, Message, Quote
from tests.support.privacy import fact_texts, holds, next_prompt, said_by

ANA = Conversation(user="ana")
ANA_IN_GROUP = Conversation(user="ana", group="familia")
RUI_IN_GROUP = Conversation(user="rui", group="familia")


def test_the_fact_follows_an_edit_then_goes_with_the_deletion(chat, parrot):
    chat.process_message(ANA, Message("moro em Luanda", id="m1", metadata={"body": "moro em Luanda"}))

    assert chat.edit_message(ANA, "m1", "moro no Lobito").facts == 1
    assert [text.lower() for text in fact_texts(chat, ANA)] == ["moro no lobito"]
    assert not holds(chat, "luand")
    assert chat.recall(ANA, "Lobito", kinds=["message"])[0].id == "m1"
    prompt = next_prompt(chat, parrot, ANA)
    assert "lobito" in prompt
    assert "luand" not in prompt

    assert chat.delete_message(ANA, "m1").messages == 1
    assert chat.facts(ANA) == []
    assert not holds(chat, "lobit")
    assert "lobit" not in next_prompt(chat, parrot, ANA)


@pytest.mark.parametrize("text", [None, "", "  ", "moro em Luanda"])
def test_an_edit_with_no_new_text_changes_nothing(chat, text):
    chat.process_message(ANA, Message("moro em Luanda", id="m1"))
    before = chat.history(ANA), chat.facts(ANA)
    assert not chat.edit_message(ANA, "m1", text)
    assert (chat.history(ANA), chat.facts(ANA)) == before


def test_a_redelivery_does_not_undo_an_edit(chat):
    chat.process_message(ANA, Message("moro em Luanda", id="m1"))
    chat.edit_message(ANA, "m1", "moro no Lobito")
    assert chat.process_message(ANA, Message("moro em Luanda", id="m1")).replayed
    assert not holds(chat, "luand")


def test_deleting_a_correction_makes_the_earlier_fact_current_again(chat):
    chat.process_message(ANA, "Moro em Luanda")
    chat.process_message(ANA, Message("mudei-me para o Huambo", id="m2"))
    chat.delete_message(ANA, "m2")
    assert fact_texts(chat, ANA) == ["Moro em Luanda"]


def test_a_message_whose_deletion_came_first_is_never_stored(chat):
    chat.listen(RUI_IN_GROUP, Message("a sério?", quote=Quote(message_id="m1", text="fui ao Zanzibar")))
    chat.delete_message(ANA_IN_GROUP, "m1")
    chat.process_message(ANA_IN_GROUP, Message("fui ao Zanzibar", id="m1"))
    chat.listen(ANA_IN_GROUP, Message("fui ao Zanzibar", id="m1"))
    assert said_by(chat, ANA_IN_GROUP) == ["a sério?"]
    assert not holds(chat, "zanzib")


def test_a_deleted_message_leaves_the_next_prompt_of_every_member(chat, parrot):
    chat.process_message(ANA_IN_GROUP, Message("escondi o presente no xilofone", id="m1"))
    chat.process_message(RUI_IN_GROUP, Message("boa ideia", quote=Quote(message_id="m1")))
    chat.listen(RUI_IN_GROUP, Message("haha", quote=Quote(text="presente no xilofone")))
    parrot.script = "Procura nos xilofones da sala."
    chat.process_message(RUI_IN_GROUP, "onde procuro?")
    assert "xilofon" in parrot.prompts[-1]
    parrot.script = None

    assert asyncio.run(chat.adelete_message(ANA_IN_GROUP, "m1")).threads == 2

    assert not holds(chat, "xilofon")
    assert "xilofon" not in next_prompt(chat, parrot, RUI_IN_GROUP)


def test_a_reply_from_memory_that_cited_the_message_loses_it(open_chat):
    chat = open_chat(model="none")
    chat.process_message(ANA, Message("escondi o presente no xilofone", id="m1"))
    for number in range(10):
        chat.process_message(ANA, f"conta até {number}")
    assert "xilofone" in chat.process_message(ANA, "onde escondi o presente?").text
    chat.delete_message(ANA, "m1")
    assert not holds(chat, "xilofon")


def test_replies_keep_words_that_came_from_elsewhere(chat, parrot):
    parrot.script = "A malária trata-se com artemisinina."
    chat.process_message(RUI_IN_GROUP, "fala da malária")
    chat.listen(ANA_IN_GROUP, Message("também tive malária", id="m1"))
    chat.process_message(RUI_IN_GROUP, "e o tratamento?")
    assert chat.delete_message(ANA_IN_GROUP, "m1").rewritten == 0


def test_a_reply_can_be_deleted_by_its_platform_id(chat, parrot):
    parrot.script = "Experimenta o xilofone."
    reply = chat.process_message(ANA, "que instrumento aprendo?")
    chat.mark_sent(ANA, reply.message_id, "wamid.1")
    assert chat.delete_message(ANA, "wamid.1").messages == 1
    assert not holds(chat, "xilofon")


def test_nobody_edits_or_deletes_the_message_of_another(chat):
    chat.process_message(ANA_IN_GROUP, Message("moro em Luanda", id="m1"))
    chat.process_message(RUI_IN_GROUP, "olá")
    assert not chat.edit_message(RUI_IN_GROUP, "m1", "moro na Lua")
    assert not chat.delete_message(RUI_IN_GROUP, "m1")
    assert said_by(chat, ANA_IN_GROUP, "ana") == ["moro em Luanda"]


def test_clearing_a_history_keeps_its_facts_and_the_other_members_exchanges(chat, parrot):
    chat.process_message(ANA_IN_GROUP, "Moro em Benguela")
    chat.process_message(ANA_IN_GROUP, "Fale sobre o xilofone")
    chat.process_message(RUI_IN_GROUP, "Fale sobre a marimba")

    assert chat.clear_session_history(ANA_IN_GROUP).messages == 4

    assert not holds(chat, "xilofon")
    assert chat.summary(ANA_IN_GROUP).topic is None
    assert fact_texts(chat, ANA_IN_GROUP) == ["Moro em Benguela"]
    assert ["marimba" in each.text for each in chat.history(RUI_IN_GROUP)] == [True, True]
    assert "xilofon" not in next_prompt(chat, parrot, ANA_IN_GROUP)
    assert chat.forget(ANA_IN_GROUP, matching="onde moro").facts == 1
    assert not holds(chat, "benguel")
