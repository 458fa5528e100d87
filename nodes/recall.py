"""Fills the prompt: the card, the digest, the latest messages, and whatever else this turn needs."""

from akira.memory.context.gathering import gather
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import from_memory, tools
from akira.state.graph import State, Update


def recall(state: State, run: RunContext) -> Update:
    services, context = run.services, turn.context_of(state, run)
    if run.responder.model is None:
        return {"recalled": turn.RECALLED.dump_python(from_memory.chosen(services, run.scope, context), mode="json")}
    return turn.with_prompt(*gather(services, run.scope, context, tools.for_memory(run)))
