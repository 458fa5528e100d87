from pathlib import Path

import pytest
from langchain_core.tools import tool

from akira import Conversation, InputError
from tests.support.models import Scripted

ANA = Conversation(user="ana")
IN_GROUP = Conversation(user="ana", group="g")


@tool
def weather() -> str:
    """The weather."""
    return "sol"


@tool
def news() -> str:
    """The news."""
    return "nada"


def persona_of(chat, model, conversation):
    chat.process_message(conversation, "olá")
    return model.prompt.partition("\n")[0]


def test_settings_go_from_manager_to_hub_to_group_to_session_for_every_worker(open_chat, model):
    one, other = open_chat(persona="geral"), open_chat(persona="geral")
    one.configure(hub="default", persona="do hub")
    assert one.configure(hub="default", group="g", persona="do grupo", commands=False) == {
        "persona": "do grupo",
        "commands": False,
    }
    places = [Conversation(user="ana", hub="h"), ANA, IN_GROUP]
    assert [persona_of(other, model, place) for place in places] == ["geral", "do hub", "do grupo"]

    one.get_or_create_session(IN_GROUP, persona="da sessão")
    assert persona_of(other, model, IN_GROUP) == "da sessão"
    assert persona_of(other, model, Conversation(user="rui", group="g")) == "do grupo"

    one.end_session(IN_GROUP)
    assert one.configure(hub="default", group="g", persona=None) == {"commands": False}
    assert persona_of(other, model, IN_GROUP) == "do hub"


def test_a_hub_can_name_its_own_model_or_none(chat, model, mistral):
    chat.configure(hub="default", model="mistral:mistral-large-latest")
    chat.process_message(ANA, "olá")
    assert mistral.requests[-1]["model"] == "mistral-large-latest"
    chat.configure(hub="default", model="none")
    assert "memória" in chat.process_message(ANA, "o que é um quasar?").text
    assert model.calls == []


def test_a_session_overrides_model_and_tools_until_it_ends(open_chat, model):
    chat, own = open_chat(tools=[weather]), Scripted(answer="da sessão")
    session = chat.get_or_create_session(ANA, model=own, tools=["weather", news])
    assert chat.get_or_create_session(ANA) == session
    assert chat.process_message(ANA, "olá").text == "da sessão"
    assert own.bound == [["weather", "news", "search_memory", "read_memory", "propose_forgetting"]]

    chat.end_session(ANA)
    assert chat.process_message(ANA, "olá").text == "Ok."
    assert model.bound == [["weather", "search_memory", "read_memory", "propose_forgetting"]]
    assert chat.get_or_create_session(ANA).id != session.id


def test_talk_keeps_a_session_alive_and_silence_ends_it_with_its_episode(chat, clock):
    chat.get_or_create_session(ANA, model=Scripted(answer="da sessão"))
    for _ in range(3):
        clock.advance(minutes=20)
        chat.flush()
        assert chat.process_message(ANA, "Fala sobre a malária").text == "da sessão"
    clock.advance(minutes=31)
    chat.flush()
    assert chat.engine.services("default").session_objects == {}
    assert len(chat.episodes(ANA)) == 1
    assert chat.process_message(ANA, "olá").text == "Ok."


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda chat: chat.configure(hub="default", database="x"), "database"),
        (lambda chat: chat.configure(hub="default", timezone="Luanda"), "timezone"),
        (lambda chat: chat.configure(hub="default", model="gpt"), "model"),
        (lambda chat: chat.configure(hub="", persona="x"), "hub"),
        (lambda chat: chat.get_or_create_session(ANA, colour="red"), "colour"),
        (lambda chat: chat.get_or_create_session(ANA, model=7), "model"),
        (lambda chat: chat.get_or_create_session(ANA, tools=["unknown"]), "tools"),
    ],
)
def test_a_bad_setting_is_refused_by_name(chat, call, field):
    with pytest.raises(InputError, match=f"^{field}:"):
        call(chat)
    assert chat.configure(hub="default") == {}


@pytest.mark.sqlite_only
def test_each_hub_can_have_a_database_of_its_own(open_chat, model, tmp_path):
    words = {"default": "imbondeiro", "../Loja": "welwitschia", "../loja": "palanca"}
    chat = open_chat(database_per_hub=True)
    for hub, word in words.items():
        chat.process_message(Conversation(user="ana", hub=hub), f"Fala sobre {word}")
    chat.shutdown()

    held = [
        [word for word in words.values() if word.encode() in Path(file).read_bytes()] for file in tmp_path.rglob("*.db")
    ]
    assert sorted(held) == sorted([word] for word in words.values())
    open_chat(database_per_hub=True).process_message(Conversation(user="ana", hub="../loja"), "onde vive?")
    assert "palanca" in model.prompt
