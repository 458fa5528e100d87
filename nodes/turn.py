"""Reads the turn that is under way out of the state."""

from pydantic import TypeAdapter

from akira.memory.context.gathering import TurnContext, gather
from akira.memory.context.prompt import Prompt
from akira.nodes.run import RunContext
from akira.state.graph import State
from akira.state.journal import Entry
from akira.state.lines import from_line
from akira.state.results import Recalled
from akira.state.summary import MentalSummary

RECALLED = TypeAdapter(list[Recalled])


def asked(state: State) -> Entry:
    line = state["turn"]["entry"]
    assert line is not None, "a removed message leaves by `settle`"
    return from_line(line)


def quoted(state: State) -> Entry | None:
    line = state["turn"]["quoted"]
    return from_line(line) if line else None


def recalled(state: State) -> list[Recalled]:
    return RECALLED.validate_python(state["recalled"])


def context_of(state: State, run: RunContext) -> TurnContext:
    return TurnContext(
        entry=asked(state),
        window=state["window"],
        summary=MentalSummary.model_validate(state["summary"]),
        reply_context=state["reply_context"],
        persona=run.responder.persona,
        instructions=state.get("instructions"),
    )


def prompt_of(state: State, run: RunContext) -> Prompt:
    """The one that `recall` built. A run that 0.1.0 left interrupted has none yet."""
    if parts := state.get("prompt"):
        return Prompt(**parts)
    return gather(run.services, run.scope, context_of(state, run))[0]
