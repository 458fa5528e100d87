"""Nothing is lost and nothing is doubled: the suite that every channel passes."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from akira import Conversation
from tests.channels.platforms import ANA, RUI, on
from tests.support.models import Gate
from tests.support.service import akira_serve, new_key, served_by, until


def on_disk(database):
    return b"".join(path.read_bytes() for path in Path(database).parent.glob("akira.db*") if path.is_file())


def test_a_message_is_stored_when_acknowledged_and_answered_afterwards(bot, api):
    new_key(bot.chat, "default")
    bot.post(api.message("Bom dia", 1))
    assert bot.chat.flush()
    assert (bot.texts(), api.sent) == (["Bom dia"], [])
    bot.settle()
    assert [(each.chat, each.text, each.quotes) for each in api.sent] == [(ANA, "Ok.", None)]
    assert [(each.name, each.text) for each in bot.history()] == [("Ana", "Bom dia"), (None, "Ok.")]
    until(lambda: api.typing)


@pytest.mark.sqlite_only
def test_neither_a_secret_nor_the_raw_webhook_is_stored(bot, api, database):
    bot.post({**api.message("o meu cartão é 4111 1111 1111 1111", 1), "extra": "only-in-the-webhook"})
    stored = on_disk(database)
    assert "o meu cartão".encode() in stored
    assert not any(text in stored for text in (b"4111 1111", b"only-in-the-webhook", api.token.encode()))


def test_a_redelivery_before_or_after_the_reply_changes_nothing(bot, api, model):
    hello = api.message("Bom dia", 1)
    bot.say(hello, hello)
    bot.say(hello)
    assert (api.texts, bot.texts(), len(model.calls)) == (["Ok."], ["Bom dia", "Ok."], 1)


def test_a_burst_gets_one_answer_after_its_quiet(bot, api, model):
    for number, text in enumerate(["oi", "queria saber", "tem em azul?"], 1):
        bot.post(api.message(text, number))
        bot.settle(1.5)
    assert api.sent == []
    bot.settle(0.6)
    assert api.texts == ["Ok."]
    assert all(text in model.prompt for text in ("oi", "queria saber", "tem em azul?"))


def test_a_burst_that_goes_on_is_answered_at_the_cap(open_bot, api):
    bot = open_bot(burst_max_seconds=4)
    for number in range(1, 4):
        assert api.sent == []
        bot.post(api.message(f"parte {number}", number))
        bot.settle(1.5)
    assert api.texts == ["Ok."]


def test_of_messages_in_disorder_the_one_sent_last_is_answered(bot, api):
    bot.say(api.message("tem em azul?", 2, group=api.group, mention=True), api.message("oi", 1, group=api.group, ago=5))
    assert [each.quotes for each in api.sent] == ["2"]
    assert bot.texts(group=api.group)[::2] == ["oi", "Ok."]


def test_a_quote_of_a_reply_finds_it_by_the_platforms_id(bot, api, model):
    model.script = ["Há azul e verde.", "Às nove."]
    bot.say(api.message("Que cores há?", 1))
    bot.say(api.message("A que horas abre?", 2))
    bot.say(api.message("qual é mais barata?", 3, quotes=api.sent[0]))
    history = bot.history()
    assert history[4].parent_id == history[1].id


def test_an_edit_reaches_memory_and_gets_no_reply(bot, api):
    bot.say(api.message("Moro em Luanda", 1))
    bot.say(api.edit("Moro em Benguela", 1))
    assert (bot.texts()[0], len(api.sent)) == ("Moro em Benguela", 1)
    assert ["Benguela" in fact.text for fact in bot.chat.facts(Conversation(user=ANA))] == [True]


def test_an_edit_while_the_reply_waits_is_what_the_model_sees(bot, api, model):
    bot.say(api.message("tem em azul?", 1), api.edit("tem em verde?", 1))
    assert ("verde" in model.prompt, "azul" in model.prompt, len(api.sent)) == (True, False, 1)


def test_edits_in_disorder_leave_the_latest(bot, api):
    bot.say(api.edit("às 11", 1, ago=1), api.message("às 9", 1, ago=9), api.edit("às 10", 1, ago=5))
    assert (bot.texts(), len(api.sent)) == (["às 11", "Ok."], 1)


@on("evolution", "whatsapp")
def test_a_deletion_before_or_after_its_message_leaves_nothing_to_answer(bot, api):
    bot.say(api.delete(1), api.message("primeira", 1), api.message("segunda", 2), api.delete(2))
    assert (bot.texts(), api.sent) == ([], [])


def test_what_is_not_talk_is_acknowledged_and_dropped(bot, api, caplog):
    bot.say(*api.not_talk())
    assert (bot.chat.conversations(hub="default"), api.sent, caplog.text) == ([], [], "")


def test_an_old_backlog_is_remembered_and_not_answered(bot, api):
    bot.say(api.message("Estás aí?", 1, ago=7200))
    bot.post(api.message("E agora?", 2))
    bot.settle(3700)
    assert (bot.texts(), api.sent) == (["Estás aí?", "E agora?"], [])


def test_after_a_429_the_reply_is_sent_once_and_no_sooner_than_told(bot, api, model):
    api.failures = [api.too_many(0.3), (502, b"<html>Bad gateway</html>")]
    bot.say(api.message("Olá", 1))
    assert (api.texts, len(model.calls), len(api.tries)) == (["Ok."], 1, 3)
    assert api.tries[1] - api.tries[0] >= 0.3


def test_a_long_wait_goes_back_to_the_queue_and_outlasts_a_restart(open_bot, api, model):
    bot, api.failures = open_bot(), [api.too_many(40)]
    bot.say(api.message("Olá", 1))
    bot.chat.shutdown()
    bot = open_bot()
    bot.settle(30)
    assert api.sent == []
    bot.settle(11)
    assert (api.texts, len(model.calls)) == (["Ok."], 1)


def test_a_long_reply_goes_on_after_the_part_that_was_sent(open_bot, api, model):
    bot, model.answer = open_bot(), " ".join(f"Esta é a frase número {n} da resposta." for n in range(150))
    api.before_send = lambda: api.failures.append(api.too_many(40)) if len(api.tries) == 2 else None
    bot.say(api.message("Conta tudo", 1))
    bot.chat.shutdown()
    open_bot().settle(41)
    assert (len(api.sent), " ".join(api.texts)) == (2, model.answer)
    assert api.texts[0].endswith("resposta.")


def test_a_reply_that_is_refused_for_good_is_not_tried_again_or_remembered(bot, api):
    api.failures = [api.blocked()]
    bot.say(api.message("Olá", 1))
    bot.settle(600)
    assert (len(api.tries), bot.texts()) == (1, ["Olá"])


def test_a_failing_model_gives_one_apology_that_is_not_remembered(bot, api, model):
    model.script = [RuntimeError("down")]
    hello = api.message("Olá, queria saber o preço", 1)
    bot.say(hello, api.message("e se há em azul, por favor", 2))
    bot.say(hello)
    assert [text.startswith("Desculpa") for text in api.texts] == [True]
    bot.say(api.message("então?", 3, quotes=api.sent[0]))
    assert api.texts[1:] == ["Ok."]
    assert "Desculpa" not in model.prompt + str(bot.texts())


@pytest.mark.parametrize("secret", ["wrong", "", None])
def test_an_unsigned_webhook_is_refused(bot, api, secret):
    request = api.request(api.message("Olá", 1), secret or "")
    assert bot.client.post(api.path, **request if secret is not None else {**request, "headers": {}}).status_code == 401
    assert bot.texts() == []


def test_an_oversized_body_is_refused(bot, api):
    assert bot.client.post(api.path, **api.request(api.message("a" * 2**21, 1))).status_code == 413


def test_a_malformed_body_is_refused_and_the_next_is_taken(bot, api):
    for body in (b"", b"{", b"\xff\xfe\xfd", b"[]", b"7", b"{}", b'{"event": 1, "entry": [1]}', b"[" * 100_000):
        assert bot.client.post(api.path, **api.request(body)).status_code == 400
    bot.say(api.message("Olá", 1))
    assert api.texts == ["Ok."]


def mutations(value):
    """`value` with each of its parts in turn replaced by something of another shape."""
    yield from (None, 1e300, "\ud800\x00", [[]], {"low": {}})
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for changed in mutations(value[key]):
                copy = value.copy()
                copy[key] = changed
                yield copy


@pytest.mark.slow
def test_no_part_of_another_shape_is_a_server_error(bot, api):
    quoting = api.message("Olá", 1, group=api.group, mention=True, quotes=(7, "antes"))
    for payload in (each for whole in (quoting, api.voice(2), api.edit("Oi", 1)) for each in mutations(whole)):
        assert bot.client.post(api.path, **api.request(payload)).status_code in (200, 400), payload
    bot.chat.erase_hub("default")


@pytest.mark.parametrize("during", ["burst", "model", "429"])
def test_an_erasure_while_a_reply_waits_cancels_it(bot, api, model, database, during):
    gate = Gate("Zacarias, que nome bonito.")
    model.answer = gate
    if during != "model":
        gate.release.set()
    api.failures = [api.too_many(40)] * (during == "429")
    bot.post(api.message("O meu gato chama-se Zacarias", 1))
    if during == "model":
        bot.clock.advance(seconds=3)
        assert gate.reached.wait(60)
    elif during == "429":
        bot.settle()
    bot.chat.erase_user(ANA, hub="default")
    gate.release.set()
    bot.settle(60)
    assert (api.sent, bot.texts(), bot.chat.conversations(hub="default")) == ([], [], [])
    if "://" not in database:
        bot.chat.shutdown()
        assert not any(text in on_disk(database) for text in (b"Zacarias", ANA.encode()))


def test_a_memory_command_is_obeyed_even_inside_a_burst(bot, api, model):
    bot.say(api.message("Moro em Luanda", 1))
    bot.say(api.message("esquece onde eu moro", 2), api.message("obrigada", 3))
    assert (len(api.sent), len(model.calls)) == (3, 2)
    assert bot.chat.facts(Conversation(user=ANA)) == []
    assert "Luanda" not in str(bot.texts())


def test_the_reply_to_a_command_says_what_the_journal_may_not(bot, api):
    bot.say(api.message("Moro em Luanda", 1, group=api.group))
    api.failures = [(500, {})] * 7  # enough to send it back to the queue
    bot.say(api.message("esquece onde eu moro", 2, group=api.group, mention=True))
    bot.settle()
    bot.settle()
    assert ["Luanda" in text for text in api.texts] == [True]
    assert "Luanda" not in str(bot.texts(group=api.group))


@pytest.mark.sqlite_only
def test_a_message_off_the_record_is_answered_and_never_stored(open_bot, api, model, database):
    bot, other = open_bot(), open_bot()  # the other worker may claim the job, and has not got the text
    model.answer = "Zacarias fica entre nós."
    bot.post(api.message("Não guardes isto: o meu irmão chama-se Zacarias", 1))
    other.settle()
    until(lambda: bot.settle(1) or api.sent)
    assert (api.texts, "Zacarias" in model.prompt) == ([model.answer], True)
    assert b"Zacarias" not in on_disk(database)


def test_two_workers_that_get_the_same_webhooks_reply_once_each(open_bot, api, model):
    workers, users = [open_bot(), open_bot()], [f"2449100000{n:02}" for n in range(8)]
    deliveries = [(worker, api.message("Olá", n, user=user)) for n, user in enumerate(users, 1) for worker in workers]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda each: each[0].post(each[1]), deliveries))
    for worker in workers:
        worker.settle()
    assert (sorted(each.chat for each in api.sent), len(model.calls)) == (users, len(users))


def test_replies_that_wait_for_a_model_hold_up_no_other_work(open_bot, open_chat, api, model):
    model.answer = gate = Gate()
    bot = open_bot(open_chat(background_workers=1, retention_days=1), reply_threads=1)
    bot.chat.listen(Conversation(user=RUI), "Isto expira amanhã")
    bot.clock.advance(hours=23, minutes=59)
    bot.post(api.message("Olá", 1))
    bot.clock.advance(seconds=3)
    assert gate.reached.wait(60)
    bot.clock.advance(minutes=2)
    bot.post(api.message("Ainda aí?", 2))
    until(lambda: not bot.texts(RUI))
    gate.release.set()


def test_no_token_reaches_a_log(bot, api, caplog):
    caplog.set_level(logging.DEBUG)
    api.failures = [(500, {"description": api.token, "error": {"code": 1, "message": api.token}})]
    bot.say(api.message("Olá", 1))
    assert "HTTP Request: POST" in caplog.text
    assert api.token not in caplog.text


@pytest.mark.server
def test_a_kill_between_storing_and_sending_loses_and_doubles_nothing(api, mistral, tmp_path, database):
    """One reply is killed with its text written and refused by a 429, and one before its turn has begun."""
    api.now, api.failures, mistral.answer = time.time, [api.too_many(4)], "Olá!"
    env = {**served_by(mistral, tmp_path), **api.environment, "AKIRA_DATABASE": database, "AKIRA_BURST_SECONDS": "1"}
    payloads = [api.message("Olá", 1), api.message("Olá", 2, user=RUI)]
    with akira_serve(tmp_path, env, "--access-log") as server:
        httpx.post(server.url + api.path, **api.request(payloads[0]), timeout=60).raise_for_status()
        until(lambda: api.tries)
        httpx.post(server.url + api.path, **api.request(payloads[1]), timeout=60).raise_for_status()
        server.kill()
        server.start()
        until(lambda: len(api.sent) >= 2)
        for payload in payloads:
            httpx.post(server.url + api.path, **api.request(payload), timeout=60).raise_for_status()
        httpx.get(f"{server.url}{api.path}?hub.mode=subscribe&hub.verify_token=say-friend&hub.challenge=1")
        server.process.terminate()
        server.process.wait(60)
    assert (sorted(each.chat for each in api.sent), len(mistral.requests)) == ([ANA, RUI], 2)
    assert [text in server.log.read_text() for text in (f"GET {api.path}", api.token, "say-friend")] == [
        True,
        False,
        False,
    ]
