import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from akira import Conversation, InputError, Message, ModelError, build_graph
from tests.support.anemia import FOLLOW_UP, OPENING, assert_resolved
from tests.support.prompts import chat_of

ANA = Conversation(user="ana")
THREAD = {"configurable": {"thread_id": ANA.id}}


class ParentState(MessagesState):
    user: str


def parent_of(graph, checkpointer):
    return StateGraph(ParentState).add_node("akira", graph).add_edge(START, "akira").compile(checkpointer)


def turn(text, **more):
    return {"messages": [{"role": "user", "content": text}], "user": "ana", **more}


def last(result):
    return result["messages"][-1].text


WAYS = {
    "manager": lambda chat, text: chat.process_message(ANA, text).text,
    "async manager": lambda chat, text: asyncio.run(chat.aprocess_message(ANA, text)).text,
    "stream": lambda chat, text: "".join(chat.stream_message(ANA, text)),
    "invoke": lambda chat, text: last(chat.graph.invoke(turn(text), THREAD)),
    "invoke with no config": lambda chat, text: last(chat.graph.invoke(turn(text))),
    "ainvoke": lambda chat, text: last(asyncio.run(chat.graph.ainvoke(turn(text), THREAD))),
    "subgraph": lambda chat, text: last(parent_of(chat.graph, InMemorySaver()).invoke(turn(text), THREAD)),
    "async subgraph": lambda chat, text: last(asyncio.run(parent_of(chat.graph, None).ainvoke(turn(text)))),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_anemia_example_survives_a_restart(open_chat, model, way):
    chat = open_chat()
    for text in OPENING:
        WAYS[way](chat, text)
    chat.shutdown()
    chat = open_chat()
    model.answer = "Há tratamento, sim."

    assert WAYS[way](chat, FOLLOW_UP) == "Há tratamento, sim."
    assert_resolved(model.prompt)

    for stranger in (Conversation(user="rui"), Conversation(user="ana", group="g"), Conversation(user="ana", hub="h")):
        chat.process_message(stranger, FOLLOW_UP)
        assert "anemia" not in model.prompt


def test_nodes_run_in_order_with_summarise_beside_analyse_reply(chat):
    tasks = [each["payload"] | each for each in chat.graph.stream(turn("olá"), stream_mode="debug")]
    steps = {task["name"]: task["step"] for task in tasks if task["type"] == "task"}
    assert steps == {
        "isolate": 1,
        "append": 2,
        "analyse_reply": 3,
        "summarise": 3,
        "recall": 4,
        "generate": 5,
        "record": 6,
    }


def test_the_summary_is_in_the_state_and_updates_but_not_in_the_result(chat):
    updates = {name: update for each in chat.graph.stream(turn("O que é a malária?")) for name, update in each.items()}
    assert updates["summarise"]["summary"]["topic"] == "malária"
    assert chat.graph.get_state(THREAD).values["summary"]["topic"] == "malária"
    assert set(chat.graph.invoke(turn("e os sintomas?"))) == {"messages"}
    assert {key for values in chat.graph.stream(turn("tem cura?"), stream_mode="values") for key in values} == {
        "messages"
    }


def test_the_messages_stream_has_this_reply_once_and_no_history(chat, model):
    chat.process_message(ANA, "primeira")
    model.answer = "um dois três"
    assert (
        "".join(chunk.text for chunk, _ in chat.graph.stream(turn("segunda"), stream_mode="messages")) == model.answer
    )


def test_with_no_user_each_thread_is_a_conversation_of_its_own(chat, model):
    for thread, text in [("a", "Fala sobre a malária"), ("b", "olá")]:
        chat.graph.invoke({"messages": text}, {"configurable": {"thread_id": thread}})
    assert "malária" not in model.prompt
    chat.graph.invoke({"messages": "e os sintomas?"}, {"configurable": {"thread_id": "a"}})
    assert "malária" in model.prompt


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_client_that_resends_its_history_stores_only_what_is_new(chat, model, with_ids):
    sent = []
    model.script = ["r1", RuntimeError("down"), "r3"]
    for text in ["um", "dois", "três"]:
        sent.append({"role": "user", "content": text, **({"id": text} if with_ids else {})})
        try:
            sent.append({"role": "assistant", "content": last(chat.graph.invoke({"messages": sent, "user": "ana"}))})
        except ModelError:
            continue
    assert [message.text for message in chat.history(ANA)] == ["um", "r1", "dois", "três", "r3"]


def test_several_new_messages_are_all_kept_and_answered_once(chat, model):
    result = chat.graph.invoke({"messages": [HumanMessage("um", id="1"), HumanMessage("dois", id="2")], "user": "ana"})
    assert [message.id for message in result["messages"][:2]] == ["1", "2"]
    assert [message.text for message in chat.history(ANA)] == ["um", "dois", "Ok."]
    assert len(model.calls) == 1


def test_a_parent_graph_keeps_its_whole_history(chat):
    parent = parent_of(chat.graph, InMemorySaver())
    for number in range(15):
        result = parent.invoke(turn(f"mensagem {number}"), THREAD)
    assert len(result["messages"]) == len(chat.history(ANA)) == 30


def test_ten_messages_at_once_are_ten_turns(chat, model):
    async def in_tasks():
        await asyncio.gather(*(chat.graph.ainvoke(turn(f"tarefa {n}"), THREAD) for n in range(10)))

    asyncio.run(in_tasks())
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda n: chat.process_message(ANA, f"fio {n}"), range(10)))
    assert [message.role for message in chat.history(ANA)] == ["user", "assistant"] * 20
    assert len(chat.graph.get_state(THREAD).values["window"]) == 40


