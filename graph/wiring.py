"""The graph.

START -> isolate -> append -+-> analyse_reply -+-> recall -> generate <-> tools
            |               +-> summarise -----+                 |
         listen -> END      +-> settle -> END                 record -> END
"""

from langgraph.graph import END, START, StateGraph

from akira.graph.assistant import Assistant
from akira.nodes.answer import agenerate, generate, recall, record, settle
from akira.nodes.intake import analyse_reply, append, isolate, listen, summarise
from akira.nodes.run import TimedNode
from akira.nodes.tools import atools, tools
from akira.state.graph import Input, Output, State
from akira.state.metrics import Metrics


def after_append(state: State) -> list[str]:
    return ["analyse_reply", "summarise"] if state["turn"]["route"] == "model" else ["settle"]


def after_generate(state: State) -> str:
    return "record" if state["answer"] else "tools"


def wire(metrics: Metrics) -> StateGraph[State, Assistant, Input, Output]:
    graph = StateGraph(State, Assistant, input_schema=Input, output_schema=Output)
    graph.add_node("isolate", TimedNode(metrics, isolate), destinations=("append", "listen"))
    for node in (listen, append, analyse_reply, summarise, recall, record, settle):
        graph.add_node(node.__name__, TimedNode(metrics, node))
    graph.add_node("generate", TimedNode(metrics, generate, agenerate))
    graph.add_node("tools", TimedNode(metrics, tools, atools))

    graph.add_edge(START, "isolate")
    graph.add_edge("listen", END)
    graph.add_conditional_edges("append", after_append, ["analyse_reply", "summarise", "settle"])
    graph.add_edge(["analyse_reply", "summarise"], "recall")
    graph.add_edge("recall", "generate")
    graph.add_conditional_edges("generate", after_generate, ["tools", "record"])
    graph.add_edge("tools", "generate")
    graph.add_edge("record", END)
    graph.add_edge("settle", END)
    return graph
