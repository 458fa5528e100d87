"""Binds the checkpoint to its conversation, and refuses any other. The guard has checked the thread already."""

from langgraph.types import Command

from akira.memory.threads import REFUSAL
from akira.nodes.run import RunContext
from akira.state.errors import IsolationError
from akira.state.graph import State
from akira.state.inputs import Conversation
from akira.storage import directory


def isolate(state: State, run: RunContext) -> Command[str]:
    if not isinstance(run, RunContext):
        raise IsolationError("the graph was compiled again without its guard; use the one that build_graph returns")
    binding = run.conversation.model_dump()
    if (bound := state.get("binding", binding)) != binding:
        with run.services.db.read() as tx:  # the same person may have two ids
            if directory.find(tx, Conversation(**bound)) != (run.scope.room, run.scope.person):
                raise IsolationError(REFUSAL)
    return Command(update={"binding": binding}, goto="listen" if state.get("listen") else "append")
