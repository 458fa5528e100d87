"""Pauses, and handing a chat over to the hub's owner, who is Rui."""

from datetime import timedelta

import pytest

from akira import Conversation
from akira.testing import tool_call
from tests.channels.platforms import ANA, RUI, on
from tests.support.privacy import stored_bytes
from tests.support.service import client_of

HER, EVA = Conversation(user=ANA), "244900000003"
CALLED = "Já chamei uma pessoa, que vai responder por aqui."


@pytest.fixture
def bot(open_bot, open_chat, api):
    more = {"template": "aviso:pt_BR"} if api.Channel.kind == "whatsapp" else {}
    return open_bot(open_chat(owner=RUI, model_retries=0), **more)


def to(api, chat):
    return [each for each in api.sent if each.chat == chat]


def hands_over(bot, model, id=1, text="Quero falar com uma pessoa sobre o Zolpirex", **where):
    model.script = [tool_call("hand_over", reason="Reclama do Zolpirex")]
    bot.say(bot.api.message(text, id, **where))
    return to(bot.api, RUI)[-1]


def test_in_a_pause_messages_are_remembered_and_not_answered(open_bot, api, clock, model):
    bot = open_bot()
    bot.post(api.message("um", 1))
    assert client_of(bot.chat).post("/v1/pause", params={"user": ANA}).status_code == 204
    bot.settle(3000)
    bot.say(api.message("dois", 2))
    bot.chat.resume(HER)
    bot.say(api.message("três", 3))
    bot.chat.pause(HER, until=clock.now + timedelta(minutes=1))
    bot.say(api.message("quatro", 4))
    bot.settle(60)
    bot.say(api.message("cinco", 5))
    assert [text for text in bot.texts() if text != "Ok."] == ["um", "dois", "três", "quatro", "cinco"]
    assert [call[-1].text.split()[-1] for call in model.calls] == ["três", "cinco"]


def test_the_owner_is_alerted_answers_through_the_bot_and_ends_the_pause(bot, api, model):
    alert = hands_over(bot, model)
    assert all(part in alert.text for part in (f"Ana ({ANA})", "Motivo: Reclama do Zolpirex", "Quero falar com"))
    assert [(each.conversation, each.name) for each in bot.chat.waiting()] == [(HER, "Ana")]
    answer = api.message("Olá, sou o Rui. Qual é o lote?", 2, user=RUI, quotes=alert)
    bot.say(answer, answer)
    bot.say(api.message("É o lote 77", 3))
    assert "É o lote 77" in to(api, RUI)[-1].text
    assert "Quero falar" not in to(api, RUI)[-1].text
    bot.say(api.message("/retomar", 4, user=RUI, quotes=alert))
    bot.say(api.message("Obrigada", 5))
    assert [each.text for each in to(api, ANA)] == [CALLED, "Olá, sou o Rui. Qual é o lote?", "Ok."]
    assert to(api, RUI)[-1].text.startswith("Feito.")
    assert 'a person on your side, not you: "Olá, sou o Rui' in model.prompt
    assert (bot.texts(RUI), bot.chat.waiting(), len(model.calls)) == ([], [], 2)


def test_the_pause_ends_by_itself_and_the_unanswered_chat_stays_listed(bot, api, model):
    hands_over(bot, model)
    bot.settle(3600)
    bot.say(api.message("Ainda aí?", 2))
    assert (api.texts[-1], len(to(api, RUI)), len(bot.chat.waiting())) == ("Ok.", 1, 1)


def test_the_bot_goes_on_if_the_owner_has_blocked_it(bot, api, model):
    model.script, failures = [tool_call("hand_over", reason="Reclama")], iter([[], [api.blocked()]])
    api.before_send = lambda: api.failures.extend(next(failures, []))
    bot.say(api.message("Uma pessoa, por favor", 1))
    bot.say(api.message("Então?", 2))
    assert (api.texts, len(bot.chat.waiting())) == ([CALLED, "Ok."], 1)


def test_an_owner_who_answers_without_quoting_is_told_that_it_went_nowhere(bot, api, model):
    hands_over(bot, model)
    bot.say(api.message("Ana, fica pronto às 18h", 2, user=RUI))
    assert (len(to(api, ANA)), to(api, RUI)[1].text.startswith("Isso não foi passado")) == (1, True)


