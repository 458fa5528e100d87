"""The tools that a turn's model may call: the operator's, the specialists and those of memory."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextvars import Context
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode, ToolRuntime
from langgraph.pregel import Pregel
from langgraph.runtime import Runtime
from pydantic import ValidationError

from akira.language.redaction import Redactor
from akira.memory.context.gathering import TurnContext, can_look_up, gather
from akira.memory.context.prompt import Prompt
from akira.memory.lookups import NAMES, Lookups, is_ours, tools_of
from akira.memory.quoting import clipped, defused
from akira.memory.services import Services
from akira.models.answers import unreadable_request
from akira.models.calls import within
from akira.models.requests import ToolUse
from akira.nodes.run import RunContext
from akira.nodes.steps import handing_over, reminding
from akira.privacy import commands
from akira.state.graph import ToolContext
from akira.state.inputs import every_string, storable
from akira.state.journal import Entry
from akira.state.settings import Specialist
from akira.storage import handovers
from akira.storage.sql import Tx

RESULT_LENGTH = 8000
TOO_SLOW = "The tool gave no answer in time. It may still take effect, so tell the user and do not call it again."
WRITTEN = ("text", "input", "arguments", "partial_json")
"""The keys under which the providers' content blocks hold a model's text and its tools' arguments."""

log = logging.getLogger(__name__)


def for_memory(run: RunContext, able: ToolUse | None = None) -> ToolUse:
    """The use that the turn's model will have of the memory tools. They give way to an operator's of the same name."""
    model, specialists = run.responder.model, run.responder.specialists
    names = {*(each.name for each in run.responder.tools), *(each.name for each in specialists)}
    if model is None or not can_look_up(run.services, run.scope) or not names.isdisjoint(NAMES):
        return ToolUse.NONE
    return run.services.models.abilities.tool_use(model) if able is None else able


def toolbox(run: RunContext, turn: TurnContext, prompt: Prompt) -> list[BaseTool]:
    """Ours close over this conversation and take no argument that could point them at another."""
    services, model, tools = run.services, run.responder.model, [*run.responder.tools]

    def in_full() -> Prompt:
        """A specialist has no memory tools."""
        return gather(services, run.scope, turn)[0] if prompt.tool_use else prompt

    if model:
        tools += [_delegation(services, model, specialist, in_full) for specialist in run.responder.specialists]
    if prompt.tool_use:
        taken = {each.name for each in tools}
        tools += tools_of(Lookups(services, run.conversation, run.scope, turn, prompt))
        acting = [*commands.tools_for(services, run.scope, turn.entry), *_for_speaking_first(run, turn)]
        tools += [each for each in acting if each.name not in taken]
    remote = services.tools.remote(run.conversation) if run.responder.has_servers else []
    return list({each.name: each for each in (*remote, *tools)}.values()) if remote else tools


def rounds(steps: Sequence[BaseMessage]) -> int:
    return sum(isinstance(step, AIMessage) for step in steps)


def has_no_more_to_say(run: RunContext, asked: Entry, steps: Sequence[BaseMessage]) -> bool:
    """Whether the model has proposed a removal or called a person, after which the reply is Akira's own."""
    used = {step.name for step in steps}
    if used.isdisjoint((commands.PROPOSE, handing_over.NAME)):
        return False
    with run.services.db.read() as tx:
        handover = handovers.of(tx, run.scope)
        return bool(handover and not handover.is_told) or commands.proposed(tx, run.scope, asked) is not None


def confirmations(run: RunContext, tx: Tx, turn: TurnContext) -> list[str]:
    """What the model's tools have done, in words that do not depend on the model. They end its reply."""
    wording = turn.wording(run.scope)
    handed_over = handing_over.confirmations(tx, run.scope, wording) if run.scope.profile.owner else []
    return [*reminding.confirmations(tx, run.scope, wording), *handed_over]


def _for_speaking_first(run: RunContext, turn: TurnContext) -> list[BaseTool]:
    tools = [] if turn.reminders is None else [reminding.tool_for(run, turn.entry, turn.wording(run.scope))]
    if run.scope.profile.owner and run.reminders is not None and turn.entry.is_evidence:
        with run.services.db.read() as tx:
            tools += [handing_over.tool_for(run, turn.entry)] if handing_over.is_for(tx, run.scope) else []
    return tools


def redacted_step(redact: Redactor, step: BaseMessage) -> BaseMessage:
    """A request for tools or a result, fit for a checkpoint. A model's thoughts are signed, and stay as they came."""

    def redacted(block: str | dict[str, Any]) -> Any:
        if isinstance(block, str):
            return redact(block)
        return block | {name: every_string(block[name], redact) for name in WRITTEN if name in block}

    if isinstance(step, ToolMessage) and step.name in NAMES:
        return step
    changes = {"content": redact(step.content) if isinstance(step.content, str) else list(map(redacted, step.content))}
    calls = [{**call, "args": every_string(call["args"], redact)} for call in getattr(step, "tool_calls", ())]
    return step.model_copy(update={**changes, "tool_calls": calls} if calls else changes)


