"""`akira telegram`: against our stand-in, and against telegram-test-api, which we did not write."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import pytest

from akira import Conversation, StorageError
from akira.channels import poll, polling
from akira.channels.inbox import Inbox
from tests.channels.platforms import ANA, SECRET, on
from tests.support.processes import Server, akira
from tests.support.service import served_by, until


@contextmanager
def polled(chat, channel):
    stop = threading.Event()
    thread = threading.Thread(target=poll, args=(chat, channel, stop))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@on("telegram")
def test_an_update_is_confirmed_only_once_it_is_stored(chat, api, monkeypatch):
    take, failures = Inbox.take, [StorageError("the disk is full")]

    def take_or_fail(inbox, update, *more):
        if update["update_id"] == 2 and failures:
            raise failures.pop()
        take(inbox, update, *more)

    monkeypatch.setattr(Inbox, "take", take_or_fail)
    monkeypatch.setattr(polling, "LONGEST_RETRY", 0)
    api.queue = [api.message("um", 1), api.message("dois", 2), {"update_id": 3, "message": {"chat": 7}}]
    with polled(chat, api.channel()):
        until(lambda: 4 in api.offsets)
    assert api.offsets[:3] == [0, 2, 4]
    assert [each.text for each in chat.history(Conversation(user=ANA))] == ["um", "dois"]


@on("telegram")
def test_polling_takes_the_place_of_a_webhook_and_says_so(chat, api, caplog):
    api.webhook, api.queue = {"url": "https://bot.example"}, [api.message("Olá", 1)]
    with polled(chat, api.channel(burst_seconds=0)):
        until(lambda: api.sent)
    assert (api.webhook, "webhook" in caplog.text) == (None, True)


@on("telegram")
@pytest.mark.slow
def test_the_command_sets_a_webhook_and_refuses_a_wrong_token(api):
    address = "https://bot.example/channels/telegram"
    assert akira("telegram", "--webhook", address, env=api.environment).returncode == 0
    assert (api.webhook["url"], api.webhook["secret_token"]) == (address, SECRET)
    done = akira("telegram", env={**api.environment, "AKIRA_TELEGRAM_TOKEN": "1:mistyped"})
    assert (done.returncode, len(done.stderr.splitlines()), "mistyped" in done.stderr) == (1, 1, False)


@pytest.fixture
def their_server(tmp_path):
    if (
        not shutil.which("node")
        or subprocess.run(["node", "-e", "require.resolve('telegram-test-api')"], capture_output=True).returncode
    ):
        pytest.skip("npm install telegram-test-api, and name its node_modules in NODE_PATH")
    start = "new (require('telegram-test-api'))({port: {port}, host: '127.0.0.1', storeTimeout: 600}).start()"
    with Server(["node", "-e", start], tmp_path) as server:
        yield server


@pytest.mark.server
def test_a_bot_with_memory_answers_on_telegram_test_api(their_server, mistral, tmp_path):
    token, replies = "1:test", []

    def say(text, chat):
        ana = {"id": 7, "is_bot": False, "first_name": "Ana"}
        message = {"botToken": token, "from": ana, "chat": chat, "text": text}
        httpx.post(f"{their_server.url}/sendMessage", json=message).raise_for_status()

    def next_reply():
        def arrived():
            assert bot.poll() is None, bot.stderr.read()
            replies.extend(
                httpx.post(f"{their_server.url}/getUpdates", json={"token": token, "chatId": chat["id"]}).json()[
                    "result"
                ]
            )
            return replies

        until(arrived)
        return replies.pop()["message"]

    env = {**os.environ, **served_by(mistral, tmp_path), "AKIRA_BURST_SECONDS": "0.5"}
    env |= {"AKIRA_TELEGRAM_TOKEN": token, "AKIRA_TELEGRAM_URL": their_server.url}
    mistral.script, chat = ["Olá, **Ana**!", "Em Benguela.", "No sábado."], {"id": 7, "type": "private"}
    say("oi", chat)
    say("moro em Benguela", chat)
    with subprocess.Popen(
        [sys.executable, "-m", "akira", "telegram"], env=env, stderr=subprocess.PIPE, text=True
    ) as bot:
        try:
            first = next_reply()
            assert (first["text"], first["entities"]) == ("Olá, Ana!", [{"type": "bold", "offset": 5, "length": 3}])
            say("onde é que eu moro?", chat)
            assert (next_reply()["text"], "moro em Benguela" in mistral.prompts[1]) == ("Em Benguela.", True)
            chat = {"id": -1005, "type": "supergroup"}
            say("o jantar é no sábado", chat)
            say("@TestNameBot quando é o jantar?", chat)
            assert "reply_parameters" in next_reply()
            assert ("é no sábado" in mistral.prompts[2], "Benguela" in mistral.prompts[2]) == (True, False)
        finally:
            bot.terminate()
        assert (bot.wait(60), token in bot.stderr.read(), len(mistral.requests)) == (0, False, 3)
