"""Fills the prompt: the card, the digest, the latest messages, and by rank whatever else this turn needs."""

from dataclasses import fields

from akira.memory.context.gathering import gather
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import from_memory
from akira.state.graph import State, Update


def recall(state: State, run: RunContext) -> Update:
    context = turn.context_of(state, run)
    if not run.responder.reads_a_prompt:
        return {
            "recalled": turn.RECALLED.dump_python(from_memory.chosen(run.services, run.scope, context), mode="json")
        }
    prompt, recalled = gather(run.services, run.scope, context)
    parts = {field.name: getattr(prompt, field.name) for field in fields(prompt)}
    return {"prompt": parts, "recalled": turn.RECALLED.dump_python(recalled, mode="json")}
