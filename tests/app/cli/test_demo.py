import socket
import sys
from datetime import timedelta

import httpx
import pytest

from akira.demo import CHATS, load
from tests.support.processes import Server, akira

pytestmark = pytest.mark.slow

ANSWERS = {
    "Onde vai ser a festa da avó?": "quintal da tia Bia",
    "Quem ficou com a chave do portão?": "vizinha Zefa",
    "Onde mora o Edson?": "Huambo",
    "Quanto custa o bolo?": "65 mil",
    "O que disse a Nair na semana passada?": "Nair, ",
    "What does wheel truing cost?": "£18",
    "What size are my tyres?": "700x35c",
    "Where do I live?": "Fishponds",
    "What am I allergic to?": "latex",
    "How much was the child seat?": "£85",
    "What did we talk about last week?": "brake",
}


@pytest.mark.parametrize(("weekday", "order"), [(0, 1), (6, -1)])
def test_each_suggested_question_is_answered_first_with_no_model(open_chat, clock, tmp_path, weekday, order):
    clock.now += timedelta(days=weekday - clock.now.weekday())
    chat = open_chat(model="none")
    load(chat, tmp_path, clock())
    for each in CHATS:
        for question in each.questions[::order]:
            reply = chat.process_message(each.asker, question).text
            assert ANSWERS[question] in reply.partition("\n- ")[2].partition("\n- ")[0], reply


@pytest.mark.sqlite_only
def test_demo_ignores_the_users_settings_and_leaves_nothing_behind(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / ".env").write_text("AKIRA_DATABASE=mine.db\nAKIRA_RETENTION_DAYS=1\n")
    env = {"TMPDIR": str(scratch), "AKIRA_RECALL_LIMIT": "0"}
    with Server([sys.executable, "-m", "akira", "demo", "--no-browser", "--port", "{port}"], tmp_path, env) as demo:
        with httpx.Client(base_url=demo.url, timeout=60) as client:
            assert [each["text"] for each in client.get("/inspection/suggestions").json()] == list(ANSWERS)
            assert "latex" in client.post("/v1/messages?user=maya", json={"text": "What am I allergic to?"}).text
        demo.process.terminate()
        assert demo.process.wait(60) == 0
    assert f"{demo.url}/inspector" in demo.log.read_text()
    assert [*scratch.iterdir(), *tmp_path.rglob("*.db")] == []


@pytest.mark.sqlite_only
def test_a_port_that_is_taken_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = akira("demo", "--no-browser", "--port", taken.getsockname()[1])
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot listen there" in result.stderr
