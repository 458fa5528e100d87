"""Runs the tools that the model asked for."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime, get_runtime

from akira.memory.context.prompt import Prompt
from akira.memory.lookups import is_ours
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps.tools import ause, toolbox, use
from akira.state.graph import State, ToolContext, Update
from akira.state.inputs import every_string, storable
from akira.storage import journal, tool_calls
from akira.storage.tool_calls import MadeCall

MADE_ALREADY = "This call was made already, and took effect."


def tools(state: State, run: RunContext) -> Update:
    prompt = turn.prompt(state)
    offered, runtime = _set_up(state, run, prompt)
    calls = _Calls(state, run, offered)

    def result_of(call: ToolCall) -> ToolMessage:
        return calls.earlier_result(call) or calls.noted(call, use(offered, call, runtime, run.responder.tool_timeout))

    return _update(state, run, prompt, list(map(result_of, calls.asked_for)))


async def atools(state: State, run: RunContext) -> Update:
    prompt = turn.prompt(state)
    offered, runtime = await asyncio.to_thread(_set_up, state, run, prompt)
    calls = _Calls(state, run, offered)

    async def result_of(call: ToolCall) -> ToolMessage:
        if earlier := await asyncio.to_thread(calls.earlier_result, call):
            return earlier
        return await asyncio.to_thread(
            calls.noted, call, await ause(offered, call, runtime, run.responder.tool_timeout)
        )

    return _update(state, run, prompt, await asyncio.gather(*map(result_of, calls.asked_for)))


class _Calls:
    """One round's calls. Each that may act is noted at once, so that another try at the answer does not repeat it."""

    def __init__(self, state: State, run: RunContext, offered: Sequence[BaseTool]) -> None:
        request = turn.steps(state, run)[-1]
        self.asked_for = request.tool_calls if isinstance(request, AIMessage) else []
        self._run, self._asked, self._revision = run, turn.asked(state), state["cursor"]["revision"]
        self._acting = {tool.name for tool in offered if not is_ours(tool)}
        self._unreported = turn.unreported_calls(state, run)

    def earlier_result(self, call: ToolCall) -> ToolMessage | None:
        if not self._unreported:
            return None
        with self._run.services.db.read() as tx:
            mark = tool_calls.mark_of(tx, call["name"], call["args"])
        made = next((each for each in self._unreported if each.mark == mark), None)
        return made and ToolMessage(made.result or MADE_ALREADY, tool_call_id=call["id"], name=call["name"])

    def noted(self, call: ToolCall, result: ToolMessage) -> ToolMessage:
        services, scope, asked = self._run.services, self._run.scope, self._asked
        if call["name"] not in self._acting or result.status == "error" or not asked.is_evidence:
            return result
        redact = services.redactor(scope.profile)
        arguments = json.dumps(every_string(storable(call["args"]), redact), ensure_ascii=False, default=str)
        with services.db.write(scope.room) as tx:
            mark = tool_calls.mark_of(tx, call["name"], call["args"])
            made = MadeCall(asked.thread, services.now(), asked.position, call["name"], mark, None, None)
            if not journal.removed_since(tx, scope.room, self._revision):
                made = made._replace(arguments=arguments, result=redact(result.text))
            if services.find(tx, self._run.conversation).erased is None:
                tool_calls.add(tx, scope, made)
        return result


def _set_up(state: State, run: RunContext, prompt: Prompt) -> tuple[list[BaseTool], Runtime[ToolContext]]:
    """Who is asking comes from the guard and the journal, which neither the model nor the state can change."""
    asked = turn.asked(state)
    with run.services.db.read() as tx:
        stored = journal.by_key(tx, run.scope, asked.key)
    runtime: Runtime[Any] = get_runtime()
    context = ToolContext(run.conversation, asked.id, stored.metadata if stored else {})
    return toolbox(run, turn.context_of(state, run), prompt), replace(runtime, context=context)


def _update(state: State, run: RunContext, prompt: Prompt, results: Sequence[ToolMessage]) -> Update:
    """The memory tools have noted their lookups in `prompt`."""
    return {"steps": turn.with_steps(state, run, results), "prompt": turn.PROMPT.dump_python(prompt, mode="json")}
