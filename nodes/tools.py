"""Runs the tools that the model asked for."""

import asyncio
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, ToolCall
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime, get_runtime

from akira.nodes import turn
from akira.nodes.generate import equip
from akira.nodes.run import RunContext
from akira.nodes.steps.tools import ause, use
from akira.state.graph import State, ToolContext, Update
from akira.storage import journal


def tools(state: State, run: RunContext) -> Update:
    toolbox, runtime = _set_up(state, run)
    return {"steps": [*state["steps"], *(use(run.services, toolbox, call, runtime) for call in _calls(state))]}


async def atools(state: State, run: RunContext) -> Update:
    toolbox, runtime = await asyncio.to_thread(_set_up, state, run)
    results = await asyncio.gather(*(ause(run.services, toolbox, call, runtime) for call in _calls(state)))
    return {"steps": [*state["steps"], *results]}


def _set_up(state: State, run: RunContext) -> tuple[list[BaseTool], Runtime[ToolContext]]:
    """Who is asking comes from the guard and the journal, which neither the model nor the state can change."""
    asked = turn.asked(state)
    with run.services.db.read() as tx:
        stored = journal.by_key(tx, run.scope, asked.key)
    runtime: Runtime[Any] = get_runtime()
    context = ToolContext(run.conversation, asked.id, stored.metadata if stored else {})
    return equip(state, run)[1], replace(runtime, context=context)


def _calls(state: State) -> list[ToolCall]:
    request = state["steps"][-1]
    return request.tool_calls if isinstance(request, AIMessage) else []