def test_a_lost_or_stale_checkpoint_heals(chat, model):
    chat.process_message(ANA, "a primeira")
    chat.graph.checkpointer.delete_thread(ANA.id)
    chat.process_message(ANA, "a segunda")
    chat.listen(ANA, "a terceira")
    chat.process_message(ANA, "a quarta")
    assert chat_of(model.calls[-1]) == ["a primeira", "Ok.", "a segunda", "Ok.", "a terceira\na quarta"]


def test_studio_can_step_back_and_run_on_from_there(open_chat, model):
    chat = open_chat(checkpoints_kept=20)
    model.script = [RuntimeError("down"), "agora sim"]
    with pytest.raises(ModelError):
        chat.graph.invoke(turn("olá"), THREAD, durability="sync")
    before_recall = next(state for state in chat.graph.get_state_history(THREAD) if state.next == ("recall",))
    assert last(chat.graph.invoke(None, before_recall.config)) == "agora sim"
    assert [message.text for message in chat.history(ANA)] == ["olá", "agora sim"]


def test_build_graph_takes_another_checkpointer(database, model):
    saver = InMemorySaver()
    graph = build_graph(database=database, model=model, checkpointer=saver)
    graph.invoke(turn("olá"), THREAD)
    graph.close()
    assert saver.get(THREAD)["channel_values"]["binding"]["user"] == "ana"


def test_media_in_the_content_is_stored_as_its_kind(chat, model):
    photo = HumanMessage([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])
    chat.graph.invoke({"messages": [photo], "user": "ana"})
    chat.process_message(ANA, Message(text="", kind="audio"))
    assert [(m.kind, m.text) for m in chat.history(ANA) if m.role == "user"] == [("image", ""), ("audio", "")]
    assert chat_of(model.calls[-1]) == ["[image]", "Ok.", "[audio]"]


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"user": "ana"}, "messages"),
        ({"user": "ana", "messages": [AIMessage("olá")]}, "messages"),
        ({"user": "ana", "messages": [{"content": "olá"}]}, "messages"),
        ({"user": "ana", "messages": [7]}, "messages"),
        (turn(" "), "text"),
        (turn("olá", user=""), "user"),
        (turn("olá", user=None, group="g"), "user"),
        (turn("olá", hub=""), "hub"),
        (turn("olá", quote={"txt": "?"}), "quote.txt"),
        (None, "messages"),
        ("olá", "input"),
    ],
)
def test_bad_input_is_refused_by_name_and_leaves_nothing(chat, given, field):
    with pytest.raises(InputError, match=f"^{field}:"):
        chat.graph.invoke(given, THREAD)
    assert chat.conversations(hub="default") == []
    assert chat.graph.get_state(THREAD).values == {}
