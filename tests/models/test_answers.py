"""How answers are read: the real Mistral and OpenAI clients, over HTTP, against the loopback stand-in."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessage
from pydantic import BaseModel

from akira import Conversation, Message, ModelError
from akira.models import Usage
from akira.models.answers import ThoughtFilter, without_thinking
from tests.support.mistral import USAGE, CallTool, Failure
from tests.support.models import Scripted

ANA = Conversation(user="+244923000111")
THOUGHT = "<think> Ela quer saber de geografia.\n</think>\n\nÉ Maputo."


class Notes(BaseModel):
    topic: str = ""


def weather(city: str) -> str:
    """The weather in a city."""
    return f"31 graus em {city}"


def models_of(chat):
    return chat.engine.main.models


@pytest.fixture(params=["mistral", "openai"])
def name(request, mistral, monkeypatch):
    pytest.importorskip("langchain_openai" if request.param == "openai" else "langchain_mistralai")
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setenv("OPENAI_BASE_URL", mistral.url)
    return f"{request.param}:small"


@pytest.fixture
def chat(open_chat, name):
    return open_chat(model=name, summary_model=name, tools=[weather])


@pytest.mark.parametrize(
    ("said", "reason"), [("stop", "stop"), ("model_length", "length"), ("content_filter", "content_filter")]
)
def test_a_reply_says_how_it_ended_and_so_does_its_redelivery(chat, mistral, said, reason):
    mistral.finish_reason = said
    assert [chat.process_message(ANA, Message("olá", id="m1")).finish_reason for _ in range(2)] == [reason] * 2
    assert "".join(chat.stream_message(ANA, Message("e então?", id="m2"))) == "Ok."
    assert chat.process_message(ANA, Message("e então?", id="m2")).finish_reason == reason


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ({"stop_reason": "max_tokens"}, "length"),
        ({"incomplete_details": {"reason": "max_output_tokens"}}, "length"),
        ({"finish_reason": "eos_token"}, "stop"),
        ({"finish_reason": "STOPSTOP", "model_provider": "google_genai"}, "stop"),
        ({"finish_reason": "LANGUAGE", "model_provider": "google_genai"}, "other"),
    ],
)
def test_other_providers_words_for_an_ending_are_understood(open_chat, details, reason):
    chat = open_chat(model=Scripted(answer=AIMessage("Ferve a", response_metadata=details)))
    assert chat.process_message(ANA, "olá").finish_reason == reason


def test_an_answer_that_was_filtered_whole_is_an_error_that_says_so(chat, mistral):
    mistral.answer, mistral.finish_reason = "", "content_filter"
    with pytest.raises(ModelError, match="content filter"):
        chat.process_message(ANA, "olá")


def test_background_output_that_was_cut_off_is_refused_and_still_counted(chat, mistral):
    mistral.answer, mistral.finish_reason, spent = '{"topic": "funje"}', "length", []
    with pytest.raises(ModelError, match="cut off"):
        models_of(chat).extract(Notes, "Take notes.", "…", on_usage=spent.append)
    assert spent == [Usage("small", 30, 7)]
    labels = {"purpose": "background", "direction": "input", "model": "small"}
    assert chat.engine.metrics.registry.get_sample_value("akira_model_tokens_total", labels) == 30


def test_tokens_are_estimated_for_a_model_that_reports_none(open_chat):
    models, spent = models_of(open_chat(summary_model=Scripted(answer='{"topic": "funje"}'))), []
    for size in (0, 300):
        models.extract(Notes, "Take notes.", "a" * size, on_usage=spent.append)
    assert (spent[0].model, spent[0].output_tokens) == ("FakeModel", 6)
    assert spent[1].input_tokens - spent[0].input_tokens == 100


def test_the_schema_is_enforced_and_the_output_bounded(chat, mistral):
    mistral.answer = '<think>{"topic": "não"}</think> {"topic": "funje"}'
    assert models_of(chat).extract(Notes, "Take notes.", "…", max_tokens=500).topic == "funje"
    [request] = mistral.requests
    assert "topic" in request["response_format"]["json_schema"]["schema"]["properties"]
    assert 500 <= (request.get("max_tokens") or request["max_completion_tokens"]) < 10_000


@pytest.mark.parametrize(
    "notice",
    [
        "Error: rate limit exceeded",
        '{"error": {"message": "no credit"}}',
        "<html><body>Bad gateway</body></html>",
    ],
)
def test_an_error_sent_as_an_answer_is_no_answer(open_chat, notice):
    models = models_of(open_chat(summary_model=Scripted(answer=notice)))
    with pytest.raises(ModelError, match="not a valid"):
        models.extract(Notes, "Take notes.", "…")


def test_the_cache_key_is_stable_differs_by_room_and_hides_the_user(chat, mistral):
    mistral.usage = {**USAGE, "prompt_tokens_details": {"cached_tokens": 16}}
    replies = [chat.process_message(who, "olá") for who in (ANA, ANA, Conversation(user="rui"))]
    first, second, other = (request["prompt_cache_key"] for request in mistral.requests)
    assert first == second != other
    assert "923000111" not in first
    assert replies[0].usage["cached_tokens"] == 16


def test_a_server_that_refuses_an_option_is_asked_without_it_from_then_on(chat, mistral):
    mistral.answer = lambda request: Failure(400) if "prompt_cache_key" in request else "Ok."
    assert [chat.process_message(ANA, text).text for text in "ab"] == ["Ok."] * 2
    assert ["prompt_cache_key" in request for request in mistral.requests] == [True, False, False]


def test_a_tool_call_that_cannot_be_read_goes_back_to_the_model(chat, mistral):
    mistral.script = [CallTool("weather", "{city: Luanda"), CallTool("weather", {"city": "Luanda"}), "Faz calor."]
    assert chat.process_message(ANA, "como está o tempo?").text == "Faz calor."
    assert "not a valid JSON" in mistral.requests[1]["messages"][-1]["content"]
    assert mistral.requests[2]["messages"][-1]["content"] == "31 graus em Luanda"


def test_broken_tool_calls_end_with_the_rounds(open_chat, name, mistral):
    mistral.answer = lambda request: CallTool("weather", "nope") if request.get("tools") else "Não sei."
    assert open_chat(model=name, tools=[weather], tool_rounds=2).process_message(ANA, "e o tempo?").text == "Não sei."
    assert len(mistral.requests) == 3


def test_thoughts_reach_no_reply_stream_event_or_history(chat, mistral):
    async def events():
        return [event async for event in chat.graph.astream_events(run, version="v2")]

    mistral.answer, run = THOUGHT, {"user": ANA.user, "messages": [("user", "e a capital?")]}
    assert chat.process_message(ANA, "qual é a capital?").text == "É Maputo."
    assert "".join(chat.stream_message(ANA, "qual é?")) == "É Maputo."
    streamed = [message for message, _ in chat.graph.stream(run, stream_mode="messages") if message.type != "human"]
    assert "".join(message.text for message in streamed) == "É Maputo."
    seen = repr(asyncio.run(events()))
    assert "Maputo" in seen
    assert "geografia" not in seen + json.dumps(chat.export_user(ANA.user, hub=ANA.hub))


def test_a_callback_hears_of_each_call_once(chat):
    counter = UsageMetadataCallbackHandler()
    chat.process_message(ANA, "olá", config={"callbacks": [counter]})
    assert [usage["total_tokens"] for usage in counter.usage_metadata.values()] == [37]


def test_thoughts_are_not_stored_from_a_callers_own_model(open_chat):
    assert open_chat().record_reply(ANA, THOUGHT).text == "É Maputo."


@pytest.mark.parametrize(
    ("raw", "answer"),
    [
        ("\n<THINKING>a</thinking> b <think>c</think>d", "b d"),
        ("[THINK]a[/THINK]b", "b"),
        ("<think>never ends", ""),
        ("the template opened it\n</think>\n\nb", "b"),
        ("Use `<think>` and `</think>` around it.", None),
        ("The <think> tag opens a thought, and 2 < 3 [sic] <", None),
    ],
)
def test_only_thoughts_are_taken_out(raw, answer):
    assert without_thinking(raw) == (raw if answer is None else answer)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "thi", "nk>", "a", " ", "\n", "`"])), st.integers(1, 9))
def test_where_a_stream_is_split_makes_no_difference(parts, size):
    text, whole, split = "".join(parts), ThoughtFilter(), ThoughtFilter()
    pieces = [split.feed(text[start : start + size]) for start in range(0, len(text), size)]
    assert "".join(pieces) + split.end() == whole.feed(text) + whole.end()
