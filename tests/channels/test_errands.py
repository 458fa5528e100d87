"""The messages that the bot starts. The clock begins on Friday 2026-03-06 at 14:30 UTC."""

import json
import threading
import time
from datetime import UTC, date, datetime, timedelta

import httpx
import pytest
from langchain_core.messages import AIMessage
from typer.testing import CliRunner

from akira import ChatManager, Conversation, InputError
from akira.cli import app
from akira.storage import chats
from akira.storage import usage as stored_usage
from akira.testing import FakeModel, tool_call
from tests.channels.platforms import ANA, RUI, on
from tests.support.privacy import stored_bytes
from tests.support.service import akira_serve, client_of, served_by, until

HER = Conversation(user=ANA)
HOUR = 3600


@pytest.fixture
def bot(open_bot, api):
    """On the Cloud API it has a template, and so can write at any time."""
    return open_bot(**({"template": "aviso:pt_BR"} if api.Channel.kind == "whatsapp" else {}))


def asks(bot, model, text, id, where=None, /, **arguments):
    model.script = [tool_call("reminders", **{"action": "set", **arguments}), "Combinado."]
    bot.say(bot.api.message(text, id, **where or {}))
    return model.calls[-1][-1].text


def failures(bot):
    with bot.chat.engine.main.db.read() as tx:
        return [each.reason for each in chats.failures(tx, "default")]


def test_send_arrives_and_is_remembered_as_a_reply(bot, api, model):
    bot.say(api.message("Olá", 1))
    sent = bot.chat.send(HER, "O seu bolo está pronto.")
    bot.settle()
    bot.say(api.message("Qual?", 2, quotes=api.sent[-1]))
    assert api.texts[1] == "O seu bolo está pronto."
    assert (bot.history()[2].id, bot.history()[2].role) == (sent, "assistant")
    assert "your own earlier message" in model.prompt


def test_without_a_channel_it_is_an_error_and_the_model_is_told(chat, model, clock):
    chat.process_message(HER, "me lembra amanhã às 9 de pagar")
    for call in (lambda: chat.send(HER, "Olá"), lambda: chat.remind(HER, "pagar", at=clock.now + timedelta(1))):
        with pytest.raises(InputError, match="has not spoken on any channel"):
            call()
    assert "you cannot remind anyone" in model.prompt
    assert "reminders" not in model.bound[-1]
    assert len(chat.history(HER)) == 2


def test_a_reminder_states_its_time_and_comes_on_time_with_no_model(bot, api, model):
    bot.chat.configure(hub="default", timezone="Africa/Luanda")
    asks(bot, model, "Me lembra amanhã às 9 de pagar a luz", 1, text="pagar a luz", day="tomorrow", time="9:00")
    assert api.texts == ["Combinado.\n\n⏰ sábado, 7 de março de 2026, às 09:00: pagar a luz"]
    assert "you cannot remind" not in model.prompt
    assert bot.chat.card(HER) == []
    calls = len(model.calls)
    bot.settle(17 * HOUR + 29 * 60)
    assert len(api.sent) == 1
    bot.settle(60)
    bot.settle(48 * HOUR)
    assert api.texts[1:] == bot.texts()[2:] == ["⏰ Lembrete: pagar a luz"]
    assert (len(model.calls), bot.chat.reminders(HER)) == (calls, [])


def test_after_downtime_all_that_were_missed_come_in_one_message_that_says_so(bot, open_bot, api, clock):
    bot.say(api.message("Olá, tudo bem com você?", 1))
    bot.chat.remind(HER, "tomar o xarope", at=datetime(2026, 3, 6, 20, tzinfo=UTC), repeat="daily")
    bot.chat.remind(HER, "ligar à mãe", at=datetime(2026, 3, 7, 9, tzinfo=UTC))
    bot.chat.shutdown()
    clock.advance(days=5)
    again = open_bot(**({"template": "aviso:pt_BR"} if api.Channel.kind == "whatsapp" else {}))
    again.settle()
    [late] = api.texts[1:]
    assert (late.count("xarope"), late.count("ligar à mãe"), late.count("Com atraso")) == (1, 1, 2)
    assert [f"{each.at:%d %H}" for each in again.chat.reminders(HER)] == ["11 20"]


