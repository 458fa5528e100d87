"""Who is who, the bot's owner, and the limits on who is answered."""

import pytest

from akira import Conversation
from tests.channels.platforms import ANA, BOT, RUI, on
from tests.support.models import Gate

LID = "77000000000001@lid"


@on("evolution")
def test_a_lid_and_a_number_in_one_key_become_one_person(bot, api, model):
    bot.chat.listen(Conversation(user=ANA), "Moro em Benguela")
    bot.say(api.message("Tenho um gato", 1, user=LID))
    assert "Benguela" not in model.prompt
    bot.say(api.message("Olá", 2, user=LID, remoteJidAlt=f"{ANA}@s.whatsapp.net"))
    assert all(text in model.prompt for text in ("Benguela", "gato"))
    assert (bot.texts(LID), api.sent[-1].chat) == (bot.texts(ANA), LID)


@on("evolution")
def test_a_reply_that_waits_survives_the_link(bot, api):
    bot.chat.listen(Conversation(user=ANA), "Bom dia")
    bot.post(api.message("Olá", 1, user=LID))
    bot.say(api.message("Olá a todos", 2, user=LID, group=api.group, participantAlt=f"{ANA}@s.whatsapp.net"))
    assert (api.texts, bot.texts(ANA)[-1]) == (["Ok."], "Ok.")


@on("evolution")
def test_nothing_else_links(bot, api):
    bot.say(api.message("um", 1, remoteJidAlt=f"{RUI}@s.whatsapp.net"))
    bot.say(api.owner("dois", 2, user=LID, remoteJidAlt=f"{BOT}@s.whatsapp.net"))
    assert (bot.texts(RUI), bot.texts(BOT)) == ([], [])


@on("whatsapp")
def test_a_scoped_id_is_linked_to_its_number_and_answered_without_one(bot, api):
    bot.say(api.message("Olá", 1, scoped="AO.1234"))
    bot.say(api.message("Já tenho nome de utilizador", 2, scoped="AO.1234", user=None))
    assert [(each.fields.get("to"), each.fields.get("recipient")) for each in api.sent] == [
        (ANA, None),
        (None, "AO.1234"),
    ]
    assert len(bot.texts(ANA)) == 4


@on("whatsapp")
def test_each_message_of_a_batch_is_its_own_senders_and_a_bad_one_costs_no_other(bot, api):
    batch, other = api.message("um", 1, scoped="AO.1"), api.message("dois", 2, user=RUI, name="Rui", scoped="AO.2")
    value, others = (each["entry"][0]["changes"][0]["value"] for each in (batch, other))
    value["contacts"] = others["contacts"] + value["contacts"]
    value["messages"] += [{"type": "text"}, *others["messages"]]
    batch["entry"] += api.message("três", 3, user=RUI, name="Rui")["entry"]
    bot.say(batch)
    assert (bot.history()[0].name, bot.texts(RUI)) == ("Ana", ["dois", "três", "Ok."])


@on("evolution", "whatsapp")
def test_numbers_that_differ_by_the_ninth_digit_are_suggested_once_and_not_linked(bot, api, caplog):
    short, long = "553188887777", "5531988887777"
    bot.say(api.message("um", 1, user=short), api.message("dois", 2, user=long), api.message("três", 3, user=short))
    assert caplog.text.count(f"link_user('{short}', '{long}', hub='default')") == 1
    assert bot.texts(long) == ["dois", "Ok."]


@on("evolution")
@pytest.mark.parametrize("in_group", [False, True])
def test_an_edit_whose_key_is_as_its_author_saw_it_finds_the_message(bot, api, in_group):
    group = api.group if in_group else None
    bot.say(api.message("às 9", 1, group=group))
    edit = api.edit("às 10", 1)
    edit["data"]["key"] = {"id": "1", "fromMe": True, "remoteJid": group or api.lid}
    bot.say(edit)
    assert bot.texts(group=group)[0] == "às 10"


@on("evolution")
def test_wrapped_text_and_its_quote_are_read(bot, api):
    inner = {"text": "qual?", "contextInfo": {"stanzaId": "old", "quotedMessage": {"conversation": "Há duas cores"}}}
    bot.say(api.message("", 1, content={"ephemeralMessage": {"message": {"extendedTextMessage": inner}}}))
    assert (bot.texts()[0], "Há duas cores" in bot.chat.engine.settings.model.prompt) == ("qual?", True)


@on("evolution", "whatsapp")
def test_what_the_owner_types_is_a_reply_and_pauses_the_bot_in_that_chat(open_bot, api, model):
    bot, typed = open_bot(pause_seconds=600), api.owner("Temos, sim. Sou o Zé.", 2)
    bot.say(api.message("tem em azul?", 1), typed, typed)
    bot.say(api.message("obrigada", 3), api.message("Olá", 4, user=RUI))
    assert [each.chat for each in api.sent] == [RUI]
    assert [each.role for each in bot.history()] == ["user", "assistant", "user"]
    bot.settle(600)
    bot.say(api.message("e em verde?", 5))
    assert (api.sent[-1].chat, "Sou o Zé" in model.prompt) == (ANA, True)


@on("evolution", "whatsapp")
def test_the_owner_may_take_over_while_the_model_writes(bot, api, model):
    model.answer = gate = Gate()
    bot.post(api.message("tem em azul?", 1))
    bot.clock.advance(seconds=3)
    assert gate.reached.wait(60)
    bot.post(api.owner("Temos.", 2))
    gate.release.set()
    bot.settle()
    assert (api.sent, bot.texts()) == ([], ["tem em azul?", "Temos."])


@on("evolution")
@pytest.mark.parametrize("answer", ["**Sim**, temos.", RuntimeError("down")])
def test_the_echo_of_the_bots_own_message_is_not_the_owner(bot, api, model, answer):
    model.script = [answer]
    api.before_send = lambda: bot.post(api.owner("*Sim*, temos.", 9000)) if isinstance(answer, str) else None
    bot.say(api.message("tem em azul?", 1))
    api.before_send = lambda: None
    bot.say(api.owner(api.texts[0], 9000), api.message("e em verde?", 2))
    assert (len(api.sent), len(bot.texts())) == (2, 4 if isinstance(answer, str) else 3)


def test_a_chat_off_the_allow_list_is_neither_stored_nor_answered(open_bot, api, caplog):
    bot = open_bot(allowed_chats=f"+{ANA}, {api.group}")
    bot.say(api.message("um", 1), api.message("dois", 2, user=RUI), api.edit("três", 2, user=RUI))
    bot.say(api.message("quatro", 4, user=RUI, group=api.group, mention=True))
    assert ([each.chat for each in api.sent], bot.texts(RUI)) == ([ANA, api.group], [])
    assert caplog.text.count(RUI) == 1


def test_past_the_limit_of_turns_a_person_gets_one_notice_and_then_silence(open_bot, api, model):
    bot = open_bot(turns_per_hour=2)
    for number in range(1, 6):
        bot.say(api.message("Obrigado pela sua mensagem", number))
    assert (api.texts[:2], len(api.sent), len(model.calls)) == (["Ok.", "Ok."], 3, 2)
    assert ("hora" in api.texts[2], len(bot.texts())) == (True, 7)
    bot.say(api.message("Olá", 6, user=RUI))
    bot.settle(3600)
    bot.say(api.message("E agora?", 7))
    assert api.texts[3:] == ["Ok.", "Ok."]
