"""A bot on one platform's stand-in. Unless a test names its platforms with `on`, it runs on each."""

import pytest
from fastapi.testclient import TestClient

from akira import Conversation, create_app
from akira.channels import delivery
from tests.channels.platforms import ANA, PLATFORMS


class Live:
    """The app with one channel. Requests come from another machine, with no API key, as a platform's do."""

    def __init__(self, chat, api, clock, settings):
        self.chat, self.api, self.clock = chat, api, clock
        channel = api.channel(**settings)
        channel.paces = lambda address: ()  # they are in real time
        self.client = TestClient(create_app(chat, channels=[channel]), "https://bot.example")

    def post(self, *payloads):
        for payload in payloads:
            assert self.client.post(self.api.path, **self.api.request(payload)).status_code == 200

    def settle(self, seconds=2.5):
        """Let time pass, and wait for the replies that are due by then."""
        self.clock.advance(seconds=seconds)
        assert self.chat.flush(60)

    def say(self, *payloads):
        self.post(*payloads)
        self.settle()

    def history(self, user=ANA, **where):
        return self.chat.history(Conversation(user=user, **where))

    def texts(self, user=ANA, **where):
        return [message.text for message in self.history(user, **where)]


ONCE_IS_ENOUGH = [pytest.mark.slow, pytest.mark.sqlite_only]
"""The adapters do not touch the database, so on PostgreSQL a shared test runs for one platform."""


@pytest.fixture(params=[pytest.param(name, marks=[] if name == "telegram" else ONCE_IS_ENOUGH) for name in PLATFORMS])
def api(request, clock, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_RETRY", 0.01)
    stand_in = PLATFORMS[request.param](lambda: clock().timestamp())
    yield stand_in
    stand_in.close()
    assert not stand_in.refused


@pytest.fixture
def open_bot(open_chat, api, clock):
    def open_one(chat=None, **settings):
        return Live(chat or open_chat(bot_names=["Akira"], model_retries=0), api, clock, settings)

    return open_one


@pytest.fixture
def bot(open_bot):
    return open_bot()