def test_a_daily_reminder_keeps_its_hour_when_the_clocks_change(bot, api, model, clock):
    bot.chat.configure(hub="default", timezone="Europe/Lisbon")
    clock.now = datetime(2026, 3, 27, 12, tzinfo=UTC)
    asks(bot, model, "Lembra-me todos os dias às 9 de regar", 1, text="regar", time="09:00", repeat="daily")
    counts = []
    for day, hour, minute in ((28, 8, 59), (28, 9, 0), (29, 7, 59), (29, 8, 0)):
        clock.now = datetime(2026, 3, day, hour, minute, tzinfo=UTC)
        bot.settle()
        counts.append(len(api.sent) - 1)
    assert counts == [0, 1, 1, 2]
    asks(bot, model, "Já reguei. Passa a ser às 11", 2, action="change", id=bot.chat.reminders(HER)[0].id, time="11:00")
    assert [f"{each.at:%d %H}" for each in bot.chat.reminders(HER)] == ["30 11"]


def test_two_workers_send_each_once(open_bot, api, clock):
    one, other = open_bot(), open_bot()
    users = [str(244900001000 + number) for number in range(6)]
    one.say(*(api.message("Olá", number, user=user) for number, user in enumerate(users)))
    for user in users:
        other.chat.remind(Conversation(user=user), "pagar", at=clock.now + timedelta(hours=1))
    api.before_send = lambda: time.sleep(0.15)
    one.settle(HOUR)
    other.settle()
    assert sorted(each.chat for each in api.sent if "pagar" in each.text) == users


def test_a_blocked_bot_tells_the_operator_and_remembers_nothing_as_said(bot, api, clock):
    bot.say(api.message("Olá", 1))
    bot.chat.remind(HER, "pagar", at=clock.now + timedelta(hours=1))
    api.failures = [api.blocked(), api.blocked()]
    bot.settle(HOUR)
    bot.chat.send(HER, "Está pronto")
    bot.settle(HOUR)
    assert (len(api.tries), len(failures(bot)), bot.texts(), bot.chat.reminders(HER)) == (3, 2, ["Olá", "Ok."], [])


def test_a_reminder_outlasts_a_platforms_outage_and_says_that_it_is_late(bot, api, clock):
    bot.say(api.message("Olá", 1))
    bot.chat.remind(HER, "pagar", at=clock.now + timedelta(hours=1))
    api.failures = [(503, {})] * 7
    bot.settle(HOUR)
    for _ in range(3):
        bot.settle(HOUR)
    [late] = api.texts[1:]
    assert "Com atraso" in late


@on("whatsapp")
def test_without_a_template_nothing_is_promised_or_tried_past_the_24_hours(open_bot, api, model, clock):
    bot = open_bot()
    told = asks(bot, model, "Lembra-me domingo às 9", 1, text="pagar", day="sunday", time="09:00")
    assert "only within 24 hours" in told
    assert api.texts == ["Combinado."]
    bot.chat.remind(HER, "ligar", at=clock.now + timedelta(hours=23))
    bot.settle(25 * HOUR)
    with pytest.raises(InputError, match="AKIRA_WHATSAPP_TEMPLATE"):
        bot.chat.send(HER, "Está pronto")
    assert (len(api.tries), ["names none" in each for each in failures(bot)]) == (1, [True])


@on("whatsapp")
@pytest.mark.parametrize("name", ["aviso:pt_BR", "aviso:en"])
def test_past_the_24_hours_the_template_carries_it(open_bot, api, name):
    bot = open_bot(template=name)
    bot.say(api.message("Olá", 1))
    bot.settle(25 * HOUR)
    bot.chat.send(HER, "Está **pronto**.\n\nVenha buscar.")
    bot.settle()
    if name == "aviso:en":
        assert (["code 132001" in each for each in failures(bot)], len(bot.texts())) == ([True], 2)
    else:
        assert (api.sent[-1].fields["type"], api.texts[-1]) == ("template", "Está pronto. Venha buscar.")


@pytest.mark.parametrize("is_queued", [False, True])
@pytest.mark.parametrize("removal", ["message", "person"])
def test_an_erasure_stops_one_that_waits(bot, api, model, removal, is_queued):
    asks(bot, model, "Lembra-me de comprar o Zolpirex", 1, text="comprar o Zolpirex", in_minutes=30)
    if is_queued:
        api.failures = [(503, {})] * 6
        bot.settle(1800)
    if removal == "person":
        bot.chat.erase_user(ANA, hub="default")
    else:
        bot.chat.delete_message(HER, bot.history()[0].id)
    bot.settle(HOUR)
    assert (len(api.sent), bot.chat.reminders(HER)) == (1, [])
    assert b"zolpirex" not in stored_bytes(bot.chat)


