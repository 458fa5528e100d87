"""Answers a memory command or a redelivery, without the model."""

from akira.nodes.run import RunContext
from akira.nodes.steps import recording
from akira.state.graph import State, Update
from akira.state.lines import from_line
from akira.state.messages import to_ai


def settle(state: State, run: RunContext) -> Update:
    services, scope, turn = run.services, run.scope, state["turn"]
    entry = turn["entry"] and from_line(turn["entry"])
    if entry and turn["route"] == "command":
        reply = recording.obey(services, scope, entry)
    else:
        with services.db.read() as tx:
            reply = recording.replay(services, tx, scope, entry or None)
    services.metrics.turns.labels(turn["route"]).inc()
    return {"messages": [to_ai(reply)]}
