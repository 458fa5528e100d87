import asyncio

import pytest
from langchain_core.messages import HumanMessage

from akira import Conversation, InputError, Message

ANA = Conversation(user="ana")
THREAD = {"configurable": {"thread_id": ANA.id}}


def said(text, id):
    return {"messages": [HumanMessage(text, id=id)], "user": "ana"}


@pytest.fixture
def chat(open_chat):
    chat = open_chat(checkpoints_kept=50)
    for text, id in [("olá", "m1"), ("moro em Luanda", "m2")]:
        chat.graph.invoke(said(text, id), THREAD, durability="sync")
    return chat


def before(chat, node):
    return next(state for state in chat.graph.get_state_history(THREAD) if state.next == (node,)).config


BRANCHES = {
    "regenerate": lambda chat: chat.graph.invoke(None, before(chat, "generate")),
    "regenerate, async": lambda chat: asyncio.run(chat.graph.ainvoke(None, before(chat, "generate"))),
    "edit under a new id": lambda chat: chat.graph.invoke(said("moro no Huambo", "m3"), before(chat, "__start__")),
    "edit under the same id": lambda chat: chat.graph.invoke(said("moro no Huambo", "m2"), THREAD),
    "fork": lambda chat: chat.graph.update_state(before(chat, "isolate"), said("moro no Huambo", "m3")),
    "fork, async": lambda chat: asyncio.run(chat.graph.aupdate_state(before(chat, "isolate"), said("no Huambo", "m3"))),
}


@pytest.mark.parametrize("branch", BRANCHES)
def test_a_branch_is_refused_with_what_to_do_instead_and_changes_nothing(chat, branch):
    history, state = chat.history(ANA), chat.graph.get_state(THREAD)
    with pytest.raises(InputError, match="edit_message"):
        BRANCHES[branch](chat)
    assert (chat.history(ANA), chat.graph.get_state(THREAD)) == (history, state)


def test_a_client_may_name_the_latest_checkpoint(chat):
    chat.graph.invoke(said("obrigada", "m3"), chat.graph.get_state(THREAD).config)
    assert len(chat.history(ANA)) == 6


def test_a_redelivery_is_no_edit(chat, model):
    chat.graph.invoke(said("moro em Luanda", "m2"), THREAD)
    chat.edit_message(ANA, "m2", "moro no Huambo")
    assert chat.process_message(ANA, Message(text="moro em Luanda", id="m2")).replayed
    assert len(model.calls) == 2