@on("telegram")
def test_it_goes_with_an_earlier_message_that_gave_its_words_and_follows_an_edit(bot, api, model):
    bot.say(api.message("Tenho de comprar o Zolpirex", 1))
    asks(bot, model, "Lembra-me disso logo", 2, text="comprar o Zolpirex", in_minutes=30)
    asks(bot, model, "E de ligar ao Quintanilha", 3, text="ligar ao Quintanilha", in_minutes=40)
    bot.chat.delete_message(HER, bot.history()[0].id)
    bot.say(api.edit("E de ligar ao banco", 3))
    [left] = bot.chat.reminders(HER)
    assert left.text == "ligar ao banco"
    assert not any(word in stored_bytes(bot.chat) for word in (b"zolpirex", b"quintanilha"))


@on("telegram")
def test_the_model_sees_moves_and_cancels_only_the_users_own(bot, api, model):
    anas, ruis = ({"group": api.group, "mention": True, "user": user} for user in (ANA, RUI))
    asks(bot, model, "lembra a consulta, quarta às 10", 1, anas, text="consulta", day="Wednesday", time="10:00")
    [first] = bot.chat.reminders(in_group := Conversation(user=ANA, group=api.group))
    assert "no such reminder" in asks(bot, model, "cancela isso", 2, ruis, action="cancel", id=first.id)
    assert "<reminders>" not in model.prompt
    asks(bot, model, "afinal a consulta é quinta", 3, anas, action="change", id=first.id, day="thursday")
    assert f'{first.id} 2026-03-11 (qua) 10:00 "consulta"' in model.prompt
    assert api.texts[-1].endswith("quinta-feira, 12 de março de 2026, às 10:00: consulta")
    assert "2026-03-12" in asks(bot, model, "que lembretes tenho?", 4, anas, action="list")
    asks(bot, model, "cancela", 5, anas, action="cancel", id=first.id)
    assert bot.chat.reminders(in_group) == []


@on("telegram")
def test_it_goes_to_the_room_and_topic_in_which_it_was_asked(bot, api, model):
    def topic(number):
        return {"group": api.group, "mention": True, "is_topic_message": True, "message_thread_id": number}

    asks(bot, model, "lembra-nos de votar", 1, topic(7), text="votar", in_minutes=5)
    bot.say(api.message("olá", 2, **topic(8)), api.message("olá", 3))
    bot.settle(300)
    assert (api.sent[-1].chat, api.sent[-1].fields["message_thread_id"]) == (api.group, 7)
    assert api.texts[-1] == "⏰ Lembrete de Ana: votar"


@on("telegram")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"day": "today", "time": "09:00"}, "has passed"),
        ({"day": "amanhã", "time": "09:00"}, "day: must be"),
        ({"day": "tomorrow"}, "time: is needed"),
        ({"time": "25:00"}, "time:"),
        ({"day": "9999-12-31", "time": "23:00"}, "ten years"),
        ({"in_minutes": 5, "user": RUI}, "user:"),
    ],
)
def test_a_bad_call_is_explained_and_sets_nothing(bot, model, arguments, cause):
    assert cause in asks(bot, model, "lembra-me", 1, text="pagar", **arguments)
    assert bot.chat.reminders(HER) == []


@on("telegram")
def test_they_are_limited_redacted_and_exported_and_not_doubled(bot, api, model, clock):
    bot.chat.configure(hub="default", reminders_per_person=2)
    for number in (1, 2):
        asks(bot, model, "lembra-me do cartão", number, text="pagar o cartão 4111 1111 1111 1111", time="20:00")
    bot.chat.remind(HER, "ligar", at=clock.now + timedelta(1))
    assert "the limit is 2" in asks(bot, model, "e de regar", 3, text="regar", time="21:00")
    exported = bot.chat.export_user(ANA, hub="default")["reminders"]
    assert [each["text"][:14] for each in exported] == ["pagar o cartão", "ligar"]
    assert b"4111" not in stored_bytes(bot.chat)


@on("telegram")
@pytest.mark.parametrize(
    "given", [{"text": "não guardes isto: lembra-me"}, {"text": "lembra-me", "forward_origin": {}}]
)
def test_what_is_off_the_record_or_forwarded_sets_none(bot, api, model, given):
    bot.say(api.message(id=1, **given))
    assert "reminders" not in model.bound[-1]


@on("telegram")
def test_a_stream_has_the_line_that_states_the_time(bot, api, model):
    bot.say(api.message("Olá", 1))
    model.script = [tool_call("reminders", action="set", text="pagar", time="20:00"), "Combinado."]
    assert "".join(bot.chat.stream_message(HER, "lembra-me às 20")) == bot.texts()[-1] != "Combinado."


