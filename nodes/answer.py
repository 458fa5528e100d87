"""The nodes that answer it: `recall`, `generate`, `record` and `settle`."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from akira.memory import hubs
from akira.memory.context import window
from akira.memory.context.gathering import gather
from akira.memory.lookups import SEARCH
from akira.memory.tracing import operators_text, trace_of
from akira.models import answers
from akira.models.providers import provider_of
from akira.models.requests import Request, ToolUse
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import from_memory, recording, reminding, tools
from akira.privacy import gate
from akira.state.errors import ModelError, OvertakenError
from akira.state.graph import Answer, Cursor, State, Update, to_ai
from akira.state.inputs import storable
from akira.state.journal import Entry, from_line
from akira.storage import journal
from akira.storage.sql import Tx


def recall(state: State, run: RunContext) -> Update:
    services, context = run.services, turn.context_of(state, run)
    if run.responder.model is None:
        return {"recalled": turn.RECALLED.dump_python(from_memory.chosen(services, run.scope, context), mode="json")}
    if run.responder.has_servers:
        services.tools.refresh(run.scope.hub)
    return turn.with_prompt(*gather(services, run.scope, context, tools.for_memory(run)))


LONGEST_REPLY = 250_000
"""In characters. A model that never stops is cut off here, so that an export of its reply can be imported."""


def generate(state: State, run: RunContext) -> Update:
    if run.responder.model is None:
        return _from_memory(state, run)
    if tools.has_no_more_to_say(run, turn.asked(state), turn.steps(state, run)):
        return _without_words(state)
    step = _Round(state, run, run.responder.model)
    return step.outcome(step.call.run())


async def agenerate(state: State, run: RunContext) -> Update:
    if run.responder.model is None:
        return await asyncio.to_thread(_from_memory, state, run)
    steps = turn.steps(state, run)
    if len(steps) > 0 and await asyncio.to_thread(tools.has_no_more_to_say, run, turn.asked(state), steps):
        return _without_words(state)
    step = _Round(state, run, run.responder.model)
    return step.outcome(await step.call.arun())


class _Round:
    """One request to the model, which answers or calls tools."""

    def __init__(self, state: State, run: RunContext, model: BaseChatModel) -> None:
        self._state, self._run, self._prompt, self._steps = state, run, turn.prompt(state), turn.steps(state, run)
        self._may_use_tools = tools.rounds(self._steps) < run.services.settings.tool_rounds
        self._update: Update = {}
        self.call = run.services.models.planned_reply(model, self._request)

    def _request(self, model: BaseChatModel, able: ToolUse) -> Request:
        run, context = self._run, turn.context_of(self._state, self._run)
        tool_use = tools.for_memory(run, able)
        if tool_use != self._prompt.tool_use:
            # The server has refused tools, or this is the fallback: what the model cannot look up, it must be shown.
            prompt, recalled = gather(run.services, run.scope, context, tool_use)
            self._prompt = replace(prompt, lookups=self._prompt.lookups)
            self._update = turn.with_prompt(self._prompt, recalled)
        prompt, toolbox = self._prompt, tools.toolbox(run, context, self._prompt)
        required = SEARCH if prompt.must_search and not self._steps else None
        # A small model copies sections that stand in the user's message instead of answering, and no cache is paid for.
        messages = prompt.with_one_system_message if provider_of(model).runs_locally else prompt.messages
        return Request(
            purpose="reply",
            messages=[*messages, *(self._steps if toolbox else ())],
            tools=toolbox if self._may_use_tools else (),
            required_tool=required,
            relies_on=tool_use if required else min(tool_use, ToolUse.OPTIONAL),
            # The key is made of row numbers: the hash of a phone number could be undone by trying every number.
            cache_key=f"{run.conversation.hub}:{run.scope.room}:{run.scope.member}",
        )

    def outcome(self, message: AIMessage) -> Update:
        run, state = self._run, self._state
        spent = Counter(state.get("spent"))
        spent.update(answers.usage_of([*self.call.discarded, message]))
        if self._may_use_tools and answers.calls_tools(message):
            steps = turn.with_steps(state, run, answers.unreadable_request(message) or [message])
            return {**self._update, "steps": steps, "spent": dict(spent), "answer": None}
        if answers.calls_tools(message):
            raise ModelError("the model kept calling tools and gave no answer")
        run.unsaved.reply = storable(message.text[:LONGEST_REPLY])
        answer = Answer(
            id=message.id,
            text=run.services.redactor(run.scope.profile)(run.unsaved.reply),
            origin="live",
            model=self.call.answered_by,
            usage=dict(spent),
            finish_reason="length" if len(message.text) > LONGEST_REPLY else answers.finish_reason(message),
        )
        return {**self._update, "answer": answer}


def _without_words(state: State) -> Update:
    """`record` puts Akira's own words in its place."""
    return {"answer": Answer(id=None, text="", origin="live", usage=state["spent"])}


