"""Answers a memory command or a redelivery, without the model."""

from akira.memory.turn import recording
from akira.nodes.visit import Run
from akira.state.graph import State, Update
from akira.state.lines import from_line
from akira.state.messages import to_ai


def settle(state: State, runtime: Run) -> Update:
    core, scope, turn = runtime.context.core, runtime.context.scope, state["turn"]
    entry = turn["entry"] and from_line(turn["entry"])
    if entry and turn["route"] == "command":
        reply = recording.obey(core, scope, entry)
    else:
        with core.db.read() as tx:
            reply = recording.replay(core, tx, scope, entry or None)
    core.metrics.turns.labels(turn["route"]).inc()
    return {"messages": [to_ai(reply)]}
