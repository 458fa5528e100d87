"""Runs the tools that the model asked for."""

import asyncio

from langchain_core.messages import AIMessage, ToolCall

from akira.nodes.generate import equip
from akira.nodes.run import RunContext
from akira.nodes.steps.tools import ause, use
from akira.state.graph import State, Update


def tools(state: State, run: RunContext) -> Update:
    _, toolbox = equip(state, run)
    return {"steps": [*state["steps"], *(use(run.services, toolbox, call) for call in _calls(state))]}


async def atools(state: State, run: RunContext) -> Update:
    _, toolbox = await asyncio.to_thread(equip, state, run)
    results = await asyncio.gather(*(ause(run.services, toolbox, call) for call in _calls(state)))
    return {"steps": [*state["steps"], *results]}


def _calls(state: State) -> list[ToolCall]:
    request = state["steps"][-1]
    return request.tool_calls if isinstance(request, AIMessage) else []
