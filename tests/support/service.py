"""The HTTP service for tests: in this process, or as a real server."""

import json
import sys

from fastapi.testclient import TestClient

from akira.http import create_app
from akira.storage import keys
from tests.support.processes import Server


def client_of(chat, key=None, **settings):
    """A client on loopback."""
    return TestClient(create_app(chat, **settings), "http://127.0.0.1", client=("127.0.0.1", 1), headers=bearing(key))


def bearing(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


def new_key(chat, hub):
    core = chat._engine.main
    with core.db.write() as tx:
        return keys.create(tx, hub, None, core.now())[1]


def akira_serve(folder, env, *options):
    return Server([sys.executable, "-m", "akira", "serve", "--port", "{port}", *options], folder, env)


def events(response):
    """The names and data of a stream's server-sent events."""
    blocks = [block.split("\n") for block in response.text.strip().split("\n\n")]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in blocks]
