import json
from datetime import UTC, datetime

import pytest

from akira import Conversation, InputError, Message, Quote

NOON = 1710504000


def sent(number, text, sender="Ana", sender_id="user11", **more):
    at = str(NOON + number)
    return {
        "id": number,
        "type": "message",
        "date_unixtime": at,
        "from": sender,
        "from_id": sender_id,
        "text": text,
    } | more


def telegram(*messages, **chat):
    return {"name": "Amigos", "type": "private_supergroup", "id": 7, "messages": messages} | chat


def test_telegram_messages_media_replies_and_notices(chat, file, room):
    export = telegram(
        {"id": 1, "type": "service", "action": "create_group", "text": ""},
        sent(2, ["vê ", {"type": "link", "text": "example.org"}, "!"]),
        sent(3, "a praia", "Rui", "user22", photo="(File not included.)", reply_to_message_id=2),
        sent(4, "", None, "user33", file="a.ogg", media_type="voice_message"),
        sent(5, "", poll={"question": "Praia?", "answers": [{"text": "sim"}, {"text": "não"}]}),
    )
    assert chat.import_chat(file(json.dumps(export, indent=1)), group="g").skipped == 1
    assert [(m.id, m.author, m.name, m.kind, m.text, m.parent_id) for m in room()] == [
        ("2", "11", "Ana", "text", "vê example.org!", None),
        ("3", "22", "Rui", "image", "a praia", "2"),
        ("4", "33", None, "audio", "", None),
        ("5", "11", "Ana", "poll", "Praia?\nsim\nnão", None),
    ]
    assert room()[0].sent_at == datetime(2024, 3, 15, 12, 0, 2, tzinfo=UTC)


def test_formatted_pieces_are_joined_as_they_read(read):
    pieces = ["in", {"type": "bold", "text": "crível:"}, {"type": "link", "text": "example.org"}]
    assert read(telegram(sent(1, pieces)))[0].text == "incrível: example.org"


def test_an_old_telegram_export_has_only_local_times(read):
    old = sent(1, "olá", date_unixtime=None, date="2020-03-15T13:00:00")
    assert read(telegram(old), timezone="Africa/Luanda")[0].sent_at.hour == 12


def test_a_whole_account_needs_the_chat_named_wherever_its_name_stands(read):
    chats = [telegram(sent(1, "um")), telegram(sent(1, "dois"), name="Obra", id=8)]
    account = json.dumps({"about": "...", "chats": {"about": "...", "list": chats}}, sort_keys=True)
    with pytest.raises(InputError, match=r"2 chats: pass one of 'Amigos', 'Obra' as chat \(--chat\)"):
        read(account)
    assert [message.text for message in read(account, chat="Obra")] == ["dois"]


def test_a_telegram_chat_with_a_bot_needs_no_option_and_leaves_the_bots_ids_free(chat, file):
    export = telegram(sent(1, "olá"), sent(2, "diz", "Akira", "user7"), type="bot_chat")
    chat.import_chat(file(export), user="ana")
    chat.listen(Conversation(user="ana"), Message("outra", id="1"))
    history = chat.history(Conversation(user="ana"))
    assert [(m.author, m.text) for m in history] == [("ana", "olá"), (None, "diz"), ("ana", "outra")]


def test_forwarded_text_gives_no_fact(chat, read):
    read(telegram(sent(1, "sou diabética", forwarded_from="Rosa"), sent(2, "moro em Luanda")))
    [fact] = chat.facts(Conversation(user="11", group="g"))
    assert "Luanda" in fact.text


