"""Who is answered in a group, and how."""

import json

import pytest

from akira import Conversation
from tests.channels.platforms import ANA, RUI, on


def test_all_is_remembered_and_only_what_addresses_the_bot_is_answered_with_a_quote(bot, api):
    def said(text, id, **more):
        return api.message(text, id, group=api.group, **more)

    bot.say(said("O jantar é no sábado", 1, user=RUI, name="Rui"), said("os akiras são cães", 2))
    bot.say(said("a que horas?", 3, quotes=(1, "O jantar é no sábado")))
    assert api.sent == []
    bot.say(said("quando é o jantar?", 4, mention=True))
    bot.say(said("e onde é, ÁKIRA?", 5))
    bot.say(said("obrigado", 6, user=RUI, name="Rui", quotes=api.sent[0]))
    assert [(each.chat, each.quotes) for each in api.sent] == [(api.group, id) for id in "456"]
    assert [each.role for each in bot.history(group=api.group)].count("user") == 6
    assert bot.texts() == []


def test_each_members_burst_is_answered_apart(bot, api):
    ana, rui = {"group": api.group}, {"group": api.group, "user": RUI, "name": "Rui"}
    bot.say(
        api.message("oi", 1, mention=True, **ana),
        api.message("olá", 2, mention=True, **rui),
        api.message("tem em azul?", 3, **ana),
    )
    bot.say(api.message("até logo, pessoal", 4, **ana))
    assert sorted(each.quotes for each in api.sent) == ["2", "3"]


@on("evolution", "whatsapp")
def test_a_numeric_mention_becomes_the_name_used_in_that_group(bot, api):
    bot.post(api.message("oi", 1, user=RUI, name="Só em privado"))
    bot.post(api.message("vens?", 2, group=api.group, mention=RUI))
    bot.post(api.message("olá", 3, group=api.group, user=RUI, name="Rui"))
    bot.post(
        api.message("vens?", 4, group=api.group, mention=RUI), api.message("e tu?", 5, group=api.group, mention=True)
    )
    assert bot.texts(group=api.group) == [f"@{RUI} vens?", "olá", "@Rui vens?", "@Akira e tu?"]


@on("telegram")
@pytest.mark.parametrize("news_comes_late", [False, True])
def test_memory_settings_and_permission_follow_a_group_to_its_new_id(open_bot, api, model, news_comes_late):
    bot, old, new = open_bot(allowed_chats=["-555", *[api.group] * news_comes_late]), "-555", api.group
    bot.chat.configure(hub="default", group=old, persona="You are the family's butler.")
    bot.say(api.message("O jantar é no quintal", 1, group=old))
    moved = [api.message("", 2, group=old, migrate_to_chat_id=int(new))]
    moved.append(api.message("", 1, group=new, migrate_from_chat_id=int(old)))
    asked = api.message("onde é o jantar?", 1, group=new, mention=True)  # the new group counts from 1 again
    bot.say(*([asked, *moved] if news_comes_late else [*moved, asked]))
    bot.say(asked)
    assert [each.chat for each in api.sent] == [new]
    assert all(text in model.prompt for text in ("quintal", "butler"))
    assert len(bot.texts(group=new)) == 3
    assert [each.conversation.group for each in bot.chat.conversations(hub="default")] == [new]


@on("telegram")
def test_a_reply_follows_a_group_that_moved_while_it_waited(bot, api):
    api.failures = [(400, {"ok": False, "parameters": {"migrate_to_chat_id": int(api.group)}})]
    bot.say(api.message("olá", 1, group="-555", mention=True))
    assert [each.chat for each in api.sent] == [api.group]


@on("telegram")
def test_a_forum_topic_is_answered_in_place_and_its_opener_is_no_quote(bot, api):
    opener = {"message_id": 7, "from": api.me, "forum_topic_created": {"name": "Jogos"}}
    topic = {"group": api.group, "is_topic_message": True, "message_thread_id": 7, "reply_to_message": opener}
    bot.say(api.message("alguém joga hoje?", 8, **topic))
    bot.say(api.message("😀 olá @Akira_Bot", 9, **topic))
    assert [(each.quotes, each.fields["message_thread_id"]) for each in api.sent] == [("9", 7)]


@on("telegram")
def test_another_bot_is_heard_and_not_answered(bot, api):
    other = {"from": {"id": 5, "is_bot": True, "first_name": "Outro"}}
    bot.say(api.message("olá", 1, group=api.group, mention=True, **other))
    bot.say(api.message("/start@akira_bot_two", 2, group=api.group))
    assert (len(bot.texts(group=api.group)), api.sent) == (2, [])


@on("telegram")
def test_imported_history_joins_live_talk(bot, api, tmp_path):
    line = {"type": "message", "date_unixtime": str(int(api.now()) - 9000)}
    lines = [
        {**line, "id": 1, "from": "Ana", "from_id": f"user{ANA}", "text": "Moro em Benguela"},
        {**line, "id": 2, "from": "Avisos", "from_id": "channel777", "text": "Reunião amanhã"},
    ]
    (tmp_path / "result.json").write_text(json.dumps({"type": "private_supergroup", "id": 1234567, "messages": lines}))
    bot.chat.import_chat(tmp_path / "result.json", group=api.group)
    as_channel = {"sender_chat": {"id": -100777, "title": "Avisos"}, "from": {"id": 136817688, "is_bot": True}}
    bot.say(
        api.message("ainda lá moro", 3, group=api.group, quotes=(1, "Moro em Benguela")),
        api.message("É às dez", 4, group=api.group, **as_channel),
    )
    assert {each.conversation.user for each in bot.chat.conversations(hub="default")} == {ANA, "channel777"}
    assert bot.history(group=api.group)[2].parent_id == "1"
    assert bot.chat.facts(Conversation(user=ANA, group=api.group))
