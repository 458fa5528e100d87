"""Reads the turn that is under way out of the state."""

from pydantic import TypeAdapter

from akira.memory.context import gathering, prompt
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


def context_of(state: State, run: RunContext) -> gathering.TurnContext:
    summary = MentalSummary.model_validate(state["summary"])
    return gathering.gather(
        run.services, run.scope, asked(state), state["window"], summary, state["reply_context"], recalled(state)
    )


def prompt_of(state: State, run: RunContext) -> prompt.Prompt:
    return prompt.build(
        context_of(state, run), run.responder.persona, state.get("instructions"), run.services.settings.prompt_tokens
    )
