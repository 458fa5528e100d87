import asyncio
import json
from contextlib import asynccontextmanager

import httpx
import pytest
from anyio import to_thread
from fastapi import HTTPException
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from akira import Conversation, InputError
from akira.http import create_app, gate
from tests.support.models import Scripted
from tests.support.service import bearing, client_of, new_key

JSON = {"Content-Type": "application/json"}


def async_client(chat, **settings):
    return httpx.AsyncClient(transport=httpx.ASGITransport(create_app(chat, **settings)), base_url="http://127.0.0.1")


class Held(Scripted):
    """Says its first word, if it is streamed, and then waits to be released."""

    entered: object = None
    release: object = None

    async def _agenerate(self, messages, **options):
        await self._wait()
        return self._generate(messages)

    async def _astream(self, messages, **options):
        yield ChatGenerationChunk(message=AIMessageChunk("Era"))
        await self._wait()

    async def _wait(self):
        self.entered.release()
        await self.release.wait()


@pytest.fixture
def model():
    return Held(entered=asyncio.Semaphore(0), release=asyncio.Event())


def test_each_hub_has_its_own_rate(chat):
    client, first, second = client_of(chat, rate_limit=2), new_key(chat, "a"), new_key(chat, "b")
    responses = [client.get("/v1/hub", headers=bearing(key)) for key in (first, first, first, second)]
    assert [response.status_code for response in responses] == [200, 200, 429, 200]
    assert 1 <= int(responses[2].headers["Retry-After"]) <= 30
    assert client.get("/health").status_code == 200


def test_the_rate_refills_evenly_and_saves_up_only_a_minutes_worth():
    times = iter([0, 0, 29, 31, 1000, 1000, 1000])
    rate, outcomes = gate.Rate(2, clock=lambda: next(times)), []
    for _ in range(7):
        try:
            outcomes.append(rate.spend("hub") or 200)
        except HTTPException as error:
            outcomes.append(error.status_code)
    assert outcomes == [200, 200, 429, 200, 200, 200, 429]


@pytest.mark.parametrize("declared", [True, False])
def test_a_body_over_the_limit_is_refused_whatever_it_declares(chat, declared):
    client, body = client_of(chat, max_body=1000), json.dumps({"text": "a" * 1000}).encode()
    response = client.post("/v1/listen?user=ana", content=body if declared else iter([body]), headers=JSON)
    assert (response.status_code, response.json()["error"]) == (413, "too_large")
    assert not chat.conversations(hub="default")


def test_uploads_have_a_limit_of_their_own_and_give_their_room_back(chat):
    client = client_of(chat, max_body=100, max_upload=1000)
    sizes = [900] * 12 + [1000]
    statuses = [client.post("/escutar", json={"numero": "1", "mensagem": "a" * size}).status_code for size in sizes]
    assert statuses == [200] * 12 + [413]


def test_a_body_that_never_ends_loses_its_place(chat, monkeypatch):
    monkeypatch.setattr(gate, "BODY_SECONDS", 0.01)

    async def stalling():
        yield b"{"
        await asyncio.Event().wait()

    response = asyncio.run(async_client(chat).post("/v1/listen?user=ana", content=stalling(), headers=JSON))
    assert response.status_code == 408


def test_overload_is_refused_while_the_model_is_still_busy_and_passes_with_it(chat, model):
    client, keys = async_client(chat, max_requests=4), {hub: new_key(chat, hub) for hub in "abc"}

    def ask(hub, path="/v1/messages?user=ana", body={"text": "olá"}):  # noqa: B006
        return client.post(path, json=body, headers=bearing(keys[hub]))

    @asynccontextmanager
    async def two_turns_of(hub):
        turns = [asyncio.create_task(ask(hub, f"/v1/messages?user={user}")) for user in ("rui", "bia")]
        for _ in turns:
            await model.entered.acquire()
        yield
        model.release.set()
        assert [(await turn).status_code for turn in turns] == [200, 200]

    async def scenario():
        async with two_turns_of("a"):
            assert (await ask("a")).status_code == 429
            assert (await ask("a", "/akira", {"numero": "1", "mensagem": "olá"})).status_code == 503
            async with two_turns_of("b"):
                refused = await ask("c")
                assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
                assert (await ask("c", "/v1/listen?user=ana")).status_code == 200
                assert (await client.get("/health")).status_code == 200
        assert (await ask("a")).status_code == 200

    asyncio.run(asyncio.wait_for(scenario(), 60))


def test_a_client_that_leaves_mid_stream_stores_no_reply_and_frees_the_conversation(open_chat, model):
    chat = open_chat(memory_tool=False)
    app, message = create_app(chat, max_requests=2), {"text": "conta uma história", "id": "m1"}
    incoming, sent = asyncio.Queue(), []

    async def leaving_after_one_piece(scope, receive, send):
        async def send_and_leave(event):
            sent.append(event)
            if event.get("body"):
                incoming.put_nowait({"type": "http.disconnect"})

        incoming.put_nowait({"type": "http.request", "body": json.dumps(message).encode()})
        await app(scope, incoming.get, send_and_leave)
        await send(sent[0])
        await send({"type": "http.response.body", "body": sent[1]["body"]})

    async def scenario():
        leaver, stayer = (httpx.AsyncClient(transport=httpx.ASGITransport(a)) for a in (leaving_after_one_piece, app))
        assert "Era" in (await leaver.post("http://localhost/v1/messages/stream?user=ana", json=message)).text
        assert [each.role for each in await chat.ahistory(Conversation(user="ana"))] == ["user"]
        model.release.set()
        return (await stayer.post("http://localhost/v1/messages?user=ana", json=message)).json()

    assert asyncio.run(asyncio.wait_for(scenario(), 60))["text"] == "Ok."
    assert [each.text for each in chat.history(Conversation(user="ana"))] == [message["text"], "Ok."]


def test_requests_that_wait_for_one_conversation_hold_up_no_other(chat, model):
    app = create_app(chat)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
    threads = 50  # more than a FastAPI app has by default

    async def scenario():
        async with app.router.lifespan_context(app):
            waiting = [asyncio.create_task(client.post("/v1/messages?user=ana", json={"text": "olá"}))]
            await model.entered.acquire()
            for _ in range(threads):
                waiting.append(asyncio.create_task(client.post("/v1/prepare?user=ana", json={"text": "olá"})))
            while to_thread.current_default_thread_limiter().borrowed_tokens < threads:
                await asyncio.sleep(0.01)
            assert (await client.get("/v1/history?user=rui")).status_code == 200
            model.release.set()
            assert {response.status_code for response in await asyncio.gather(*waiting)} == {200}

    asyncio.run(asyncio.wait_for(scenario(), 60))


@pytest.mark.parametrize(("name", "value"), [("rate_limit", -1), ("max_body", "big"), ("rate_limt", 5)])
def test_a_bad_setting_is_named(chat, name, value):
    with pytest.raises(InputError, match=name):
        create_app(chat, **{name: value})
