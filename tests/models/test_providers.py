"""The real Ollama and Gemini clients, against a loopback server that plays back answers in their formats."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import BaseModel

from akira import Conversation, ModelError
from akira.models import calls
from tests.support.models import Scripted

pytestmark = pytest.mark.slow
ANA = Conversation(user="ana")


class Notes(BaseModel):
    topic: str


class Playback(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        status, *lines = self.server.script.pop(0)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write("".join(json.dumps(line) + "\n" for line in lines).encode())


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Playback) as running:
        running.requests, running.script, running.url = [], [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def ollama(server, monkeypatch):
    pytest.importorskip("langchain_ollama")
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    return "ollama:small"


@pytest.fixture
def gemini(server):
    client = pytest.importorskip("langchain_google_genai").ChatGoogleGenerativeAI
    return client(model="gemini-3.5-flash-lite", api_key="test-key", base_url=server.url, max_retries=1)


def from_ollama(text, reason=None):
    said = {"model": "small", "message": {"role": "assistant", "content": text}, "done": False}
    end = {**said, "message": {"role": "assistant", "content": ""}, "done": True, "done_reason": reason}
    return [200, said, *([{**end, "prompt_eval_count": 30, "eval_count": 7}] if reason else [])]


def from_gemini(text, reason):
    return [200, {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": reason}]}]


def test_ollama_gets_a_context_that_holds_the_prompt_and_a_schema(open_chat, server, ollama):
    chat = open_chat(model=ollama, summary_model=ollama, prompt_tokens=7000)
    server.script = [from_ollama("Ferve a", "length"), from_ollama('{"topic": "funje"}', "stop")]
    assert chat.process_message(ANA, "olá").finish_reason == "length"
    assert chat.graph.engine.main.models.extract(Notes, "Take notes.", "…", max_tokens=300).topic == "funje"
    reply, notes = server.requests
    assert reply["options"]["num_ctx"] == notes["options"]["num_ctx"] > 7000
    assert (notes["format"]["required"], notes["options"]["num_predict"]) == (["topic"], 300)


def test_a_local_model_gets_its_notes_apart_from_the_message(open_chat, server, ollama):
    server.script = [from_ollama("Olá", "stop")]
    open_chat(model=ollama).process_message(ANA, "que horas são?")
    system, asked = server.requests[0]["messages"]
    assert ("<date>" in system["content"], asked["content"]) == (True, "que horas são?")


def test_the_fallback_answers_when_ollama_breaks_off_after_tokens_that_nobody_saw(open_chat, server, ollama):
    chat = open_chat(model=ollama, fallback_model=Scripted(answer="de reserva"), model_retries=0)
    server.script = [from_ollama("metade")]
    assert chat.process_message(ANA, "olá").text == "de reserva"


def test_geminis_pause_is_read_from_its_error(open_chat, server, gemini, monkeypatch):
    pauses, pause_after = [], calls.Attempts.pause_after
    monkeypatch.setattr(calls.Attempts, "pause_after", lambda *given: pauses.append(pause_after(*given)) or pauses[-1])
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.07s"}]
    limit = {"error": {"code": 429, "message": "Quota.", "status": "RESOURCE_EXHAUSTED", "details": details}}
    server.script = [[429, limit], from_gemini("Ok.", "STOP")]
    assert open_chat(model=gemini).process_message(ANA, "olá").finish_reason == "stop"
    assert pauses == [0.07]


@pytest.mark.parametrize(
    ("said", "reason"), [("MAX_TOKENS", "length"), ("SAFETY", "content_filter"), ("OTHER", "other")]
)
def test_any_ending_of_geminis_but_stop_is_unfinished(open_chat, server, gemini, said, reason):
    chat = open_chat(model=gemini, summary_model=gemini)
    server.script = [from_gemini('{"topic": "funje"}', said)] * 2
    assert chat.process_message(ANA, "olá").finish_reason == reason
    with pytest.raises(ModelError, match=r"cut off|stopped"):
        chat.graph.engine.main.models.extract(Notes, "Take notes.", "…")
    assert {"responseJsonSchema", "maxOutputTokens"} <= server.requests[-1]["generationConfig"].keys()
