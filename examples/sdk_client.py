"""Talks to Akira on a LangGraph server, such as `langgraph dev`, through LangGraph's SDK.

AKIRA_URL says where the server is, and AKIRA_KEY holds an API key if it needs one.
"""

import os

from langgraph_sdk import get_sync_client

from akira import Conversation

if __name__ == "__main__":
    # Left unset, the SDK would send your LangSmith key in its place.
    client = get_sync_client(url=os.getenv("AKIRA_URL", "http://127.0.0.1:2024"), api_key=os.getenv("AKIRA_KEY"))

    # A conversation's id is its thread, so there is no table of threads to keep.
    belmira = Conversation(user="belmira", hub=os.getenv("AKIRA_HUB", "default"))
    client.threads.create(thread_id=belmira.id, if_exists="do_nothing")

    for text in ["Fale tudo sobre anemia falciforme", "cura? tratamento?"]:
        turn = {**belmira.model_dump(), "messages": [{"role": "user", "content": text}]}
        result = client.runs.wait(belmira.id, "akira", input=turn)
        print(f"> {text}\n{result['messages'][-1]['content']}")

    summary = client.threads.get_state(belmira.id)["values"]["summary"]
    print("Understood as:", summary["resolved"])
