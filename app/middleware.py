"""Akira's memory for an agent that LangChain's `create_agent` made."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, replace
from itertools import takewhile
from typing import Annotated, Any, NotRequired, TypeVar, cast

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.channels import UntrackedValue
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from akira.manager import ChatManager
from akira.models.answers import finish_reason
from akira.models.thinking import without_thinking
from akira.state.errors import InputError
from akira.state.graph import Update
from akira.state.inputs import MAX_TEXT, Conversation
from akira.state.messages import from_human
from akira.state.results import Prepared, Reply

MARK = "akira"
"""The key in `response_metadata` of a message that has been dealt with. On a reply it holds the Reply's fields."""

# LangChain's own middleware ends a failed run with one of these, written as if the model had said it.
_FAILURE = re.compile(r"Model call (?:failed after \d+ attempts?|limits exceeded)|(?:'.+' t|T)ool call limit reached")

M = TypeVar("M", bound=BaseMessage)
Request = ModelRequest[Any]
Response = ModelResponse[Any]


class Turn(TypedDict):
    """What a turn needs to go on after an interrupt. It holds no text, since the agent's checkpointer stores it."""

    input: list[str | None]
    """The ids of the messages that came with this run."""
    after: str | None
    """The id of the last message before the agent's own steps."""
    conversation: NotRequired[dict[str, Any]]
    """Set once the input is remembered."""


class State(AgentState[Any]):
    akira_turn: NotRequired[Annotated[Turn, PrivateStateAttr]]
    # Untracked, so that what was recalled never reaches a checkpoint that erasure cannot.
    akira_prepared: NotRequired[Annotated[Prepared, UntrackedValue, PrivateStateAttr]]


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
        self._redact = chat.graph.engine.main.redactor

    def before_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        """Claim and redact the input. Checks come a step later, or a refused message would join the next turn."""
        given = [_marked(self._redacted(message), {}) for message in _new_input(state["messages"])]
        turn = Turn(input=[message.id for message in given], after=state["messages"][-1].id)
        return {"messages": given, "akira_turn": turn}

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: State, runtime: Runtime[Any]) -> Update | None:
        """Prepare the turn before its first round, and end it here if it is answered already."""
        if "akira_prepared" in state:
            return None
        conversation = self._conversation(state, runtime)
        prepared = self._prepare(state, conversation)
        if prepared.reply:
            return {"messages": [_answer(prepared.reply)], "jump_to": "end"}
        turn = {**state["akira_turn"], "conversation": conversation.model_dump()}
        return {"akira_turn": turn, "akira_prepared": prepared}

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response | AIMessage:
        completed = self._with_memory(request)
        return completed if isinstance(completed, AIMessage) else _receipts_marked(handler(completed))

    def after_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        """Remember the answer: the model's, or that of a tool that returns directly."""
        turn, last = state.get("akira_turn"), _final_message(state["messages"])
        # Other middleware may end a run before ours has begun it, so no turn is left for the next run to find.
        if not turn or "conversation" not in turn or not _is_new_answer(last, turn):
            return {"akira_turn": {}}
        text, asked = without_thinking(last.text)[:MAX_TEXT], _input(state)[-1]
        reply = self._chat.record_reply(self._conversation(state, runtime), text, reply_to=asked.id)
        if isinstance(last, AIMessage):
            reply = replace(reply, finish_reason=finish_reason(last))
        stored = last if reply.text == last.text[:MAX_TEXT] else last.model_copy(update={"content": reply.text})
        return {"messages": [_marked(stored, _details(reply))], "akira_turn": {}}

    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def abefore_model(self, state: State, runtime: Runtime[Any]) -> Update | None:
        return await asyncio.to_thread(self.before_model, state, runtime)

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response | AIMessage:
        completed = await asyncio.to_thread(self._with_memory, request)
        return completed if isinstance(completed, AIMessage) else _receipts_marked(await handler(completed))

    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _conversation(self, state: State, runtime: Runtime[Any]) -> Conversation:
        """A turn stays in the conversation where it began, whoever resumes it."""
        if begun := state["akira_turn"].get("conversation"):
            return Conversation(**begun)
        conversation = self._conversation_of(runtime.context)
        if not isinstance(conversation, Conversation):
            raise InputError("context: must be a Conversation, or give one through AkiraMiddleware(conversation=...)")
        return conversation

    def _prepare(self, state: State, conversation: Conversation) -> Prepared:
        given = _input(state)
        *earlier, last = [
            from_human(message, message.additional_kwargs.get("quote"))
            for message in given
            if isinstance(message, HumanMessage)
        ]
        for message in earlier:
            self._chat.listen(conversation, message)
        instructions = "\n\n".join(message.text for message in given if isinstance(message, SystemMessage))
        return self._chat.prepare(conversation, last, instructions=instructions or None)

    def _with_memory(self, request: Request) -> Request | AIMessage:
        """The request with Akira's transcript in place of the agent's, which may hold anybody's messages."""
        state = cast(State, request.state)
        # A run that resumes at the model has lost what was prepared.
        prepared = state.get("akira_prepared") or self._prepare(state, self._conversation(state, request.runtime))
        if prepared.reply:
            return _answer(prepared.reply)
        system, *transcript, asked = prepared.messages
        if request.system_message:
            system = _extended(request.system_message, prepared.notes)
        if media := [block for message in _input(state) for block in message.content if _text_of(block) is None]:
            asked = HumanMessage([{"type": "text", "text": asked.text}, *media])
        steps = _steps(request.messages, state["akira_turn"])
        # The model's own messages stay as they are: some providers sign them.
        steps = [step if isinstance(step, AIMessage) else self._redacted(step) for step in steps]
        messages = cast(list[AnyMessage], [*transcript, asked, *steps])
        return request.override(system_message=cast(SystemMessage, system), messages=messages)

    def _redacted(self, message: M) -> M:
        if isinstance(message.content, str):
            return message.model_copy(update={"content": self._redact(message.content)})
        blocks = [
            block if (text := _text_of(block)) is None else {"type": "text", "text": self._redact(text)}
            for block in message.content
        ]
        return message.model_copy(update={"content": blocks})


