"""The HTTP service for tests: in this process, or as a real server."""

import json
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import uvicorn
from fastapi.testclient import TestClient

from akira.http import create_app
from akira.storage import keys
from tests.support.processes import Server


def client_of(chat, key=None, **settings):
    """A client on loopback."""
    return TestClient(create_app(chat, **settings), "http://127.0.0.1", client=("127.0.0.1", 1), headers=bearing(key))


def bearing(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


def new_key(chat, hub, user=None, group=None):
    services = chat.engine.main
    with services.db.write() as tx:
        return keys.create(tx, hub, None, services.now(), user, group)[1]


def akira_serve(folder, env, *options):
    return Server([sys.executable, "-m", "akira", "serve", "--port", "{port}", *options], folder, env)


@contextmanager
def listening(chat, **settings):
    """The address of a real server on loopback, in a thread, so that the test keeps its manager and fake model."""
    server = uvicorn.Server(uvicorn.Config(create_app(chat, **settings), "127.0.0.1", 0, log_config=None))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    until(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def events(response):
    """The names and data of a stream's server-sent events."""
    blocks = [block.split("\n") for block in response.text.strip().split("\n\n")]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in blocks]


def served_by(mistral, folder):
    """The environment of a server whose replies, and nothing else, come from the stand-in."""
    quiet = {"AKIRA_SUMMARY_MODEL": "none", "AKIRA_EMBEDDINGS": "none"}
    return {**mistral.environment, **quiet, "AKIRA_DATABASE": str(folder / "akira.db")}


def hold_the_anemia_conversation(url, mistral):
    """A follow-up, a quoted "qual?" and a redelivery, through the bridge at `url`."""

    def send(text, message_id, **more):
        body = {"usuario": "Belmira", "numero": "244900000001", "tipo_conversa": "pv", **more}
        response = httpx.post(f"{url}/api/akira", json={**body, "mensagem": text, "message_id": message_id}, timeout=60)
        return response.raise_for_status().json()

    answers = ["É uma doença do sangue.", "Há um remédio que ajuda.", "A hidroxiureia."]
    mistral.script, calls = answers.copy(), len(mistral.requests)
    send("Fale tudo sobre anemia falciforme", "m1")
    assert send("cura? tratamento?", "m2")["resposta"] == answers[1]
    assert "cura? tratamento? (anemia falciforme)" in mistral.prompts[-1]

    quoting = {"reply_metadata": {"is_reply": True, "reply_to_bot": True, "quoted_text_original": answers[1]}}
    answer = send("qual?", "m3", **quoting)
    assert answer == {"resposta": answers[2], "is_reply": True, "quoted_author": "bot", "context_hint": "general"}
    assert mistral.prompts[-1].count(answers[1]) >= 2, "once in the transcript, and again as the quote"

    assert send("qual?", "m3", **quoting) == answer
    assert len(mistral.requests) == calls + 3
    assert len(httpx.get(f"{url}/v1/history?user=244900000001", timeout=60).json()) == 6
