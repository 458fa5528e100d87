"""Builds the prompt within its budget and calls the model; with no model, answers from memory alone."""

import asyncio
from typing import Final

from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.tools import BaseTool

from akira.memory.turn import from_memory, prompt, tools
from akira.memory.turn.prompt import Prompt
from akira.models.calls import Call
from akira.nodes import turn
from akira.nodes.visit import Run, Visit
from akira.state.errors import ModelError
from akira.state.graph import Answer, State, Update
from akira.state.inputs import storable

USAGE: Final = ("input_tokens", "output_tokens", "total_tokens")


def generate(state: State, runtime: Run) -> Update:
    if runtime.context.voice.model is None:
        return _from_memory(state, runtime.context)
    built, call = _plan(state, runtime.context)
    return _outcome(state, runtime.context, built, call.run([*built.messages, *state["steps"]]))


async def agenerate(state: State, runtime: Run) -> Update:
    if runtime.context.voice.model is None:
        return await asyncio.to_thread(_from_memory, state, runtime.context)
    built, call = await asyncio.to_thread(_plan, state, runtime.context)
    return _outcome(state, runtime.context, built, await call.arun([*built.messages, *state["steps"]]))


def equip(state: State, visit: Visit) -> tuple[Prompt, list[BaseTool]]:
    briefing = turn.briefed(state, visit)
    built = prompt.build(briefing, visit.voice.persona, state.get("instructions"), visit.core.settings.prompt_tokens)
    return built, tools.toolbox(visit.core, visit.scope, visit.voice, built, briefing.speech)


def _plan(state: State, visit: Visit) -> tuple[Prompt, Call]:
    assert visit.voice.model is not None
    built, toolbox = equip(state, visit)
    return built, visit.core.models.reply(visit.voice.model, toolbox if _may_use_tools(state, visit) else ())


def _may_use_tools(state: State, visit: Visit) -> bool:
    return tools.rounds(state["steps"]) < visit.core.settings.tool_rounds


def _outcome(state: State, visit: Visit, built: Prompt, message: AIMessage) -> Update:
    if message.tool_calls and _may_use_tools(state, visit):
        return {"steps": [*state["steps"], tools.redacted_request(visit.core, message)], "answer": None}
    if not message.text.strip():
        raise ModelError("the model kept calling tools and gave no answer")
    text = visit.core.redactor(storable(str(message.text)))
    answer = Answer(id=message.id, text=text, origin="live", usage=_usage([*state["steps"], message]))
    return {"answer": answer, "recalled": state["recalled"][: len(built.recalled)]}


def _usage(steps: list[AnyMessage]) -> dict[str, int]:
    reports = [step.usage_metadata for step in steps if isinstance(step, AIMessage) and step.usage_metadata]
    return {name: sum(report[name] for report in reports) for name in USAGE} if reports else {}


def _from_memory(state: State, visit: Visit) -> Update:
    briefing = turn.briefed(state, visit)
    return {
        "answer": Answer(id=None, text=from_memory.compose(briefing), origin="memory", usage={}),
        "recalled": turn.RECALLED.dump_python(from_memory.chosen(briefing), mode="json"),
    }
