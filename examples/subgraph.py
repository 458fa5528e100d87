"""Akira as one node of a larger graph, which answers its own slash commands and hands on the rest."""

from typing import Literal

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph

from akira import build_graph


class State(MessagesState):
    """Akira reads `messages` and `user` from the parent's state; also `group`, `hub` and `quote`, if it has them."""

    user: str


def route(state: State) -> Literal["opening_hours", "akira"]:
    return "opening_hours" if state["messages"][-1].text == "/horario" else "akira"


def opening_hours(state: State) -> dict[str, list[AIMessage]]:
    return {"messages": [AIMessage("Abrimos das 8h às 18h.")]}


if __name__ == "__main__":
    akira = build_graph(database="subgraph.db")
    builder = StateGraph(State).add_node("akira", akira).add_node(opening_hours)
    clinic = builder.add_conditional_edges(START, route).compile()
    try:
        for text in ["Fale tudo sobre anemia falciforme", "/horario", "cura? tratamento?"]:
            result = clinic.invoke({"messages": [text], "user": "belmira"})
            print(f"> {text}\n{result['messages'][-1].text}")
    finally:
        akira.close()
