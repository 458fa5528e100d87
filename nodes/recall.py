"""Picks the few facts, old messages, episodes and pieces of knowledge that this turn needs."""

from akira.memory.context import gathering
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import from_memory
from akira.state.graph import State, Update


def recall(state: State, run: RunContext) -> Update:
    services, scope, entry, summary = run.services, run.scope, turn.asked(state), state["summary"]
    if run.responder.reads_a_prompt:
        items = gathering.remembered(services, scope, entry, summary["resolved"], state["window"])
    else:  # a reply from memory alone does not have the window's messages anyway
        items = gathering.remembered(services, scope, entry, summary["resolved"], ())
        items = items or from_memory.on_topic(services, scope, entry, summary["topic"])
    return {"recalled": turn.RECALLED.dump_python(items, mode="json")}
