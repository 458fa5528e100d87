"""The wiring of the graph, and the guard that every run passes first."""

from typing import Any

from langgraph.types import Checkpointer

from akira.graph.engine import Clock, Engine
from akira.graph.guard import Graph
from akira.state.settings import load_settings


def build_graph(*, checkpointer: Checkpointer = None, clock: Clock | None = None, **settings: Any) -> Graph:
    """The compiled graph, for `invoke`, `ainvoke`, `stream` or use as a subgraph. It takes ChatManager's settings.

    Checkpoints go into Akira's own database unless `checkpointer` is another saver, or False for none.
    """
    return Graph.of(Engine(load_settings(**settings), clock), checkpointer)
