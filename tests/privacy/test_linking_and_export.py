import json

import pytest

from akira import Conversation, Message, Quote
from tests.support.privacy import fact_texts, holds, next_prompt, said_by

PHONE, LID = Conversation(user="244923000111"), Conversation(user="8811223344@lid")
PHONE_IN_GROUP, LID_IN_GROUP = (Conversation(user=each.user, group="familia") for each in (PHONE, LID))
RUI_IN_GROUP = Conversation(user="rui", group="familia")


def link(chat):
    chat.link_user(LID.user, PHONE.user, hub="default")


def test_a_new_alias_leads_to_the_same_memory(chat):
    chat.process_message(PHONE, "Moro em Benguela")
    assert chat.facts(LID) == []
    link(chat)
    link(chat)
    chat.process_message(LID, "Gosto de xadrez")
    assert fact_texts(chat, LID) == fact_texts(chat, PHONE) == ["Moro em Benguela", "Gosto de xadrez"]


def test_two_private_chats_become_one_in_the_order_sent(chat, parrot, clock):
    for who, text in [(LID, "Moro em Malanje"), (PHONE, "Moro em Benguela"), (LID, "comprei um xilofone")]:
        chat.process_message(who, text)
        clock.advance(minutes=1)
    chat.remember(LID, "Usa insulina")
    link(chat)
    for who in (PHONE, LID):
        assert said_by(chat, who)[:3] == ["Moro em Malanje", "Moro em Benguela", "comprei um xilofone"]
        assert {"Moro em Benguela", "Usa insulina"} <= set(fact_texts(chat, who))
        assert fact_texts(chat, who, "superseded") == ["Moro em Malanje"]
        assert "comprei um xilofone" in [item.text for item in chat.recall(who, "xilofone")]
        assert "xilofone" in next_prompt(chat, parrot, who)


def test_an_id_used_in_both_chats_loses_no_message_and_doubles_none(chat):
    for who, second in [(PHONE, "comprei um xilofone"), (LID, "vendi a marimba")]:
        chat.process_message(who, Message("bom dia", id="1"))
        chat.process_message(who, Message(second, id="2"))
    link(chat)
    assert sorted(said_by(chat, PHONE)) == ["bom dia", "comprei um xilofone", "vendi a marimba"]


def test_what_was_removed_under_one_id_stays_out_under_the_other(chat):
    chat.process_message(LID, Message("Moro em Malanje", id="m1"))
    chat.delete_message(LID, "m1")
    link(chat)
    chat.process_message(PHONE, Message("Moro em Malanje", id="m1"))
    assert not holds(chat, "malanj")


@pytest.mark.parametrize("group_memory", ["shared", "per_member"])
def test_memory_and_erasure_cover_both_ids_in_a_group(open_chat, parrot, group_memory):
    chat = open_chat(model=parrot, group_memory=group_memory)
    chat.process_message(LID_IN_GROUP, "Toco xilofone e moro em Malanje")
    chat.process_message(PHONE_IN_GROUP, "Gosto de xadrez")
    chat.process_message(RUI_IN_GROUP, "Gosto de marimba")
    link(chat)
    assert "malanje" in " ".join(fact_texts(chat, PHONE_IN_GROUP)).lower()
    assert chat.recall(PHONE_IN_GROUP, "xilofone", kinds=["message"])
    chat.end_session(PHONE_IN_GROUP)
    assert "xilofone" in str(chat.episodes(PHONE_IN_GROUP))

    chat.erase_user(LID.user, hub="default")
    assert [trace for trace in (PHONE.user, "8811223344", "malanj", "xadrez", "xilofon") if holds(chat, trace)] == []
    assert said_by(chat, RUI_IN_GROUP) == ["Gosto de marimba"]


def test_an_export_holds_all_of_one_person_and_nothing_of_another(chat, parrot):
    chat.process_message(PHONE, Message("Moro em Benguela", name="Nzinga"))
    chat.process_message(RUI_IN_GROUP, Message("Gosto de marimba", id="r1", name="Ruizinho"))
    parrot.script = "O Ruizinho gosta de marimba."
    quote = Quote(message_id="r1", author_name="Ruizinho")
    chat.process_message(LID_IN_GROUP, Message("Gosto de xadrez", quote=quote, metadata={"quoted": "marimba"}))
    chat.process_message(Conversation(user=PHONE.user, hub="loja"), "Moro no Lubango")
    link(chat)

    export = chat.export_user(PHONE.user, hub="default")

    assert (export["format"], export["version"], export["aliases"]) == ("akira-export", 1, [LID.user])
    assert [(each["group"], each["role"]) for each in export["messages"]] == [
        (None, "user"),
        (None, "assistant"),
        ("familia", "user"),
    ]
    assert [each["text"] for each in export["facts"]] == ["Moro em Benguela", "Gosto de xadrez"]
    assert [word for word in ("marimba", "Ruizinho", "Lubango") if word in json.dumps(export)] == []


def test_an_export_can_be_imported_into_another_hub(chat, tmp_path):
    chat.process_message(PHONE, "Moro em Benguela")
    file = tmp_path / "export.json"
    file.write_text(json.dumps(chat.export_user(PHONE.user, hub="default")))
    chat.import_chat(file, user=PHONE.user, hub="novo")
    moved = Conversation(user=PHONE.user, hub="novo")
    assert [each.text for each in chat.history(moved)] == [each.text for each in chat.history(PHONE)]
    assert fact_texts(chat, moved) == ["Moro em Benguela"]


def test_the_export_of_a_stranger_is_empty(chat):
    export = chat.export_user("ninguém", hub="default")
    assert export["messages"] == export["facts"] == export["conversations"] == []
