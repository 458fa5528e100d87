import asyncio

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from akira import Conversation, InputError, ModelError, Specialist
from tests.support.mistral import CallTool
from tests.support.prompts import bury

ANA = Conversation(user="ana")


@tool
def rate(currency: str) -> str:
    """Today's exchange rate."""
    if currency == "???":
        raise RuntimeError("postgres://admin@internal")
    return f"1 {currency} = 912 Kz"


def calls(name, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": "a1b2c3d4e"}])


@pytest.mark.parametrize("off", [{"memory_tool": False}, {"memory_tokens": 0}, {"recall_limit": 0}])
def test_with_no_tools_none_are_bound(open_chat, model, off):
    open_chat(**off).process_message(ANA, "olá")
    assert model.bound == []


@pytest.mark.parametrize(
    "ask",
    [
        lambda chat: chat.process_message(ANA, "e o dólar?").text,
        lambda chat: asyncio.run(chat.aprocess_message(ANA, "e o dólar?")).text,
        lambda chat: "".join(chat.stream_message(ANA, "e o dólar?")),
    ],
    ids=["sync", "async", "stream"],
)
def test_a_tools_result_reaches_mistral_and_only_the_answer_is_kept(open_chat, mistral, ask):
    chat = open_chat(model=None, tools=[rate])
    mistral.script = [CallTool("rate", {"currency": "USD"}), "Está a 912."]
    assert ask(chat) == "Está a 912."
    assert mistral.requests[-1]["messages"][-1]["content"] == "1 USD = 912 Kz"
    assert [message.text for message in chat.history(ANA)] == ["e o dólar?", "Está a 912."]
    assert chat.process_message(ANA, "obrigada").usage["total_tokens"] == 37


@pytest.mark.parametrize(
    ("request_", "told"),
    [(calls("rate", currency="???"), "RuntimeError"), (calls("rate"), "currency"), (calls("x"), "no such tool")],
)
def test_a_failing_tool_does_not_lose_the_turn(open_chat, model, request_, told):
    model.script = [request_, "Não consegui ver."]
    assert open_chat(tools=[rate]).process_message(ANA, "e o dólar?").text == "Não consegui ver."
    assert told in model.calls[-1][-1].text
    assert "internal" not in model.prompt


def test_the_loop_is_bounded_and_ends_with_no_tools_on_offer(open_chat, model):
    chat = open_chat(tools=[rate], tool_rounds=20)
    model.script = [calls("rate", currency="USD")] * 20 + ["Chega."]
    assert chat.process_message(ANA, "e o dólar?").text == "Chega."
    assert (len(model.bound), len(model.calls)) == (20, 21)
    model.answer = calls("rate", currency="USD")
    with pytest.raises(ModelError, match="kept calling tools"):
        chat.process_message(ANA, "e o euro?")


def test_an_operators_tool_keeps_its_name(open_chat, model):
    def search_memory(query: str) -> str:
        """The shop's own archive."""
        return "do arquivo"

    model.script = [calls("search_memory", query="cofre")]
    open_chat(tools=[search_memory]).process_message(ANA, "onde está o cofre?")
    assert (model.bound[0], model.calls[-1][-1].text) == (["search_memory"], "do arquivo")


def test_no_stream_shows_a_tool_call_its_result_or_the_text_before_it(chat, model):
    chat.listen(ANA, "o cofre fica na despensa")
    bury(chat, ANA)
    looking = calls("search_memory", queries=["cofre"]).model_copy(update={"content": "Deixa-me ver."})
    model.script = [looking, "Na despensa."] * 2
    assert list(chat.stream_message(ANA, "olá")) == ["Na", " despensa."]
    run = chat.graph.stream(
        {"messages": "olá", "user": "ana"}, {"configurable": {"thread_id": "t"}}, stream_mode="messages"
    )
    streamed = [message for message, _ in run if message.type != "human"]
    assert "".join(message.text for message in streamed if message.type != "ai") == "Na despensa."
    assert not any(message.type == "tool" or message.tool_calls or "Deixa" in message.text for message in streamed)


def test_a_turns_usage_sums_its_calls(open_chat, mistral):
    mistral.script = [CallTool("search_memory", {"queries": ["cofre"]}), CallTool("read_memory", {"message": 1})]
    assert open_chat(model=None).process_message(ANA, "olá").usage["total_tokens"] == 3 * 37
    first, *later = mistral.requests
    assert all((each["tools"], each["messages"][:2]) == (first["tools"], first["messages"]) for each in later)


def test_a_specialist_gets_this_conversation_its_own_tools_and_no_place_in_the_stream(open_chat, model):
    banker = Specialist(name="banker", description="Money.", prompt="És bancário.", tools=[rate])
    chat = open_chat(specialists=[banker], memory_tool=False)
    chat.listen(Conversation(user="rui"), "devo dólares ao banco")
    model.script = [calls("banker", task="vê o dólar"), calls("rate", currency="USD"), "nota interna", "Está a 912."]
    assert "".join(chat.stream_message(ANA, "como está o dólar?")) == "Está a 912."
    assert model.bound == [["banker"], ["rate"], ["rate"], ["banker"]]
    assert model.prompts[1].startswith("És bancário.")
    assert model.prompts[1].endswith("como está o dólar?\n\nYour task: vê o dólar")
    assert model.calls[-1][-1].text == "nota interna"
    assert "devo" not in "".join(model.prompts)


def test_a_compiled_graph_as_specialist_keeps_nothing_between_conversations(open_chat, model):
    seen, saver = [], InMemorySaver()

    def answer(state):
        seen.append(str(state["messages"]))
        return {"messages": AIMessage("parecer")}

    graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(saver)
    chat = open_chat(specialists=[Specialist(name="lawyer", description="Law.", graph=graph)])
    for user, text in [("ana", "o meu divórcio"), ("rui", "a minha herança")]:
        model.script = [calls("lawyer", task="ajuda")]
        chat.process_message(Conversation(user=user), text)
        assert model.calls[-1][-1].text == "parecer"
    assert "divórcio" in seen[0]
    assert "divórcio" not in seen[1]
    assert list(saver.list(None)) == []


def test_a_specialist_needs_a_prompt_or_a_graph():
    with pytest.raises(InputError, match="either a prompt or a graph"):
        Specialist(name="empty", description="Nothing.")
