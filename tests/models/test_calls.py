"""The real ChatMistralAI, over HTTP, against the loopback stand-in."""

import asyncio
import importlib.util

import pytest

from akira import Conversation, InputError, Message, ModelError
from akira.models import calls, retries
from tests.support.mistral import BreakOff, Failure
from tests.support.models import Gate, Scripted

ANA = Conversation(user="ana")
BOTH = pytest.mark.parametrize(
    "ask",
    [
        lambda chat: chat.process_message(ANA, Message(text="olá", id="m1")),
        lambda chat: asyncio.run(chat.aprocess_message(ANA, Message(text="olá", id="m1"))),
    ],
    ids=["sync", "async"],
)


@pytest.fixture
def chat(open_chat, mistral, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_PAUSE", 0.001)
    return open_chat(model=None)


@BOTH
def test_a_key_is_enough_to_get_mistral(chat, mistral, ask):
    mistral.answer = "Olá, kamba!"
    reply = ask(chat)
    assert (reply.text, reply.usage) == ("Olá, kamba!", {"input_tokens": 30, "output_tokens": 7, "total_tokens": 37})
    assert [tool["function"]["name"] for tool in mistral.requests[0]["tools"]] == [
        "search_memory",
        "read_memory",
        "propose_forgetting",
    ]


def test_one_client_serves_one_event_loop_after_another(chat):
    assert [asyncio.run(chat.aprocess_message(ANA, text)).text for text in "abc"] == ["Ok."] * 3


def test_any_history_comes_in_an_order_that_mistral_accepts_with_each_speaker_named(chat, mistral):
    ana, rui, eva = (Conversation(user=user, group="g") for user in ("ana", "rui", "eva"))
    chat.record_reply(ana, "Bem-vindos!")
    chat.record_reply(ana, "Posso ajudar?")
    chat.listen(ana, Message(text="quem vem?", name="Ana", id="m1"))
    chat.listen(rui, Message(text="", kind="sticker", name="Rui"))
    chat.listen(eva, Message(text="eu vou", name="Eva", forwarded=True))
    chat.record_reply(eva, "Anotado.")
    chat.process_message(ana, Message(text="quem vem?", id="m1"))
    # The turn's own sections stand before the last message, with an empty line after them.
    assert [(each["role"], each["content"].split("\n\n")[-1]) for each in mistral.requests[-1]["messages"][2:]] == [
        ("assistant", "Bem-vindos!\nPosso ajudar?"),
        ("user", '"Rui": [sticker] ""\n"Eva": [forwarded] "eu vou"'),
        ("assistant", "Anotado."),
        ("user", '"Ana": "quem vem?"'),
    ]


def test_the_stand_in_refuses_what_mistral_would(chat, mistral):
    with pytest.raises(Exception, match="400"):
        chat.engine.services("default").models.chat.invoke([("user", "olá"), ("assistant", "olá")])
    mistral.refused.clear()


def test_a_rate_limit_is_retried_after_the_time_that_it_names(chat, mistral, monkeypatch):
    pauses, pause_after = [], calls.Attempts.pause_after
    monkeypatch.setattr(calls.Attempts, "pause_after", lambda *given: pauses.append(pause_after(*given)) or pauses[-1])
    mistral.script = [Failure(429, {"Retry-After": "0.05"})]
    assert chat.process_message(ANA, "olá").text == "Ok."
    assert pauses == [0.05]


@BOTH
@pytest.mark.parametrize(
    ("failure", "requests", "reason"),
    [
        (Failure(401), 1, r"refused the API key \(HTTP 401\)"),
        (Failure(503), 3, "HTTP 503"),
        (Failure(429, {"Retry-After": "3600"}), 1, "rate limit"),
        (BreakOff(""), 3, "broke off"),
        ("", 1, "empty"),
    ],
)
def test_a_failure_is_clear_bounded_and_loses_nothing(chat, mistral, ask, failure, requests, reason):
    mistral.answer = failure
    with pytest.raises(ModelError, match=reason):
        ask(chat)
    assert len(mistral.requests) == requests
    mistral.answer = "Agora sim."
    ask(chat)
    assert [message.text for message in chat.history(ANA)] == ["olá", "Agora sim."]


@BOTH
def test_a_provider_that_hangs_meets_the_deadline(open_chat, mistral, ask):
    chat, gate = open_chat(model=None, model_timeout=0.3), Gate()
    mistral.script = [gate]
    with pytest.raises(ModelError, match=r"within 0\.3 seconds"):
        ask(chat)
    gate.release.set()
    assert [message.text for message in chat.history(ANA)] == ["olá"]


@pytest.mark.parametrize("cleanly", [False, True])
def test_a_stream_that_breaks_off_is_neither_stored_nor_repeated(open_chat, mistral, cleanly):
    chat, pieces = open_chat(model=None, fallback_model=Scripted(), memory_tool=False), []
    mistral.script = [BreakOff("metade da", cleanly)]
    with pytest.raises(ModelError, match="broke off"):
        pieces.extend(chat.stream_message(ANA, Message(text="olá", id="m1")))
    assert "".join(pieces) == "metade da"
    assert "".join(chat.stream_message(ANA, Message(text="olá", id="m1"))) == "Ok."
    assert [message.text for message in chat.history(ANA)] == ["olá", "Ok."]


@BOTH
def test_the_fallback_answers_when_the_model_cannot(open_chat, mistral, ask):
    mistral.answer = Failure(401)
    assert ask(open_chat(model=None, fallback_model=Scripted(answer="de reserva"))).text == "de reserva"


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [
        ("gemini:gemini-3.5-flash-lite", "langchain_google_genai", "gemini"),
        ("ollama:llama3.2:3b", "langchain_ollama", "ollama"),
        ("openai:gpt-5-mini", "langchain_openai", "openai"),
        ("huggingface:HuggingFaceTB/SmolLM2-135M-Instruct", "langchain_huggingface", "huggingface"),
    ],
)
def test_a_missing_provider_names_the_extra_to_install(open_chat, name, module, extra):
    if importlib.util.find_spec(module):
        pytest.skip("it is installed")
    with pytest.raises(InputError, match=rf"install akira-memory\[{extra}\]"):
        open_chat(model=name)


@pytest.mark.parametrize(
    ("name", "reason"), [("gpt", "provider:name"), ("mistral:small", "MISTRAL_API_KEY"), ("x:y", "x:y")]
)
def test_a_model_that_cannot_be_opened_is_refused_at_the_start(open_chat, name, reason):
    with pytest.raises(InputError, match=reason):
        open_chat(model=name)


def test_an_openai_compatible_server_is_reached_by_its_base_url(open_chat, mistral, monkeypatch):
    pytest.importorskip("langchain_openai")
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setenv("OPENAI_BASE_URL", mistral.url)
    assert open_chat(model="openai:any").process_message(ANA, "olá").text == "Ok."


@pytest.mark.local_model
def test_a_real_model_generates_a_reply(open_chat):
    """The model is too small to answer well. This proves the path, not the answer."""
    chat = open_chat(model="huggingface:HuggingFaceTB/SmolLM2-135M-Instruct", model_timeout=600)
    reply = chat.process_message(ANA, "What is the capital of France?")
    assert reply.text.strip()
    assert "<rules>" not in reply.text, "the prompt must not come back as part of the reply"
    assert chat.history(ANA)[-1].text == reply.text
