"""Builds the prompt within its budget and calls the model; with no model, answers from memory alone."""

import asyncio

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool

from akira.memory.context.prompt import Prompt
from akira.models import answers
from akira.models.calls import Call
from akira.models.providers import RUN_LOCALLY, provider_of
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import from_memory, tools
from akira.state.errors import ModelError
from akira.state.graph import Answer, State, Update
from akira.state.inputs import storable

LONGEST_REPLY = 250_000
"""In characters. A model that never stops is cut off here, so that an export of its reply can be imported."""


def generate(state: State, run: RunContext) -> Update:
    if run.responder.model is None:
        return _from_memory(state, run)
    messages, call = _plan(state, run)
    return _outcome(state, run, call, call.run(messages))


async def agenerate(state: State, run: RunContext) -> Update:
    if run.responder.model is None:
        return await asyncio.to_thread(_from_memory, state, run)
    messages, call = await asyncio.to_thread(_plan, state, run)
    return _outcome(state, run, call, await call.arun(messages))


def equip(state: State, run: RunContext) -> tuple[Prompt, list[BaseTool]]:
    built = turn.prompt_of(state, run)
    return built, tools.toolbox(
        run.services, run.scope, run.responder, built, turn.context_of(state, run).wording(run.scope)
    )


def _plan(state: State, run: RunContext) -> tuple[list[BaseMessage], Call]:
    assert run.responder.model is not None
    built, toolbox = equip(state, run)
    offered = toolbox if _may_use_tools(state, run) else ()
    # The key is made of row numbers: the hash of a phone number could be undone by trying every number.
    cache_key = f"{run.conversation.hub}:{run.scope.room}:{run.scope.member}"
    # A small model copies sections that stand in the user's message instead of answering, and no cache is paid for.
    messages = built.with_one_system_message if provider_of(run.responder.model) in RUN_LOCALLY else built.messages
    return [*messages, *state["steps"]], run.services.models.reply(run.responder.model, offered, cache_key)


def _may_use_tools(state: State, run: RunContext) -> bool:
    return tools.rounds(state["steps"]) < run.services.settings.tool_rounds


def _outcome(state: State, run: RunContext, call: Call, message: AIMessage) -> Update:
    if _may_use_tools(state, run):
        if retry := answers.unreadable_request(message):
            return {"steps": [*state["steps"], *(_redacted(run, step) for step in retry)], "answer": None}
        if message.tool_calls:
            return {"steps": [*state["steps"], tools.redacted_request(run.services, message)], "answer": None}
    if not message.text.strip():
        raise ModelError("the model kept calling tools and gave no answer")
    answer = Answer(
        id=message.id,
        text=run.services.redactor(storable(message.text[:LONGEST_REPLY])),
        origin="live",
        model=call.answered_by,
        usage=answers.usage_of([*state["steps"], message]),
        finish_reason="length" if len(message.text) > LONGEST_REPLY else answers.finish_reason(message),
    )
    return {"answer": answer}


def _redacted(run: RunContext, step: BaseMessage) -> BaseMessage:
    """A parser's error quotes the arguments that it could not read."""
    return answers.with_text(step, run.services.redactor(storable(str(step.text))))


def _from_memory(state: State, run: RunContext) -> Update:
    text = from_memory.compose(run.services, run.scope, turn.context_of(state, run), turn.recalled(state))
    return {"answer": Answer(id=None, text=text, origin="memory", usage={})}
