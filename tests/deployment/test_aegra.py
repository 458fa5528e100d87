"""Two Aegra workers with PostgreSQL and Redis, through the LangGraph SDK.

AKIRA_TEST_AEGRA names a Python that has Aegra and Akira; `redis-server` must be on the path. See docs/deployment.md.
"""

import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from langgraph_sdk import get_sync_client

from akira import Conversation
from tests.support import load
from tests.support.models import Gate
from tests.support.processes import ROOT, Server, free_port

PYTHON = os.environ.get("AKIRA_TEST_AEGRA")
ANA = Conversation(user="ana")
THREAD = ANA.id

pytestmark = [pytest.mark.server, pytest.mark.skipif(not PYTHON, reason="set AKIRA_TEST_AEGRA")]


def echo(request):
    return "eco-" + re.findall(r"\w+", request["messages"][-1]["content"])[-1]


@pytest.fixture
def start_worker(own_server, mistral, tmp_path):
    mistral.answer, redis_port = echo, str(free_port())
    environment = {
        "AEGRA_CONFIG": str(ROOT / "examples/aegra/aegra.json"),
        "DATABASE_URL": own_server.url,
        "REDIS_BROKER_ENABLED": "true",
        "REDIS_URL": f"redis://127.0.0.1:{redis_port}/0",
        "WORKER_COUNT": "1",
        "N_JOBS_PER_WORKER": "5",  # so that ten runs at once need both workers
        "LEASE_DURATION_SECONDS": "9",
        "HEARTBEAT_INTERVAL_SECONDS": "2",
        "REAPER_INTERVAL_SECONDS": "2",
        "AKIRA_DATABASE": own_server.url,
        "AKIRA_SUMMARY_MODEL": "none",
        "AKIRA_MODEL_RETRIES": "0",
        "AKIRA_EMBEDDINGS": "none",
    }
    command = [PYTHON, "-m", "uvicorn", "aegra_api.main:app", "--host", "127.0.0.1", "--port", "{port}"]
    with ExitStack() as running:
        redis = running.enter_context(subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", redis_port]))
        running.callback(redis.kill)
        yield lambda: running.enter_context(Server(command, tmp_path, environment))


def message(word):
    return {"user": ANA.user, "messages": [{"role": "user", "content": f"Saiu a rifa {word}", "id": word}]}


def say(client, word):
    *_, last = (event for event in client.runs.stream(THREAD, "akira", input=message(word)) if event.event != "end")
    assert last.event == "values", last
    return last.data["messages"][-1]["content"]


def turns_in(texts):
    words = [text.split()[-1] for text in texts[::2]]
    assert texts[1::2] == [f"eco-{word}" for word in words]
    return words


def test_concurrent_turns_survive_and_a_killed_worker_loses_none(start_worker, own_server, mistral):
    doomed = start_worker()
    client = get_sync_client(url=doomed.url)
    client.threads.create(thread_id=THREAD)
    assert say(client, "first") == "eco-first"

    # The other worker starts late, so that this one holds the run, and the conversation's lock, when it dies.
    mistral.script = [gate := Gate()]
    interrupted = client.runs.create(THREAD, "akira", input=message("interrupted"))
    assert gate.reached.wait(60)
    survivor = start_worker()
    assert client.runs.get(THREAD, interrupted["run_id"])["status"] == "running"
    doomed.kill()
    gate.release.set()
    clients = [get_sync_client(url=survivor.url)]
    assert clients[0].runs.join(THREAD, interrupted["run_id"])["messages"][-1]["content"] == "eco-interrupted"

    clients.append(get_sync_client(url=start_worker().url))
    words, together = [f"n{number}" for number in range(10)], threading.Barrier(10)

    def at_once(number):
        together.wait()
        return say(clients[number % 2], words[number])

    def running():
        return len(clients[0].runs.list(THREAD, status="running", limit=20))

    mistral.script = [lambda request: load.wait_until(lambda: running() == len(words)) or echo(request)]
    with ThreadPoolExecutor(len(words)) as pool:
        assert list(pool.map(at_once, range(len(words)))) == [f"eco-{word}" for word in words]

    with load.open_bot(own_server.url) as chat:
        journal = [each.text for each in chat.history(ANA)]
        assert sorted(turns_in(journal)) == ["first", "interrupted", *words]
        assert [line["text"] for line in clients[1].threads.get_state(THREAD)["values"]["window"]] == journal

        clients[0].threads.delete(THREAD)
        clients[0].threads.create(thread_id=THREAD, if_exists="do_nothing")
        say(clients[1], "again")
        assert len(clients[0].threads.get_state(THREAD)["values"]["window"]) == len(journal) + 2
        assert chat.erase_user(ANA.user, hub="default").unreached == (THREAD,)
