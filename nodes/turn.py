"""Reads the turn that is under way out of the state."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage
from pydantic import TypeAdapter

from akira.memory.context.gathering import TurnContext
from akira.memory.context.prompt import Prompt
from akira.nodes.run import RunContext
from akira.nodes.steps import tools
from akira.state.graph import State, Update
from akira.state.journal import Entry, from_line
from akira.state.results import Recalled
from akira.state.summary import MentalSummary
from akira.storage.tool_calls import MadeCall

RECALLED = TypeAdapter(list[Recalled])
PROMPT = TypeAdapter(Prompt)
RETRIED_WITHIN = timedelta(hours=1)
_STEPS = TypeAdapter(list[AnyMessage])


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
    entry = asked(state)
    reminders, is_fresh = run.reminders_for(entry), state["cursor"]["revision"] == run.revision
    return TurnContext(
        entry=entry,
        window=state["window"],
        summary=MentalSummary.model_validate(state["summary"]),
        reply_context=state["reply_context"],
        persona=run.responder.persona,
        instructions=state.get("instructions"),
        contradictions=state["turn"]["contradictions"],
        calls=_recent_calls(state, run),
        reminders=reminders if is_fresh or reminders is None else [],  # a removal may have taken their words
    )


def unreported_calls(state: State, run: RunContext) -> list[MadeCall]:
    """The calls of an earlier try at this answer, which failed or was discarded."""
    own = (line for line in state["window"] if line["role"] == "assistant" and line["person"] == run.scope.person)
    answered, since = max((line["position"] for line in own), default=0), run.services.now() - RETRIED_WITHIN
    return [call for call in _recent_calls(state, run) if call.position > answered and call.made_at > since]


def _recent_calls(state: State, run: RunContext) -> list[MadeCall]:
    """Those of this thread whose turn the prompt still shows, unless a removal since may have taken their words."""
    latest = state["window"][-run.services.settings.verbatim_size :]
    first, thread = min((line["position"] for line in latest), default=0), state["cursor"]["thread"]
    calls = [call for call in run.calls if call.thread == thread and call.position >= first]
    is_fresh = state["cursor"]["revision"] == run.revision
    return calls if is_fresh else [call._replace(arguments=None, result=None) for call in calls]


def prompt(state: State) -> Prompt:
    """A copy, so that nothing changes the state but a node's update."""
    return PROMPT.validate_python(state["prompt"])


def steps(state: State, run: RunContext) -> list[BaseMessage]:
    """Those from before an interrupt are known only as they were saved."""
    saved = state["steps"][: len(state["steps"]) - len(run.unsaved.steps)]
    return [*_STEPS.validate_python(saved), *run.unsaved.steps]


def with_steps(state: State, run: RunContext, more: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    run.unsaved.steps += more
    redact = run.services.redactor(run.scope.profile)
    return [*state["steps"], *(tools.redacted_step(redact, step).model_dump() for step in more)]


def with_prompt(built: Prompt, recalled: list[Recalled]) -> Update:
    return {"prompt": PROMPT.dump_python(built, mode="json"), "recalled": RECALLED.dump_python(recalled, mode="json")}