def _new_input(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """This run's system messages, then its user's. A redelivery is not at the end: it took its first copy's place."""
    unseen = [message for message in messages if MARK not in message.response_metadata]
    trailing = {each.id for each in takewhile(lambda each: each.type in ("human", "system"), reversed(messages))}
    said = [message for message in unseen if isinstance(message, HumanMessage)]
    said = [message for message in said if message.id in trailing] or said[-1:]
    if not said:
        raise InputError("messages: there is no new message of the user's")
    return [*(message for message in unseen if isinstance(message, SystemMessage)), *said]


def _input(state: State) -> list[AnyMessage]:
    """The turn's input as other middleware has left it. For a message that was summarised away, the id is enough."""
    present = {message.id: message for message in state["messages"]}
    *others, asked = state["akira_turn"]["input"]
    return [*(present[each] for each in others if each in present), present.get(asked, HumanMessage("…", id=asked))]


def _steps(messages: list[AnyMessage], turn: Turn) -> list[AnyMessage]:
    """This turn's tool calls and their results."""
    starts = [n for n, message in enumerate(messages) if message.id == turn["after"]]
    starts = starts or [n for n, message in enumerate(messages) if isinstance(message, HumanMessage)]
    return messages[starts[-1] + 1 :] if starts else messages


def _is_new_answer(message: AnyMessage, turn: Turn) -> bool:
    is_new = message.id != turn["after"] and MARK not in message.response_metadata
    is_failure = not message.response_metadata and _FAILURE.match(message.text)
    says_something = bool(without_thinking(message.text).strip()) and not is_failure
    return is_new and isinstance(message, AIMessage | ToolMessage) and says_something


def _receipts_marked(response: Response) -> Response:
    """`ToolStrategy` acknowledges a structured response with a tool message, which is not meant for the user."""
    result = [_marked(each, {}) if isinstance(each, ToolMessage) else each for each in response.result]
    return replace(response, result=result)


def _final_message(messages: Sequence[AnyMessage]) -> AnyMessage:
    """The last message; or, if that only acknowledges a structured response, what the model said along with it."""
    last = messages[-1]
    is_receipt = isinstance(last, ToolMessage) and last.response_metadata.get(MARK) == {}
    return next((each for each in reversed(messages) if isinstance(each, AIMessage)), last) if is_receipt else last


def _text_of(block: str | dict[str, Any]) -> str | None:
    """None for media."""
    if isinstance(block, str):
        return block
    return str(block.get("text", "")) if block.get("type") == "text" else None


def _extended(system: SystemMessage, notes: str) -> SystemMessage:
    """Blocks stay blocks, with their cache marks."""
    own = system.content
    content = f"{own}\n\n{notes}" if isinstance(own, str) else [*own, {"type": "text", "text": f"\n\n{notes}"}]
    return system.model_copy(update={"content": content})


def _answer(reply: Reply) -> AIMessage:
    return _marked(AIMessage(reply.text), _details(reply))


def _details(reply: Reply) -> dict[str, Any]:
    return {name: value for name, value in asdict(reply).items() if name not in ("text", "usage")}


def _marked(message: M, details: dict[str, Any]) -> M:
    return message.model_copy(update={"response_metadata": {**message.response_metadata, MARK: details}})
