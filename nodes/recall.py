"""Picks the few facts, old messages, episodes and pieces of knowledge that this turn needs."""

from akira.memory.turn import briefing
from akira.nodes import turn
from akira.nodes.visit import Run
from akira.state.graph import State, Update


def recall(state: State, runtime: Run) -> Update:
    visit = runtime.context
    items = briefing.remembered(
        visit.core,
        visit.scope,
        turn.asked(state),
        state["summary"]["resolved"],
        state["window"] if visit.voice.model else (),  # a model has these verbatim; a reply from memory has not
    )
    return {"recalled": turn.RECALLED.dump_python(items, mode="json")}