def test_json_lines_records(read):
    first, second = read(
        {"id": 1, "user": 2449, "name": "Ana", "text": "olá", "sent_at": "2024-03-15T13:00:00+01:00", "other": 1},
        "",
        {"role": "assistant", "text": "diz", "sent_at": NOON + 5, "answers": "1", "kind": None},
    )
    assert (first.id, first.author, first.name, first.sent_at.timestamp()) == ("1", "2449", "Ana", NOON)
    assert (second.role, second.parent_id) == ("assistant", "1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"user": "a", "text": "x"}, "line 2: sent_at"),
        ({"user": "a", "text": "x", "sent_at": "03/04/2024"}, "line 2: sent_at"),
        ({"user": "a", "text": "x", "sent_at": 20240315}, "line 2: sent_at"),
        ({"text": "x", "sent_at": NOON}, "line 2: says nothing of its sender"),
        ({"user": "a", "sent_at": NOON}, "line 2: text"),
        ('{"user": "a", ', "line 2: not valid JSON"),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_stored(read, room, line, cause):
    with pytest.raises(InputError, match=cause):
        read({"user": "a", "text": "olá", "sent_at": NOON}, line)
    assert room() == []


def test_our_own_export_is_read_back_room_by_room(chat, file):
    private, group = Conversation(user="ana"), Conversation(user="ana", group="g")
    chat.listen(private, Message("moro em Luanda", id="p1", name="Ana"))
    chat.record_reply(private, "Que bom!", id="p2", reply_to="p1")
    chat.listen(private, Message("sim", id="p3", quote=Quote(message_id="p2")))
    chat.listen(group, Message("olá a todos", id="g1"))
    export = file(json.dumps(chat.export_user("ana", hub="default"), indent=2))

    assert chat.import_chat(export, user="ana").duplicates == 3
    chat.import_chat(export, user="ana", hub="copy")
    chat.import_chat(export, group="g", hub="copy")

    def lines(conversation):
        return [(m.id, m.role, m.author, m.name, m.text, m.sent_at) for m in chat.history(conversation)]

    for conversation in (private, group):
        assert lines(conversation.model_copy(update={"hub": "copy"})) == lines(conversation)
    assert "Luanda" in chat.facts(Conversation(user="ana", hub="copy"))[0].text


def test_an_exported_private_chat_reaches_a_group_only_if_named(chat, read):
    chat.listen(Conversation(user="ana"), "só entre nós")
    export = chat.export_user("ana", hub="default")
    with pytest.raises(InputError, match="only the room 'private'"):
        read(export)
    assert len(read(export, chat="private")) == 1


def test_an_export_of_a_later_version_is_refused(read):
    with pytest.raises(InputError, match="version"):
        read({"format": "akira-export", "version": 2, "messages": [{}]})


def test_telegram_rich_messages_to_do_lists_and_venues_keep_their_words(read):
    def plain(text):
        return {"type": "plain", "text": text}

    bold = {"type": "concat", "text": [plain("Saída do "), {"type": "bold", "text": plain("cais")}]}
    blocks = [
        {"type": "thinking", "text": plain("Hum.")},
        {"type": "paragraph", "text": bold},
        {"type": "list", "items": [{"task_state": "checked", "content": "text", "text": plain("gelo")}]},
        {"type": "table", "title": {"type": "empty"}, "rows": [{"cells": [{"text": plain("barco")}, {"text": bold}]}]},
        {"type": "photo", "photo": "photos/1.jpg", "caption": {"text": plain("A ilha"), "credit": {"type": "empty"}}},
    ]
    export = telegram(
        sent(1, "", rich_message={"blocks": blocks}),
        sent(2, "", todo_list={"title": "Levar", "answers": [{"text": "água", "id": 1}]}),
        sent(3, "", place_name="Tasca", address="Rua 12", location_information={"latitude": 1, "longitude": 2}),
    )
    assert [(each.text, each.kind) for each in read(export)] == [
        ("Saída do cais\n- [x] gelo\nbarco | Saída do cais\nA ilha", "text"),
        ("Levar\n- água", "text"),
        ("Tasca\nRua 12\nhttps://maps.google.com/?q=1,2", "location"),
    ]


def test_an_endless_reply_is_cut_off_and_survives_export_and_import(chat, model, file):
    model.answer = "palavra " * 40_000
    reply = chat.process_message(Conversation(user="ana"), "Conta uma história")
    chat.import_chat(file(chat.export_user("ana", hub="default")), user="ana", hub="other")
    assert (len(reply.text), reply.finish_reason) == (250_000, "length")
    assert chat.history(Conversation(user="ana", hub="other"))[-1].text == reply.text