@on("evolution")
def test_it_follows_a_conversation_that_is_linked_to_another(bot, api, clock):
    bot.say(api.message("Olá", 1), api.message("Olá", 2, user=RUI))
    bot.chat.remind(HER, "pagar", at=clock.now + timedelta(hours=1))
    bot.chat.remind(Conversation(user=RUI), "ligar", at=clock.now + timedelta(hours=9))
    bot.chat.link_user(ANA, RUI, hub="default")
    bot.settle(HOUR)
    assert api.texts[2:] == ["⏰ Lembrete: pagar"]


@on("telegram")
@pytest.mark.parametrize("limit", [None, 0])
def test_a_recap_is_sent_when_something_happened_and_counts_against_the_limit(open_chat, open_bot, api, model, limit):
    usage = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}
    writer = FakeModel(answer=AIMessage(json.dumps({"recap": "O jantar passou para sábado."}), usage_metadata=usage))
    bot = open_bot(open_chat(summary_model=writer, background_tokens_per_day=limit, summary_every=99))
    where = {"group": api.group, "mention": True}
    asks(
        bot,
        model,
        "manda um resumo toda sexta às 18h",
        1,
        where,
        recap=True,
        day="friday",
        time="18:00",
        repeat="weekly",
    )
    bot.settle(3.5 * HOUR)
    assert len(api.sent) == 1
    bot.say(api.message("O jantar da Kianda passou para sábado às 20h", 2, user=RUI, name="Rui", group=api.group))
    bot.say(api.message("O meu segredo é o Zolpirex", 3))
    before = len(writer.calls)
    bot.settle(7 * 24 * HOUR)
    calls = len(writer.calls) - before
    bot.settle(7 * 24 * HOUR)
    [recap] = [text for text in api.texts if text.startswith("Resumo desde 6 de março")]
    asked = [prompt for prompt in writer.prompts if "short recap" in prompt]
    assert len(api.sent) == 3
    assert ("O jantar passou" in recap, "Rui, " in recap) == (limit is None, limit == 0)
    assert [("Kianda" in each, "Zolpirex" in each) for each in asked] == [(True, False)] * (limit is None)
    with bot.chat.engine.main.db.read() as tx:
        assert stored_usage.spent(tx, "default", date(2026, 3, 13), "background") == 100 * calls


@on("telegram")
def test_over_http_and_on_the_command_line(bot, api, clock, database):
    bot.say(api.message("Olá", 1))
    client, who = client_of(bot.chat), {"user": ANA}
    made = client.post("/v1/reminders", params=who, json={"text": "pagar", "at": "2026-03-07T09:00"}).json()
    assert client.get("/v1/reminders", params=who).json() == [made]
    assert client.delete(f"/v1/reminders/{made['id']}", params={"user": RUI}).status_code == 422
    assert client.post("/v1/send", params=who, json={"text": "Está pronto"}).status_code == 202
    later, own = f"{datetime.now(UTC).year + 1}-01-05 09:00", ["--user", ANA, "--database", database]
    run = CliRunner().invoke
    assert run(app, ["remind", "regar", "--at", later, "--repeat", "Weekly", *own]).exit_code == 0
    assert run(app, ["reminders", "--cancel", made["id"], *own]).output.endswith(f"{later} UTC  weekly  regar\n")
    bot.settle()
    assert api.texts == ["Ok.", "Está pronto"]


@pytest.mark.server
def test_a_kill_between_claim_and_send_loses_and_doubles_nothing(api, mistral, tmp_path, database):
    api.now, mistral.answer, entered, released = time.time, "Olá!", threading.Event(), threading.Event()
    env = {**served_by(mistral, tmp_path), **api.environment, "AKIRA_DATABASE": database, "AKIRA_BURST_SECONDS": "0"}
    with akira_serve(tmp_path, env) as server, ChatManager(database=database, model="none") as chat:
        httpx.post(server.url + api.path, **api.request(api.message("Olá", 1)), timeout=60).raise_for_status()
        until(lambda: api.sent)
        api.failures, api.before_send = [(503, {})], lambda: (entered.set(), released.wait(60))
        chat.remind(HER, "ligar", at=datetime.now(UTC) + timedelta(hours=1))
        chat.remind(HER, "pagar", at=datetime.now(UTC) + timedelta(seconds=0.5))
        assert entered.wait(60)
        server.kill()
        released.set()
        server.start()
        until(lambda: len(chat.reminders(HER)) == 1)
    assert [text.endswith("pagar") for text in api.texts] == [False, True]
