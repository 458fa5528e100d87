"""Runs the tools that the model asked for."""

import asyncio

from langchain_core.messages import AIMessage, ToolCall

from akira.memory.turn.tools import ause, use
from akira.nodes.generate import equip
from akira.nodes.visit import Run
from akira.state.graph import State, Update


def tools(state: State, runtime: Run) -> Update:
    _, toolbox = equip(state, runtime.context)
    return {"steps": [*state["steps"], *(use(runtime.context.core, toolbox, call) for call in _calls(state))]}


async def atools(state: State, runtime: Run) -> Update:
    _, toolbox = await asyncio.to_thread(equip, state, runtime.context)
    results = await asyncio.gather(*(ause(runtime.context.core, toolbox, call) for call in _calls(state)))
    return {"steps": [*state["steps"], *results]}


def _calls(state: State) -> list[ToolCall]:
    request = state["steps"][-1]
    return request.tool_calls if isinstance(request, AIMessage) else []
