"""Binds the checkpoint to its conversation, and refuses any other. The door has checked the thread already."""

from akira.memory.threads import REFUSAL
from akira.nodes.visit import Run, Visit
from akira.state.errors import IsolationError
from akira.state.graph import State, Update
from akira.state.inputs import Conversation
from akira.storage import directory


def isolate(state: State, runtime: Run) -> Update:
    visit = runtime.context
    if not isinstance(visit, Visit):
        raise IsolationError("the graph was compiled again without its door; use the one that build_graph returns")
    binding = visit.conversation.model_dump()
    if (bound := state.get("binding", binding)) != binding:
        with visit.core.db.read() as tx:  # the same person may have two ids
            if directory.find(tx, Conversation(**bound)) != (visit.scope.room, visit.scope.person):
                raise IsolationError(REFUSAL)
    return {"binding": binding}
