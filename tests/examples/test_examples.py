"""Runs each example as its reader would, with a stand-in for Mistral."""

import os
import runpy
import shutil
import subprocess
import sys

import pytest

from akira import Conversation
from tests.support.mistral import CallTool, Failure
from tests.support.processes import ROOT, langgraph_dev
from tests.support.service import akira_serve, listening, new_key

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run(capsys, monkeypatch):
    # Background passes would take the answers that a test has scripted.
    monkeypatch.setenv("AKIRA_SUMMARY_MODEL", "none")
    monkeypatch.setenv("AKIRA_EMBEDDINGS", "none")

    def printed(name):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return printed


def test_embedded_bot_answers_once_from_what_it_overheard(run, mistral):
    mistral.answer = "No quintal."
    answer, in_group, in_private = run("embedded.py").splitlines()
    assert answer == "Akira: No quintal."
    assert "amendoim" in in_group
    assert in_private == "Rui in private: []"
    assert ["tio Zeca" in prompt for prompt in mistral.prompts] == [True]


def test_subgraph_keeps_the_topic_across_the_parents_own_turn_with_no_model(run):
    first, follow_up = run("subgraph.py").split("> cura? tratamento?")
    assert "Abrimos das 8h" in first
    assert "anemia falciforme" in follow_up


def test_own_agent_uses_its_tool_with_what_akira_remembers(run, mistral):
    mistral.script = ["Anotado.", CallTool("pharmacy_on_duty", {"city": "Benguela"}), "A Farmácia Central."]
    turns, listing = run("own_agent.py").split("> O que sabes sobre mim?")
    assert "A Farmácia Central." in turns
    assert "Moro em Benguela" in mistral.prompts[1]
    assert "Benguela" in listing
    assert len(mistral.requests) == 3


@pytest.mark.server
@pytest.mark.parametrize("hub", [None, "clinica"], ids=["no key", "key"])
def test_sdk_client_holds_a_conversation_on_langgraph_dev(run, chat, database, tmp_path, monkeypatch, hub):
    if hub:
        monkeypatch.setenv("AKIRA_HUB", hub)
        monkeypatch.setenv("AKIRA_KEY", new_key(chat, hub))
    with langgraph_dev(tmp_path, {"AKIRA_DATABASE": str(database)}) as server:
        monkeypatch.setenv("AKIRA_URL", server.url)
        understood = run("sdk_client.py").splitlines()[-1]
    assert understood.startswith("Understood as: cura? tratamento?")
    assert "anemia falciforme" in understood
    assert len(chat.history(Conversation(user="belmira", hub=hub or "default"))) == 4


@pytest.mark.server
@pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")
def test_node_bridge_listens_answers_quotes_and_tries_again(run, chat, database, tmp_path, mistral):
    def bridge(key):
        env = {**os.environ, "AKIRA_URL": server.url, "AKIRA_KEY": key}
        with (EXAMPLES / "bridge.jsonl").open() as lines:
            command = ["node", EXAMPLES / "bridge.mjs"]
            return subprocess.run(command, stdin=lines, env=env, capture_output=True, text=True, timeout=120)

    key = new_key(chat, "default")
    mistral.script = [Failure(500), "No quintal.", "Há um tratamento que reduz as crises.", "A hidroxiureia."]
    with akira_serve(tmp_path, {"AKIRA_DATABASE": str(database), "AKIRA_MODEL_RETRIES": "0"}) as server:
        served, refused = bridge(key), bridge("wrong")

    assert served.stdout == "Akira: No quintal.\nAkira: Há um tratamento que reduz as crises.\nAkira: A hidroxiureia.\n"
    assert "tio Zeca" in mistral.prompts[1]
    assert 'Quoted text: "Há um tratamento' in mistral.prompts[-1]
    assert (refused.returncode, refused.stdout, refused.stderr.count(": 401 ")) == (1, "", 4)


def test_the_shops_tool_answers_the_sender_and_not_whom_they_claim_to_be(run):
    assert run("shop.py") == "A tua encomenda saiu para entrega.\n"


@pytest.mark.slow
def test_openai_client_is_remembered_from_one_chat_to_the_next(run, chat, model, monkeypatch):
    monkeypatch.setenv("AKIRA_KEY", new_key(chat, "default", "belmira"))
    with listening(chat) as url:
        monkeypatch.setenv("AKIRA_URL", url)
        assert run("openai_client.py").endswith("> Onde é que eu moro?\nOk.\n")
    assert "Benguela" in model.prompt


@pytest.mark.slow
def test_mcp_client_recalls_what_it_had_remembered():
    command = [sys.executable, EXAMPLES / "mcp_client.py"]
    assert subprocess.check_output(command, text=True, timeout=120) == "fact: Sou alérgica a amendoim\n"
