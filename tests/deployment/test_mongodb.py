"""LangGraph's MongoDB checkpointer, on the server that AKIRA_TEST_MONGODB names."""

import asyncio
import os
import secrets

import pytest

from akira import Conversation, build_graph

SERVER = os.environ.get("AKIRA_TEST_MONGODB")
ANA = Conversation(user="ana")
THREAD = {"configurable": {"thread_id": ANA.id}}

pytestmark = pytest.mark.skipif(not SERVER, reason="set AKIRA_TEST_MONGODB, and install langgraph-checkpoint-mongodb")


@pytest.fixture
def saver():
    from langgraph.checkpoint.mongodb import MongoDBSaver

    with MongoDBSaver.from_conn_string(SERVER, db_name=f"akira_test_{secrets.token_hex(6)}") as saver:
        yield saver
        saver.client.drop_database(saver.db)


def test_a_conversation_lives_in_mongodb_across_a_restart(saver, database, model, open_chat):
    graph = build_graph(checkpointer=saver, database=database, model=model, summary_model="none", embeddings="none")
    graph.invoke({"messages": "Moro em Luanda e a minha senha é Kx9!verde22", "user": "ana"}, THREAD)
    graph.close()

    chat = open_chat(checkpointer=saver)

    async def at_once():
        await asyncio.gather(*(chat.aprocess_message(ANA, f"mensagem {number}") for number in range(5)))

    asyncio.run(at_once())
    window = saver.get(THREAD)["channel_values"]["window"]
    assert [line["text"] for line in window] == [each.text for each in chat.history(ANA)]
    assert len(window) == 12
    stored = str([*saver.checkpoint_collection.find(), *saver.writes_collection.find()])
    assert ("Luanda" in stored, "Kx9!verde22" in stored) == (True, False)
    assert chat.erase_user("ana", hub="default").unreached == (ANA.id,)
