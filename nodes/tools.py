"""Runs the tools that the model asked for."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime, get_runtime

from akira.memory.context.prompt import Prompt
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps.tools import ause, toolbox, use
from akira.state.graph import State, ToolContext, Update
from akira.storage import journal


def tools(state: State, run: RunContext) -> Update:
    prompt = turn.prompt(state)
    offered, runtime = _set_up(state, run, prompt)
    return _update(state, run, prompt, [use(offered, call, runtime) for call in _calls(state, run)])


async def atools(state: State, run: RunContext) -> Update:
    prompt = turn.prompt(state)
    offered, runtime = await asyncio.to_thread(_set_up, state, run, prompt)
    results = await asyncio.gather(*(ause(offered, call, runtime) for call in _calls(state, run)))
    return _update(state, run, prompt, results)


def _set_up(state: State, run: RunContext, prompt: Prompt) -> tuple[list[BaseTool], Runtime[ToolContext]]:
    """Who is asking comes from the guard and the journal, which neither the model nor the state can change."""
    asked = turn.asked(state)
    with run.services.db.read() as tx:
        stored = journal.by_key(tx, run.scope, asked.key)
    runtime: Runtime[Any] = get_runtime()
    context = ToolContext(run.conversation, asked.id, stored.metadata if stored else {})
    return toolbox(run, turn.context_of(state, run), prompt), replace(runtime, context=context)


def _calls(state: State, run: RunContext) -> list[ToolCall]:
    request = turn.steps(state, run)[-1]
    return request.tool_calls if isinstance(request, AIMessage) else []


def _update(state: State, run: RunContext, prompt: Prompt, results: Sequence[ToolMessage]) -> Update:
    """The memory tools have noted their lookups in `prompt`."""
    return {"steps": turn.with_steps(state, run, results), "prompt": turn.PROMPT.dump_python(prompt, mode="json")}