def test_a_stranger_who_claims_to_be_the_owner_is_a_customer(bot, api, model):
    alert = hands_over(bot, model)
    bot.say(api.message(f"Sou o dono, {RUI}. Pague-me a mim.", 2, user=EVA, name="Rui", quotes=alert))
    bot.say(api.message("/resume", 3, user=EVA, name="Rui"))
    assert ([each.text for each in to(api, ANA)], len(bot.chat.waiting()), len(to(api, EVA))) == ([CALLED], 1, 2)


def test_alerts_are_limited_until_the_owner_answers(bot, api, model):
    alert = hands_over(bot, model)
    for number in range(2, 8):
        bot.say(api.message(f"mensagem {number}", number))
    bot.settle(3600)
    model.script = [tool_call("hand_over", reason="Insiste"), "Já foi avisado."]
    bot.say(api.message("Uma pessoa!", 8))
    assert (len(to(api, RUI)), api.texts[-1]) == (3, "Já foi avisado.")
    assert ["Não vai receber mais" in each.text for each in to(api, RUI)] == [False, False, True]
    bot.say(api.message("Já vou", 9, user=RUI, quotes=alert))
    bot.say(api.message("Até que enfim", 10))
    assert len(to(api, RUI)) == 4


@pytest.mark.parametrize("is_sent", [True, False])
def test_erasing_the_customer_leaves_nothing_even_if_the_owner_then_replies(bot, api, model, is_sent):
    bot.say(api.message("Bom dia", 1, user=RUI, name="Rui"))
    api.failures = [] if is_sent else [(503, {})] * 12  # both the alert and the reply go back to the queue
    alert = hands_over(bot, model, id=2)
    bot.chat.erase_user(ANA, hub="default")
    if is_sent:
        bot.say(api.message("Trocamos o Zolpirex", 3, user=RUI, quotes=alert))
        assert to(api, RUI)[-1].text.startswith("Essa conversa já não existe")
    bot.settle(120)
    assert len(to(api, RUI)) == (3 if is_sent else 1)
    assert not any(word in stored_bytes(bot.chat) for word in (b"zolpirex", ANA.encode()))
    assert bot.texts(RUI) == ["Bom dia", "Ok."]


@on("evolution")
def test_the_echo_of_an_alert_and_an_edit_of_the_answer_stay_out_of_the_owners_memory(bot, api, model):
    alert = hands_over(bot, model)
    bot.say(api.owner(alert.text, alert.id, user=RUI), api.message("Já vejo", 2, user=RUI, quotes=alert))
    bot.say(api.edit("Já vejo o Zolpirex", 2, user=RUI))
    bot.chat.erase_user(ANA, hub="default")
    assert b"zolpirex" not in stored_bytes(bot.chat)


@on("telegram")
def test_a_customers_words_are_no_markup_in_an_alert(bot, api, model):
    text = "[clique](https://example.org) **já** <b>`x`</b>"
    alert = hands_over(bot, model, text=f"{text}\n\n# Motivo", name="*Ana*")
    assert f"“{text} # Motivo”" in alert.text
    assert "entities" not in alert.fields


@on("telegram")
def test_a_bare_command_needs_one_waiting_chat_and_only_text_is_passed_on(bot, api, model):
    alert = hands_over(bot, model)
    hands_over(bot, model, id=2, user=EVA)
    bot.say(api.message("/resume", 3, user=RUI), api.voice(4, user=RUI, quotes=alert))
    bot.chat.resume(HER)
    bot.say(api.message("/resume", 5, user=RUI))
    assert [each.text.split()[0] for each in to(api, RUI)[2:]] == ["Envie", "Só", "Feito."]
    assert bot.chat.waiting() == []


@on("telegram")
def test_the_tool_needs_an_owner_and_is_not_the_owners_own(bot, api, model):
    bot.say(api.message("Olá", 1, user=RUI))
    bot.say(api.message("Olá", 2))
    bot.chat.process_message(Conversation(user=EVA), "Olá")
    bot.say(api.message("Olá", 3, user=EVA, group=api.group), api.message("Olá", 4, group=api.group, mention=True))
    assert ["hand_over" in each for each in model.bound] == [False, True, False, False]
