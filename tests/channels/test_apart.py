"""Bots, their chats and their bills stay apart, and a webhook opens nothing else."""

import logging

import pytest
from fastapi.testclient import TestClient

from akira import Conversation, create_app
from akira.checkup import check_all
from akira.privacy import whereabouts
from tests.channels.conftest import Live
from tests.channels.platforms import ANA, RUI, TelegramApi, on
from tests.support.service import new_key


def test_a_server_with_a_channel_serves_the_rest_only_to_a_key(chat, api):
    app = create_app(chat, channels=[api.channel()])
    client, where = TestClient(app, "http://127.0.0.1", client=("127.0.0.1", 1)), "/v1/history?user=ana"
    assert [client.get(path).status_code for path in (where, "/metrics", "/health")] == [401, 403, 200]
    assert client.get(where, headers={"x-api-key": new_key(chat, "default")}).status_code == 200


@on("evolution")
@pytest.mark.parametrize("shared", [False, True])
def test_two_numbers_share_a_memory_only_by_choice(open_bot, api, model, shared):
    bot = open_bot(shared_memory=shared)
    bot.say(api.message("Tomo sertralina", 1))
    api.instances.add("padaria")
    bot.say(api.message("Tem pão?", 2) | {"instance": "padaria", "sender": "244911111111@s.whatsapp.net"})
    assert ("sertralina" in model.prompt) == shared
    assert "Tomo sertralina" in bot.texts()
    found = whereabouts(bot.chat.engine.all_services(), ANA, is_group=False)
    assert {user for _, user in found} == {ANA} | (set() if shared else {f"244911111111:{ANA}"})


@on("evolution")
def test_a_number_keeps_its_memory_under_a_new_instance(bot, api, model):
    bot.say(api.message("Tomo sertralina", 1))
    api.instances.add("nova")
    bot.say(api.message("Tem genérico?", 2) | {"instance": "nova"})
    assert "sertralina" in model.prompt


@on("telegram")
def test_two_tokens_keep_their_own_chats_and_replies_across_a_restart(open_chat, api, clock, model):
    other = TelegramApi(api.now)
    other.token = other.settings["token"] = "77:other"
    other.me = {**other.me, "id": 77}
    with open_chat() as chat:
        Live(chat, api, clock, {}).post(api.message("Tomo sertralina", 1))
    second = Live(open_chat(), other, clock, {})
    second.say(other.message("Tem pão?", 1))
    assert (len(api.sent), len(other.sent), "sertralina" in model.prompt) == (0, 1, False)
    Live(open_chat(), api, clock, {}).settle()
    assert (len(api.sent), len(other.sent), "pão" in model.prompt) == (1, 1, False)
    other.close()


@on("telegram")
def test_direct_messages_to_a_channel_are_each_a_room(open_bot, api, model):
    bot = open_bot(allowed_chats=[api.group])
    for number, (user, text) in enumerate([(ANA, "Moro na rua das Acácias"), (RUI, "onde entregam?")], 1):
        topic = {"topic_id": number, "user": {"id": int(user)}}
        update = api.message(text, number, user=user, group=api.group, direct_messages_topic=topic)
        update["message"]["chat"]["is_direct_messages"] = True
        bot.say(update)
    assert "Acácias" not in model.prompt
    assert [each.fields["direct_messages_topic_id"] for each in api.sent] == [1, 2]


def test_past_the_hubs_daily_limit_strangers_are_remembered_and_the_operator_is_told(
    open_bot, api, model, clock, database, caplog
):
    clock.now = clock.now.now(clock.now.tzinfo).replace(hour=1)
    bot, users = open_bot(turns_per_day=2), [str(int(ANA) + 10 + number) for number in range(4)]
    for number, user in enumerate([*users, users[-1]], 1):
        bot.say(api.message("olá", number, user=user))
    assert (len(model.calls), ["Hoje já não" in text for text in api.texts]) == (2, [False, False, True, True])
    assert len(bot.chat.history(Conversation(user=users[-1]))) == 2
    assert sum(each.levelno == logging.ERROR and "2 turns" in each.getMessage() for each in caplog.records) == 1
    assert any("passed its 2 turns" in each.state for each in check_all(database=str(database), model="none"))
    clock.advance(days=1)
    bot.say(api.message("olá", 9))
    assert len(model.calls) == 3