def use(
    tools: Sequence[BaseTool], call: ToolCall, runtime: Runtime[ToolContext], timeout: float | None = None
) -> ToolMessage:
    """A tool's result, or its failure put in words, so that the turn goes on."""

    def run() -> ToolMessage:
        if getattr(tool, "func", True) is None:  # it is async, and a channel's turn is not
            return _checked(tool, call, asyncio.run(_runner(tool).ainvoke(_asking(call), runtime=runtime)))
        return _checked(tool, call, _runner(tool).invoke(_asking(call), runtime=runtime))

    try:
        tool = _named(tools, call)
        return run() if timeout is None or is_ours(tool) else within(timeout, run)
    except Exception as error:
        return _failure(call, error)


async def ause(
    tools: Sequence[BaseTool], call: ToolCall, runtime: Runtime[ToolContext], timeout: float | None = None
) -> ToolMessage:
    try:
        tool = _named(tools, call)
        async with asyncio.timeout(None if is_ours(tool) else timeout):
            return _checked(tool, call, await _runner(tool).ainvoke(_asking(call), runtime=runtime))
    except Exception as error:
        return _failure(call, error)


def _named(tools: Sequence[BaseTool], call: ToolCall) -> BaseTool:
    for tool in tools:
        if tool.name == call["name"]:
            return tool
    raise ToolException("there is no such tool")


def _runner(tool: BaseTool) -> ToolNode:
    """LangGraph's ToolNode injects the runtime, and drops whatever the model wrote for an injected argument."""
    return ToolNode([tool], handle_tool_errors=False)


def _asking(call: ToolCall) -> dict[str, list[AIMessage]]:
    return {"messages": [AIMessage("", tool_calls=[call])]}


def _checked(tool: BaseTool, call: ToolCall, output: Any) -> ToolMessage:
    if not isinstance(output, dict):
        return _result(call, str(output))
    result: ToolMessage = output["messages"][-1]
    return result if is_ours(tool) else _result(call, result.text)


def _result(call: ToolCall, text: str, *, failed: bool = False) -> ToolMessage:
    content = defused(clipped(storable(text), RESULT_LENGTH)) or "(no output)"
    return ToolMessage(content, tool_call_id=call["id"], name=call["name"], status="error" if failed else "success")


def _failure(call: ToolCall, error: Exception) -> ToolMessage:
    if isinstance(error, GraphBubbleUp):  # an interrupt is LangGraph's to handle
        raise error
    log.warning("a tool failed with %s", type(error).__name__)
    if isinstance(error, TimeoutError):  # no error, so that it is noted as a call that was made
        return _result(call, TOO_SLOW)
    # These two are meant for the model. Any other message may hold what only the operator should see.
    reason = error if isinstance(error, ToolException | ValidationError) else type(error).__name__
    return _result(call, f"The tool failed: {reason}", failed=True)


def _delegation(
    services: Services, model: BaseChatModel, specialist: Specialist, built: Callable[[], Prompt]
) -> BaseTool:
    def delegate(task: str, runtime: ToolRuntime[ToolContext]) -> str:
        prompt = built()
        system = SystemMessage("\n\n".join(filter(None, [specialist.prompt, prompt.notes])))
        *history, last = prompt.transcript
        messages = [system, *history, HumanMessage(f"{last.text}\n\nYour task: {task}")]
        # In an empty context, so that the specialist's tokens stay out of the user's stream.
        return Context().run(_consult, services, model, specialist, messages, runtime.context)

    return StructuredTool.from_function(delegate, name=specialist.name, description=specialist.description)


def _consult(
    services: Services, model: BaseChatModel, specialist: Specialist, messages: list[BaseMessage], context: ToolContext
) -> str:
    if (graph := specialist.graph) is not None:
        # Checkpoints of its own would carry one conversation into the next, out of erasure's reach.
        graph = graph.copy({"checkpointer": None}) if isinstance(graph, Pregel) else graph
        takes_ours = isinstance(graph, Pregel) and graph.context_schema in (None, ToolContext)
        options: dict[str, Any] = {"context": context} if takes_ours else {}
        last = graph.invoke({"messages": messages}, **options)["messages"][-1]
        return last.text if isinstance(last, BaseMessage) else str(last["content"])
    for _ in range(services.settings.tool_rounds):
        answer = services.models.reply(model, messages, specialist.tools).run()
        if retry := unreadable_request(answer):
            messages = [*messages, *retry]
            continue
        if not answer.tool_calls:
            return answer.text
        results = [use(specialist.tools, call, Runtime(context=context)) for call in answer.tool_calls]
        messages = [*messages, answer, *results]
    return services.models.reply(model, messages).run().text
