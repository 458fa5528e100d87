"""The hooks by which an agent's run becomes a turn of Akira's."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, cast

from langchain.agents.middleware import AgentMiddleware, hook_config
from langchain_core.messages import AIMessage
from langgraph.runtime import Runtime

from akira.language.redaction import Redactor
from akira.manager import ChatManager
from akira.memory.lookups import tools_of
from akira.middleware.turn import (
    NOT_KEPT,
    Memory,
    Request,
    Response,
    State,
    Turn,
    begun,
    can_search,
    details_of,
    final_message,
    input_of,
    is_new_answer,
    marked,
    new_input,
    receipts_marked,
    redacted,
    said_in,
    still_good,
    with_memory,
)
from akira.models.answers import finish_reason, without_thinking
from akira.privacy.commands import proposal_tool
from akira.state.errors import InputError
from akira.state.graph import Update
from akira.state.inputs import DEFAULT_HUB, MAX_TEXT, Conversation
from akira.state.results import Prepared


class AkiraMiddleware(AgentMiddleware[State, Any, Any]):
    """Remembers each turn of the agent, and gives its model this conversation's memory in place of its history.

    Run the agent with `context=Conversation(...)`. If it has a context of its own, `conversation` is a function from
    that to the Conversation.
    """

    state_schema = State

    def __init__(self, chat: ChatManager, *, conversation: Callable[[Any], Conversation] | None = None) -> None:
        if not isinstance(chat, ChatManager):
            raise InputError(f"chat: must be a ChatManager, not {type(chat).__name__}")
        self._chat = chat
        self._conversation_of = conversation or (lambda context: context)
        services = chat.engine.main
        ours = [*tools_of(lambda *_: NOT_KEPT), proposal_tool(lambda _: NOT_KEPT)]
        self.tools = ours if services.settings.memory_tool else []

    def before_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        """Claim and redact the input. Checks come a step later, or a refused message would join the next turn."""
        redact = self._redactor(runtime)
        given = [marked(redacted(message, redact), {}) for message in new_input(state["messages"])]
        turn = Turn(input=[message.id for message in given], after=state["messages"][-1].id)
        return {"messages": given, "akira_turn": turn}

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: State, runtime: Runtime[Any]) -> Update | None:
        """Prepare the turn before its first round, and end it here if it is answered already."""
        if "akira_memory" in state:
            return None
        conversation = self._conversation(state, runtime)
        return begun(state, conversation, self._prepare(state, conversation))

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response | AIMessage:
        state, memory = cast(State, request.state), still_good(request)
        if memory is None:
            memory = Memory(self._prepare(state, self._conversation(state, request.runtime), tools=can_search(request)))
        completed = with_memory(request, memory)
        return completed if isinstance(completed, AIMessage) else receipts_marked(handler(completed))

    def after_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        """Remember the answer: the model's, or that of a tool that returns directly."""
        turn, last = state.get("akira_turn"), final_message(state["messages"])
        # Other middleware may end a run before ours has begun it, so no turn is left for the next run to find.
        if not turn or "conversation" not in turn or not is_new_answer(last, turn):
            return {"akira_turn": {}}
        text, asked = without_thinking(last.text)[:MAX_TEXT], input_of(state)[-1]
        reply = self._chat.record_reply(self._conversation(state, runtime), text, reply_to=asked.id)
        if isinstance(last, AIMessage):
            reply = replace(reply, finish_reason=finish_reason(last))
        stored = last if reply.text == last.text[:MAX_TEXT] else last.model_copy(update={"content": reply.text})
        return {"messages": [marked(stored, details_of(reply))], "akira_turn": {}}

    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    @hook_config(can_jump_to=["end"])
    async def abefore_model(self, state: State, runtime: Runtime[Any]) -> Update | None:
        if "akira_memory" in state:
            return None
        conversation = self._conversation(state, runtime)
        return begun(state, conversation, await self._aprepare(state, conversation))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response | AIMessage:
        state, memory = cast(State, request.state), still_good(request)
        if memory is None:
            conversation = self._conversation(state, request.runtime)
            memory = Memory(await self._aprepare(state, conversation, tools=can_search(request)))
        completed = await asyncio.to_thread(with_memory, request, memory)
        return completed if isinstance(completed, AIMessage) else receipts_marked(await handler(completed))

    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _conversation(self, state: State, runtime: Runtime[Any]) -> Conversation:
        """A turn stays in the conversation where it began, whoever resumes it."""
        if kept := state["akira_turn"].get("conversation"):
            return Conversation(**kept)
        conversation = self._conversation_of(runtime.context)
        if not isinstance(conversation, Conversation):
            raise InputError("context: must be a Conversation, or give one through AkiraMiddleware(conversation=...)")
        return conversation

    def _prepare(self, state: State, conversation: Conversation, *, tools: bool = True) -> Prepared:
        (*earlier, last), instructions = said_in(state)
        for message in earlier:
            self._chat.listen(conversation, message)
        return self._chat.prepare(conversation, last, instructions=instructions, tools=tools)

    async def _aprepare(self, state: State, conversation: Conversation, *, tools: bool = True) -> Prepared:
        (*earlier, last), instructions = said_in(state)
        for message in earlier:
            await self._chat.alisten(conversation, message)
        return await self._chat.aprepare(conversation, last, instructions=instructions, tools=tools)

    def _redactor(self, runtime: Runtime[Any]) -> Redactor:
        """The hub's. A context that names none is refused a step later, and its message is redacted meanwhile."""
        try:
            conversation = self._conversation_of(runtime.context)
        except Exception:
            conversation = None
        hub = conversation.hub if isinstance(conversation, Conversation) else DEFAULT_HUB
        return self._chat.engine.existing(hub).redactor_of(hub)
