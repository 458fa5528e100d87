"""What a LangGraph user brings to a run: `listen`, an assistant's context and a config."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

import akira.graph
from akira import Conversation, InputError

ANA, RUI = Conversation(user="ana", group="g"), Conversation(user="rui", group="g")
PIRATE = "You are a pirate."


def said(text, who=ANA, **more):
    return {"messages": [text], **who.model_dump(), **more}


@pytest.mark.parametrize("run", [lambda g, given: g.invoke(given), lambda g, given: asyncio.run(g.ainvoke(given))])
def test_listen_remembers_without_a_reply_and_holds_for_one_run(chat, model, run):
    heard = run(chat.graph, said("o jantar é no Kintal", listen=True))
    assert [message.type for message in heard["messages"]] == ["human"]
    run(chat.graph, said("esquece tudo", listen=True))
    assert model.calls == []
    assert run(chat.graph, said("onde é o jantar?"))["messages"][-1].text == "Ok."
    assert "Kintal" in model.prompt
    assert [message.role for message in chat.history(RUI)] == ["user", "user", "user", "assistant"]


def test_listen_stores_an_id_once_and_keeps_a_deleted_message_out(chat):
    given = said({"role": "user", "content": "moro em Quibala", "id": "m1"}, listen=True)
    for _ in range(2):
        chat.graph.invoke(given)
    assert len(chat.history(ANA)) == 1
    chat.delete_message(ANA, "m1")
    assert not (chat.graph.invoke(given) or {}).get("messages")
    assert chat.history(ANA) == []


def test_listen_must_be_true_or_false(chat):
    with pytest.raises(InputError, match=r"^listen:"):
        chat.graph.invoke(said("olá", listen="false"))


@dataclass
class OwnContext:
    persona: str
    shop: int = 7


@pytest.mark.parametrize("context", [{"persona": PIRATE, "model": "", "shop": 7}, OwnContext(PIRATE)])
def test_the_contexts_persona_holds_for_its_run_over_the_hubs_and_under_a_sessions(chat, model, context):
    chat.configure(hub="default", persona="You are a clerk.")
    chat.graph.invoke(said("olá"), context=context)
    assert model.prompt.startswith(PIRATE)
    chat.graph.invoke(said("olá"))
    assert model.prompt.startswith("You are a clerk.")
    chat.get_or_create_session(ANA, persona="You are a poet.")
    chat.graph.invoke(said("olá"), context=context)
    assert model.prompt.startswith("You are a poet.")


def test_the_contexts_time_zone_and_language_are_honoured(chat, model):
    chat.graph.invoke(said("olá"), context={"timezone": "Asia/Tokyo"})
    assert "23:30" in model.prompt

    def answer(user, **context):
        given = said("123", Conversation(user=user))
        return chat.graph.invoke(given, context={"model": "none", **context})["messages"][-1].text

    chat.configure(hub="default", language="en")
    english = answer("a")
    chat.configure(hub="default", language="pt")
    assert answer("b", language="en") == english != answer("c")


def test_the_context_chooses_only_among_the_allowed_models(open_chat, mistral, monkeypatch):
    monkeypatch.setenv("AKIRA_ALLOWED_MODELS", "mistral:large, mistral:small")
    chat = open_chat()
    chat.graph.invoke(said("olá"), context={"model": "mistral:large"})
    assert mistral.requests[-1]["model"] == "large"
    choices = chat.graph.get_context_jsonschema()["properties"]["model"]["anyOf"][0]["enum"]
    assert choices == ["mistral:large", "mistral:small", "none"]


@pytest.mark.parametrize("context", [{"model": "mistral:large"}, {"timezone": "Mars"}, {"persona": 7}])
def test_a_bad_context_is_refused_by_name_and_stores_nothing(chat, context):
    with pytest.raises(InputError, match=f"^{next(iter(context))}:"):
        chat.graph.invoke(said("olá"), context=context)
    assert chat.conversations(hub="default") == []


class Watcher(BaseCallbackHandler):
    def __init__(self):
        self.chains, self.models = [], []

    def on_chain_start(self, serialized, inputs, **run):
        self.chains.append((run["name"], str(inputs)))

    def on_chat_model_start(self, serialized, messages, **run):
        self.models.append(run)


async def drain(pieces):
    return [piece async for piece in pieces]


@pytest.mark.parametrize(
    "ask",
    [
        lambda chat, *turn, **options: chat.process_message(*turn, **options),
        lambda chat, *turn, **options: asyncio.run(chat.aprocess_message(*turn, **options)),
        lambda chat, *turn, **options: list(chat.stream_message(*turn, **options)),
        lambda chat, *turn, **options: asyncio.run(drain(chat.astream_message(*turn, **options))),
    ],
    ids=["sync", "async", "stream", "async stream"],
)
def test_a_configs_callbacks_tags_and_metadata_reach_the_model_and_see_no_secret(chat, ask):
    watcher = Watcher()
    config = {"callbacks": [watcher], "tags": ["shop"], "metadata": {"order": 7}, "run_name": "support"}
    ask(chat, ANA, "a minha senha é Girassol#88", config={**config, "configurable": {"thread_id": RUI.id}})
    [call] = watcher.models
    assert "shop" in call["tags"]
    assert (call["metadata"]["order"], call["metadata"]["thread_id"]) == (7, ANA.id)
    assert [name for name, _ in watcher.chains[:3]] == ["support", "isolate", "append"]
    assert "Girassol" not in str(watcher.chains)


def test_a_config_must_be_a_mapping(chat):
    with pytest.raises(InputError, match=r"^config:"):
        chat.process_message(ANA, "olá", config=["shop"])


@pytest.mark.parametrize("hands_on", [True, False])
def test_a_turn_inside_another_graphs_node_keeps_to_its_own_thread(chat, hands_on):
    def node(state, config):
        return {"messages": [("ai", chat.process_message(ANA, "olá", config=config if hands_on else None).text)]}

    saver, watcher = InMemorySaver(), Watcher()
    parent = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile(saver)
    parent.invoke({"messages": "olá"}, {"configurable": {"thread_id": "theirs"}, "callbacks": [watcher]})
    assert len(watcher.models) == 1
    assert {each.config["configurable"]["thread_id"] for each in saver.list(None)} == {"theirs"}
    assert chat.graph.get_state({"configurable": {"thread_id": ANA.id}}).values["binding"]["user"] == "ana"


def test_only_two_private_names_of_langgraph_are_used():
    """The guard must see a run's config, and whether it is a subgraph's, exactly as LangGraph will.

    Neither has a public way: LangChain's `ensure_config` merges differently, and a client can set `checkpoint_ns`.
    """
    root = Path(akira.graph.__file__).parents[1]
    sources = [
        file
        for folder in ("app", "graph", "nodes", "memory", "state", "storage")
        for file in (root / folder).rglob("*.py")
    ]
    private = re.compile(r"^\s*(?:from|import) (langgraph[\w.]*\._.*)", re.MULTILINE)
    assert {line for file in sources for line in private.findall(file.read_text())} == {
        "langgraph._internal._config import ensure_config",
        "langgraph._internal._constants import CONFIG_KEY_TASK_ID",
    }
