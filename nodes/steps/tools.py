"""The tools that a turn's model may call: the operator's, the specialists and the search of memory."""

import logging
from collections.abc import Sequence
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

from akira.language.wording import Wording
from akira.memory import recall
from akira.memory.context.lines import item_line
from akira.memory.context.prompt import Prompt
from akira.memory.quoting import clipped, defused
from akira.memory.services import Services
from akira.memory.sessions import Responder
from akira.models.answers import unreadable_request
from akira.state.graph import ToolContext
from akira.state.inputs import MAX_TEXT, every_string, storable
from akira.state.journal import Scope
from akira.state.settings import Specialist

MEMORY_TOOL = "search_memory"
RESULTS = 12
RESULT_LENGTH = 8000

log = logging.getLogger(__name__)


def toolbox(services: Services, scope: Scope, responder: Responder, prompt: Prompt, wording: Wording) -> list[BaseTool]:
    """Ours close over this conversation and take no argument that could point them at another."""
    tools = [*responder.tools]
    if responder.model:
        tools += [
            _delegation(services, responder.model, specialist, prompt) for specialist in services.settings.specialists
        ]
    return [*tools, _memory_search(services, scope, wording)] if services.settings.memory_tool else tools


def rounds(steps: Sequence[BaseMessage]) -> int:
    return sum(isinstance(step, AIMessage) for step in steps)


def redacted_request(services: Services, message: AIMessage) -> AIMessage:
    """The model's request for tools, fit for a checkpoint."""
    calls = [{**call, "args": every_string(call["args"], services.redactor)} for call in message.tool_calls]
    return message.model_copy(update={"content": services.redactor(str(message.text)), "tool_calls": calls})


def use(services: Services, tools: Sequence[BaseTool], call: ToolCall, runtime: Runtime[ToolContext]) -> ToolMessage:
    """A tool's redacted result, or its failure put in words, so that the turn goes on."""
    try:
        return _result(services, call, _runner(tools, call).invoke(_asking(call), runtime=runtime))
    except Exception as error:
        return _failure(services, call, error)


async def ause(
    services: Services, tools: Sequence[BaseTool], call: ToolCall, runtime: Runtime[ToolContext]
) -> ToolMessage:
    try:
        return _result(services, call, await _runner(tools, call).ainvoke(_asking(call), runtime=runtime))
    except Exception as error:
        return _failure(services, call, error)


def _runner(tools: Sequence[BaseTool], call: ToolCall) -> ToolNode:
    """LangGraph's ToolNode injects the runtime, and drops whatever the model wrote for an injected argument."""
    for tool in tools:
        if tool.name == call["name"]:
            return ToolNode([tool], handle_tool_errors=False)
    raise ToolException("there is no such tool")


def _asking(call: ToolCall) -> dict[str, list[AIMessage]]:
    return {"messages": [AIMessage("", tool_calls=[call])]}


def _result(services: Services, call: ToolCall, output: Any, *, failed: bool = False) -> ToolMessage:
    text = output["messages"][-1].text if isinstance(output, dict) else str(output)
    content = defused(clipped(services.redactor(storable(text)), RESULT_LENGTH)) or "(no output)"
    return ToolMessage(content, tool_call_id=call["id"], name=call["name"], status="error" if failed else "success")


def _failure(services: Services, call: ToolCall, error: Exception) -> ToolMessage:
    if isinstance(error, GraphBubbleUp):  # an interrupt is LangGraph's to handle
        raise error
    log.warning("a tool failed with %s", type(error).__name__)
    # These two are meant for the model. Any other message may hold what only the operator should see.
    reason = error if isinstance(error, ToolException | ValidationError) else type(error).__name__
    return _result(services, call, f"The tool failed: {reason}", failed=True)


def _memory_search(services: Services, scope: Scope, wording: Wording) -> BaseTool:
    def search_memory(query: str) -> str:
        """Search what was said in this chat before, and what is known about the user."""
        limit = services.settings.recall_limit
        found = recall.search(services, scope, storable(query[:MAX_TEXT]), limit=RESULTS if limit is None else limit)
        return "\n".join(item_line(item, wording) for item in found) or "Nothing found."

    return StructuredTool.from_function(search_memory, name=MEMORY_TOOL)


def _delegation(services: Services, model: BaseChatModel, specialist: Specialist, prompt: Prompt) -> BaseTool:
    def delegate(task: str, runtime: ToolRuntime[ToolContext]) -> str:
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
        answer = services.models.reply(model, specialist.tools).run(messages)
        if retry := unreadable_request(answer):
            messages = [*messages, *retry]
            continue
        if not answer.tool_calls:
            return answer.text
        results = [use(services, specialist.tools, call, Runtime(context=context)) for call in answer.tool_calls]
        messages = [*messages, answer, *results]
    return services.models.reply(model).run(messages).text
