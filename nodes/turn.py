"""Reads the turn that is under way out of the state."""

from pydantic import TypeAdapter

from akira.memory.turn import briefing, window
from akira.nodes.visit import Visit
from akira.state.graph import State
from akira.state.journal import Entry
from akira.state.results import Recalled
from akira.state.summary import MentalSummary

RECALLED = TypeAdapter(list[Recalled])


def asked(state: State) -> Entry:
    line = state["turn"]["entry"]
    assert line is not None, "a removed message leaves by `settle`"
    return window.from_line(line)


def quoted(state: State) -> Entry | None:
    line = state["turn"]["quoted"]
    return window.from_line(line) if line else None


def recalled(state: State) -> list[Recalled]:
    return RECALLED.validate_python(state["recalled"])


def briefed(state: State, visit: Visit) -> briefing.Briefing:
    summary = MentalSummary.model_validate(state["summary"])
    return briefing.gather(
        visit.core, visit.scope, asked(state), state["window"], summary, state["reply_context"], recalled(state)
    )
