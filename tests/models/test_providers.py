"""The providers' real clients, against a loopback server that plays back answers in their formats."""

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
    assert chat.engine.main.models.extract(Notes, "Take notes.", "…", max_tokens=300).topic == "funje"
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
        chat.engine.main.models.extract(Notes, "Take notes.", "…")
    assert {"responseJsonSchema", "maxOutputTokens"} <= server.requests[-1]["generationConfig"].keys()


QUERIES = {"queries": ["cofre"]}


def look_up(chat, server):
    """A turn whose script has a search and an answer. Gives the two requests."""
    chat.remember(ANA, "O cofre fica na despensa")
    assert chat.process_message(ANA, "bom dia").text == "Na despensa."
    first, second = server.requests
    assert ["despensa" in json.dumps(each) for each in (first, second)] == [False, True]
    assert "read_memory" in json.dumps(first["tools"])
    return first, second


def test_ollama_looks_something_up(open_chat, server, ollama):
    searching = from_ollama("", "stop")
    searching[1]["message"]["tool_calls"] = [{"function": {"name": "search_memory", "arguments": QUERIES}}]
    server.script = [searching, from_ollama("Na despensa.", "stop")]
    look_up(open_chat(model=ollama), server)


def test_an_ollama_model_without_tools_is_asked_without_them(open_chat, server, ollama):
    server.script = [[400, {"error": "small does not support tools"}], from_ollama("Olá", "stop")]
    assert open_chat(model=ollama).process_message(ANA, "olá").text == "Olá"
    assert not server.requests[-1].get("tools")


def test_gemini_looks_something_up_and_gets_its_signature_back(open_chat, server, gemini):
    searching = from_gemini("", "STOP")
    call = {"functionCall": {"name": "search_memory", "args": QUERIES}, "thoughtSignature": "c2lnbmVk"}
    searching[1]["candidates"][0]["content"]["parts"] = [call]
    server.script = [searching, from_gemini("Na despensa.", "STOP")]
    assert "c2lnbmVk" in json.dumps(look_up(open_chat(model=gemini), server)[1])


def test_anthropic_looks_something_up_with_a_cached_prefix_and_its_thoughts(open_chat, server):
    def answer(reason, *content):
        usage = {"input_tokens": 30, "output_tokens": 7}
        message = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "usage": usage}
        return [200, {**message, "content": content, "stop_reason": reason}]

    client = pytest.importorskip("langchain_anthropic").ChatAnthropic
    thought = {"type": "thinking", "thinking": "Vou procurar.", "signature": "signed"}
    call = {"type": "tool_use", "id": "toolu_1", "name": "search_memory", "input": QUERIES}
    server.script = [answer("tool_use", thought, call), answer("end_turn", {"type": "text", "text": "Na despensa."})]
    first, second = look_up(open_chat(model=client(model="claude", api_key="key", base_url=server.url)), server)
    assert first["system"][-1]["cache_control"] == {"type": "ephemeral"}
    assert second["messages"][-2]["content"][0] == thought


@pytest.fixture
def openai(server):
    client = pytest.importorskip("langchain_openai").ChatOpenAI
    return lambda name, **options: client(model=name, api_key="key", base_url=server.url, **options)


def test_openai_looks_something_up_without_the_reasoning_that_rules_out_tools(open_chat, server, openai):
    def answer(reason, **message):
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        return [200, {"id": "c", "object": "chat.completion", "created": 0, "model": "gpt", "choices": [choice]}]

    call = {"id": "c1", "type": "function", "function": {"name": "search_memory", "arguments": json.dumps(QUERIES)}}
    server.script = [answer("tool_calls", content=None, tool_calls=[call]), answer("stop", content="Na despensa.")]
    first, _ = look_up(open_chat(model=openai("gpt-5.6-luna")), server)
    assert first["reasoning_effort"] == "none"
    assert "prompt_cache_breakpoint" in first["messages"][0]["content"][0]


def test_openais_responses_api_keeps_no_prompt_and_gets_its_reasoning_back(open_chat, server, openai):
    def answer(*output):
        response = {"id": "resp_1", "object": "response", "created_at": 0, "model": "gpt", "status": "completed"}
        return [200, {**response, "output": output, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}]

    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "search_memory"}
    text = {"type": "output_text", "text": "Na despensa.", "annotations": []}
    said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    server.script = [answer(thought, {**call, "arguments": json.dumps(QUERIES)}), answer(said)]
    first, second = look_up(open_chat(model=openai("gpt-6", use_responses_api=True)), server)
    assert (first["store"], first["include"]) == (False, ["reasoning.encrypted_content"])
    assert "prompt_cache_breakpoint" in first["input"][0]["content"][0]
    assert "sealed" in json.dumps(second["input"])


def test_openais_empty_account_is_named_and_not_tried_again(open_chat, server, openai):
    server.script = [[429, {"error": {"message": "Check your plan.", "code": "insufficient_quota"}}]] * 3
    with pytest.raises(ModelError, match="no credit left"):
        open_chat(model=openai("gpt-4o", max_retries=0)).process_message(ANA, "olá")
    assert len(server.requests) == 1


def test_geminis_bad_key_is_named(open_chat, server, gemini):
    error = {"code": 400, "message": "API key not valid. Please pass a valid API key.", "status": "INVALID_ARGUMENT"}
    server.script = [[400, {"error": error}]] * 3
    with pytest.raises(ModelError, match="refused the API key"):
        open_chat(model=gemini).process_message(ANA, "olá")
