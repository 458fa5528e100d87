"""Picks the few facts, old messages, episodes and pieces of knowledge that this turn needs."""

from akira.memory.turn import briefing, from_memory
from akira.nodes import turn
from akira.nodes.visit import Run
from akira.state.graph import State, Update


def recall(state: State, runtime: Run) -> Update:
    core, scope, entry, summary = runtime.context.core, runtime.context.scope, turn.asked(state), state["summary"]
    if runtime.context.voice.model:
        items = briefing.remembered(core, scope, entry, summary["resolved"], state["window"])
    else:  # a reply from memory alone does not have the window's messages anyway
        items = briefing.remembered(core, scope, entry, summary["resolved"], ())
        items = items or from_memory.on_topic(core, scope, entry, summary["topic"])
    return {"recalled": turn.RECALLED.dump_python(items, mode="json")}
