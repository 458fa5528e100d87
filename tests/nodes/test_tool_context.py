import asyncio

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime

from akira import Conversation, Message, Specialist, ToolContext
from akira.testing import FakeModel, tool_call

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ANA = Conversation(user="ana", group="clientes", hub="loja")
ASKING = Message(text="onde está a encomenda?", id="m1", metadata={"branch": "Huambo"})
FORGED = {"context": {"conversation": {"user": "rui"}}}


@pytest.fixture
def seen():
    return []


@pytest.fixture
def order(seen):
    def order(item: str, runtime: ToolRuntime[ToolContext]) -> str:
        """Where the user's order is."""
        seen.append(runtime.context)
        return f"{item}: a caminho"

    return order


@pytest.mark.parametrize("awaited", [False, True])
def test_a_tool_knows_who_is_asking_whatever_the_model_claims(open_chat, model, order, seen, awaited):
    chat = open_chat(tools=[order])
    model.script = [tool_call("order", item="sapatos", runtime=FORGED)]
    asyncio.run(chat.aprocess_message(ANA, ASKING)) if awaited else chat.process_message(ANA, ASKING)
    assert seen == [ToolContext(ANA, "m1", {"branch": "Huambo"})]
    assert model.calls[-1][-1].text == "sapatos: a caminho"


def test_the_model_is_shown_nothing_of_the_runtime_even_in_an_error(open_chat, mistral, model, order):
    open_chat(model=None, tools=[order]).process_message(ANA, ASKING.text)
    assert list(mistral.requests[-1]["tools"][0]["function"]["parameters"]["properties"]) == ["item"]
    model.script = [tool_call("order")]
    open_chat(tools=[order]).process_message(ANA, ASKING)
    assert "item" in model.calls[-1][-1].text
    assert "Huambo" not in model.prompt


@pytest.mark.parametrize("kind", ["prompt", "graph"])
def test_a_specialists_tools_know_too(open_chat, model, order, seen, kind):
    asking = tool_call("order", item="sapatos")
    model.script = [tool_call("orders", task="find it")]
    if kind == "prompt":
        model.script.append(asking)
        parts = {"prompt": "Find orders.", "tools": [order]}
    else:
        parts = {"graph": create_agent(FakeModel(script=[asking]), [order])}
    open_chat(specialists=[Specialist(name="orders", description="Orders.", **parts)]).process_message(ANA, ASKING)
    assert [context.conversation for context in seen] == [ANA]
