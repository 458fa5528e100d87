"""The entry module of a LangGraph server: `langgraph.json` names the objects below, which share one manager."""

import atexit

from akira.manager import ChatManager
from akira.state.environment import variable

# A server saves a checkpoint after every step, and Studio steps back through them.
CHECKPOINTS_KEPT = 50

manager = ChatManager(checkpoints_kept=variable("AKIRA_CHECKPOINTS_KEPT") or CHECKPOINTS_KEPT)
atexit.register(manager.shutdown)

# The server refuses a graph that has a checkpointer, and attaches the one that `langgraph.json` names.
checkpointer = manager.graph.checkpointer
graph = manager.graph.copy({"checkpointer": None})
