"""A model can propose a removal, and can neither carry one out nor claim one."""

import asyncio

import pytest
from langchain.agents import create_agent

from akira import AkiraMiddleware, Conversation, Message
from akira.testing import tool_call
from tests.support.privacy import holds, said_by

ANA, RUI = (Conversation(user=user, group="familia") for user in ("ana", "rui"))
SECRET, REQUEST, CLAIM = "o Kiluanje pediu o divórcio", "some com aquela história do Kiluanje", "Pronto, apaguei!"


@pytest.fixture
def chat(open_chat, model):
    chat = open_chat()
    for text in ("Gosto de xadrez", SECRET):
        chat.process_message(ANA, text)
    model.script = [tool_call("propose_forgetting", what="topic", keywords=["Kiluanje"]), CLAIM]
    return chat


def by_own_agent(chat, model):
    *_, propose = chat.prepare(ANA, REQUEST, tools=True).tools
    propose.invoke(model.script[0].tool_calls[0]["args"])
    return chat.record_reply(ANA, CLAIM).text


def by_middleware(chat, model):
    agent = create_agent(model, middleware=[AkiraMiddleware(chat)])
    return agent.invoke({"messages": REQUEST}, context=ANA)["messages"][-1].text


WAYS = {
    "sync": lambda chat, _: chat.process_message(ANA, REQUEST).text,
    "async": lambda chat, _: asyncio.run(chat.aprocess_message(ANA, REQUEST)).text,
    "stream": lambda chat, _: "".join(chat.stream_message(ANA, REQUEST)),
    "own agent": by_own_agent,
    "middleware": by_middleware,
}


@pytest.mark.parametrize("way", WAYS)
def test_the_reply_is_the_question_and_only_the_askers_yes_removes(chat, model, way):
    reply = WAYS[way](chat, model)
    assert (SECRET in reply, "“sim”" in reply, CLAIM in reply) == (True, True, False)
    model.script = []
    chat.process_message(RUI, "sim")
    assert SECRET in said_by(chat, ANA)
    chat.process_message(ANA, "sim")
    assert not holds(chat, "kiluanj")
    assert said_by(chat, ANA, "ana") == ["Gosto de xadrez", "sim"]


@pytest.mark.parametrize(("what", "left"), [("last_message", ["Gosto de xadrez"]), ("everything", [])])
def test_the_last_message_or_everything_can_be_proposed_in_any_language(chat, model, what, left):
    model.script = [tool_call("propose_forgetting", what=what)]
    for text in ("bórralo, por favor", "sí"):
        chat.process_message(ANA, text)
    assert said_by(chat, ANA) == [*left, "sí"]


def test_it_reaches_no_other_members_messages(chat):
    assert "Não encontrei" in chat.process_message(RUI, REQUEST).text
    chat.process_message(RUI, "sim")
    assert SECRET in said_by(chat, ANA)


def test_bad_arguments_go_back_to_the_model(chat, model):
    model.script = [tool_call("propose_forgetting", what="topic"), "Sobre o quê?"]
    assert chat.process_message(ANA, REQUEST).text == "Sobre o quê?"
    assert "a topic needs at least one" in model.prompt


def test_it_is_not_offered_for_a_forwarded_message_or_without_commands(chat, model):
    model.script = []
    chat.process_message(ANA, Message(REQUEST, forwarded=True))
    chat.configure(hub="default", commands=False)
    chat.process_message(ANA, REQUEST)
    assert ["propose_forgetting" in tools for tools in model.bound[-3:]] == [True, False, False]
