"""`akira serve`, over real HTTP."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from akira import ChatManager, Conversation
from tests.support.models import Gate
from tests.support.service import akira_serve, bearing, hold_the_anemia_conversation, new_key, served_by, until

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def key(folder):
    with ChatManager(database=folder / "akira.db", model="none") as chat:
        return new_key(chat, "loja")


@pytest.fixture(scope="module")
def shared_server(api, folder, key):
    env = {**served_by(api, folder), "AKIRA_METRICS_TOKEN": "token", "TMPDIR": str(folder)}
    with akira_serve(folder, env, "--workers", "2", "--access-log") as server:
        yield server


@pytest.fixture
def workers(shared_server):
    """Two of them, started again if a test has stopped them."""
    if shared_server.process.poll() is not None:
        shared_server.log.unlink()
        shared_server.start()
    until(lambda: shared_server.log.read_text().count("startup complete") == 2)
    return shared_server


def say(url, user, text, **fields):
    return httpx.post(f"{url}/v1/messages?user={user}", json={"text": text, **fields}, timeout=60)


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_a_bridge_holds_a_conversation_and_its_key_stays_out_of_the_log(workers, api, key):
    hold_the_anemia_conversation(f"{workers.url}/{key}", api)
    assert httpx.post(f"{workers.url}/api/{key[:-1]}/akira", json={}).status_code == 401
    until(lambda: '"POST /api/akira HTTP/1.1" 401' in workers.log.read_text())
    assert key.rpartition("_")[2][:16] not in workers.log.read_text()


def test_workers_take_one_conversations_turns_in_order_and_count_them_together(workers, key):
    def scrape():
        text = httpx.get(f"{workers.url}/metrics", headers=bearing("token")).text
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        assert [sample.name for sample in samples].count("akira_background_backlog") == 1
        return sum(sample.value for sample in samples if sample.name == "akira_turns_total")

    url, before = f"{workers.url}/{key}", scrape()
    with ThreadPoolExecutor(10) as pool:
        assert {response.status_code for response in pool.map(lambda n: say(url, "rui", f"olá {n}"), range(20))} == {
            200
        }
    history = httpx.get(f"{url}/v1/history?user=rui").json()
    assert [message["role"] for message in history] == ["user", "assistant"] * 20
    assert {scrape() - before for _ in range(6)} == {20}


def test_a_client_that_hangs_up_mid_stream_can_ask_again(workers, api, key):
    url, message = f"{workers.url}/{key}", {"text": "conta uma história", "id": "m1"}
    api.script = ["e " * 30_000, "Fim."]
    with httpx.stream("POST", f"{url}/v1/messages/stream?user=bia", json=message, timeout=60) as response:
        assert next(response.iter_lines()) == "event: piece"
    assert say(url, "bia", **message).json()["text"] == "Fim."
    assert [each["text"] for each in httpx.get(f"{url}/v1/history?user=bia").json()] == [message["text"], "Fim."]
    assert "Traceback" not in workers.log.read_text()


def answers_what_is_under_way_after_sigterm(server, url, api):
    api.script = [gate := Gate("Ainda a tempo.")]
    with ThreadPoolExecutor(1) as pool:
        turn = pool.submit(say, url, "ana", "olá")
        assert gate.reached.wait(60)
        server.process.send_signal(signal.SIGTERM)
        until(lambda: "Waiting for connections to close" in server.log.read_text())
        gate.release.set()
        assert turn.result().json()["text"] == "Ainda a tempo."
    assert server.process.wait(60) == 0
    assert not is_listening(server)


def test_sigterm_drains_every_worker(workers, api, key, folder):
    answers_what_is_under_way_after_sigterm(workers, f"{workers.url}/{key}", api)
    assert not list(folder.glob("akira-metrics-*"))


def test_one_process_without_keys_holds_a_conversation_and_drains_on_sigterm(api, tmp_path):
    with akira_serve(tmp_path, served_by(api, tmp_path)) as server:
        hold_the_anemia_conversation(server.url, api)
        assert httpx.get(f"{server.url}/v1/hub", headers={"Host": "site.example"}).status_code == 403
        answers_what_is_under_way_after_sigterm(server, server.url, api)
    assert not (tmp_path / "akira.db-wal").exists(), "the manager was shut down"
    with ChatManager(database=tmp_path / "akira.db", model="none") as chat:
        assert chat.history(Conversation(user="ana"))[-1].text == "Ainda a tempo."