def _from_memory(state: State, run: RunContext) -> Update:
    text = from_memory.compose(run.services, run.scope, turn.context_of(state, run), turn.recalled(state))
    return {"answer": Answer(id=None, text=text, origin="memory", usage={})}


def record(state: State, run: RunContext) -> Update:
    services, scope, asked, answer = run.services, run.scope, turn.asked(state), state["answer"]
    assert answer is not None, "a request for tools leaves by `tools`"
    known = state["cursor"]
    done: Update = {"steps": [], "answer": None, "prompt": None}
    trace = trace_of(turn.prompt(state) if state.get("prompt") else None, turn.recalled(state), answer["usage"])
    with _unless_overtaken(run, asked, answer, known) as tx:
        # A run that was resumed, or that lost its lock, may find its message answered already.
        if journal.head(tx, scope.room).position != asked.position and journal.answer_to(tx, scope, asked.key):
            return {**done, "messages": [to_ai(recording.replay(services, tx, scope, asked))]}
        read = gate.Read(asked.position, known["revision"])
        public = partial(operators_text, tx, scope.hub, run.responder.persona, trace)
        added = [] if run.reminders is None else tools.confirmations(run, tx, turn.context_of(state, run))
        whole: Answer = {**answer, "text": "\n\n".join(filter(None, [run.unsaved.reply or answer["text"], *added]))}
        recorded = recording.record(services, tx, scope, asked, whole, read, public=public)
        if recorded is None:
            return {**done, "messages": [to_ai(recording.void(services, tx, scope, asked.text))]}
        if added and (key := journal.key_of(tx, scope.room, recorded.id)):
            reminding.leave_off_the_card(tx, scope, [key], "")
        recording.note_recall(services, tx, scope, asked, trace, known["revision"])
        lines, cursor = window.catch_up(tx, scope, asked.thread, services.settings.window_size, state["window"], known)
    services.metrics.turns.labels("model" if answer["origin"] == "live" else "memory").inc()
    ending = answer.get("finish_reason", "stop")
    reply = recording.as_reply(
        recorded.savable, recorded.id, state["reply_context"], usage=answer["usage"], ending=ending
    )
    summary = recorded.summary.model_dump(mode="json")
    return {**done, "messages": [to_ai(reply)], "window": lines, "cursor": cursor, "summary": summary}


@contextmanager
def _unless_overtaken(run: RunContext, asked: Entry, answer: Answer, known: Cursor) -> Iterator[Tx]:
    """The transaction that records an answer. The tokens are counted even if the answer is discarded."""
    services, scope = run.services, run.scope
    with services.db.write(scope.room) as tx:
        if answer["usage"]:
            hubs.count_tokens(services, tx, scope, hubs.REPLY, answer.get("model", ""), answer["usage"])
        has_changed = journal.head(tx, scope.room) != (asked.position, known["revision"])
        # An answer without words stands for a question about a removal or for a hand-over, and is always sent.
        if not (has_changed and answer["text"] and run.is_overtaken(tx)):
            yield tx
            return
    raise OvertakenError("the user wrote again while the model was answering")


def settle(state: State, run: RunContext) -> Update:
    services, scope, turn = run.services, run.scope, state["turn"]
    entry = turn["entry"] and from_line(turn["entry"])
    if entry and turn["route"] == "command":
        reply = recording.obey(services, scope, entry)
    else:
        with services.db.read() as tx:
            reply = recording.replay(services, tx, scope, entry or None)
    services.metrics.turns.labels(turn["route"]).inc()
    return {"messages": [to_ai(reply)]}
